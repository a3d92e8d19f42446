//! A regular expression that is known to compile.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use fancy_regex::{Expr, Regex, RegexBuilder};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// The engine counts each starting position as a step back, so its default fails on a long file.
const BACKTRACK_LIMIT: usize = 20_000_000;
/// This leaves room for counted repeats of Unicode classes, such as `\w{1,500}`.
const COMPILED_BYTES: usize = 128 << 20;

/// Readers translate their format's dialect; the text as written is kept for messages.
#[derive(Clone, Debug)]
pub struct Pattern(Arc<PatternInner>);

#[derive(Debug)]
struct PatternInner {
    written: String,
    translated: String,
    compiled: OnceLock<Result<Regex, String>>,
}

/// The search backtracked too much, so it is unknown whether the pattern matches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PatternGaveUp;

impl Pattern {
    /// `translated` is in the syntax of `fancy-regex`, with its flags inline.
    pub fn new(written: &str, translated: &str) -> Result<Self, String> {
        let pattern = Self::deferred(written, translated)?;
        pattern.compiled().map_err(str::to_owned)?;
        Ok(pattern)
    }

    /// Parses now and compiles at the first search, which listing a suite never gets to.
    /// Use it only for a pattern that is sure to compile if it parses.
    pub fn deferred(written: &str, translated: &str) -> Result<Self, String> {
        Expr::parse_tree(translated).map_err(|error| error.to_string())?;
        Ok(Self(Arc::new(PatternInner {
            written: written.to_owned(),
            translated: translated.to_owned(),
            compiled: OnceLock::new(),
        })))
    }

    pub fn written(&self) -> &str {
        &self.0.written
    }

    pub fn find(&self, text: &str) -> Result<Option<Range<usize>>, PatternGaveUp> {
        self.find_all(text).next().transpose()
    }

    /// Every match. A pattern that failed to compile gives up at once.
    pub fn find_all(
        &self,
        text: &str,
    ) -> impl Iterator<Item = Result<Range<usize>, PatternGaveUp>> {
        let (matches, failure) = match self.compiled() {
            Ok(regex) => (Some(regex.find_iter(text)), None),
            Err(_) => (None, Some(Err(PatternGaveUp))),
        };
        let ranges = matches.into_iter().flatten().map(|found| match found {
            Ok(found) => Ok(found.range()),
            Err(_) => Err(PatternGaveUp),
        });
        ranges.chain(failure)
    }

    /// The pattern in the syntax of `fancy-regex`.
    pub fn translated(&self) -> &str {
        &self.0.translated
    }

    fn compiled(&self) -> Result<&Regex, &str> {
        let compile = || {
            let mut builder = RegexBuilder::new(self.translated());
            builder
                .backtrack_limit(BACKTRACK_LIMIT)
                .delegate_size_limit(COMPILED_BYTES);
            builder.build().map_err(|error| error.to_string())
        };
        self.0
            .compiled
            .get_or_init(compile)
            .as_ref()
            .map_err(String::as_str)
    }
}

impl Serialize for Pattern {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.translated())
    }
}

impl<'de> Deserialize<'de> for Pattern {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let translated = String::deserialize(deserializer)?;
        Self::new(&translated, &translated).map_err(serde::de::Error::custom)
    }
}
