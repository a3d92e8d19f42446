//! A regular expression that is known to compile.

use std::ops::Range;
use std::sync::Arc;

use fancy_regex::Regex;
use serde::{Serialize, Serializer};

/// Readers translate their format's dialect; the text as written is kept for messages.
#[derive(Clone, Debug)]
pub struct Pattern(Arc<Compiled>);

#[derive(Debug)]
struct Compiled {
    written: String,
    regex: Regex,
}

/// The search backtracked too much, so it is unknown whether the pattern matches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PatternGaveUp;

impl Pattern {
    /// `translated` is in the syntax of `fancy-regex`, with its flags inline.
    pub fn new(written: &str, translated: &str) -> Result<Self, String> {
        let regex = Regex::new(translated).map_err(|error| error.to_string())?;
        Ok(Self(Arc::new(Compiled { written: written.to_owned(), regex })))
    }

    pub fn written(&self) -> &str {
        &self.0.written
    }

    pub fn find(&self, text: &str) -> Result<Option<Range<usize>>, PatternGaveUp> {
        self.find_all(text).next().transpose()
    }

    pub fn find_all(&self, text: &str) -> impl Iterator<Item = Result<Range<usize>, PatternGaveUp>> {
        self.0.regex.find_iter(text).map(|found| found.map(|found| found.range()).map_err(|_| PatternGaveUp))
    }

    /// The pattern in the syntax of `fancy-regex`.
    pub fn translated(&self) -> &str {
        self.0.regex.as_str()
    }
}

impl Serialize for Pattern {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.translated())
    }
}
