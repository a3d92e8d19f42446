//! Python's and JavaScript's regular expressions, in the syntax of `fancy-regex`.

mod escapes;
mod substitution;
mod translate;

use std::cell::RefCell;
use std::collections::HashMap;

use skilltrial_core::Pattern;

use crate::limits;

pub use substitution::Substitution;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Syntax {
    javascript: bool,
    ignore_case: bool,
    multiline: bool,
    dot_all: bool,
    verbose: bool,
    /// `\w`, `\d` and `\b` know only ASCII.
    ascii: bool,
    /// JavaScript's `u` or `v`.
    unicode_escapes: bool,
    sticky: bool,
}

impl Syntax {
    pub fn python() -> Self {
        Self::default()
    }

    pub fn dot_all(self) -> Self {
        Self {
            dot_all: true,
            ..self
        }
    }

    pub fn ignoring_case(self, ignore_case: bool) -> Self {
        Self {
            ignore_case: self.ignore_case || ignore_case,
            ..self
        }
    }

    /// From a sum of the `re` module's flags.
    pub fn python_with(flags: u32) -> Option<Self> {
        let has = |flag: u32| flags & flag != 0;
        let (ignore_case, multiline, dot_all, verbose, ascii) =
            (has(2), has(8), has(16), has(64), has(256));
        let known = flags & !(2 | 8 | 16 | 32 | 64 | 256) == 0;
        known.then_some(Self {
            ignore_case,
            multiline,
            dot_all,
            verbose,
            ascii,
            ..Self::default()
        })
    }

    pub fn javascript(flags: &str) -> Option<Self> {
        flags
            .chars()
            .all(|flag| "dgimsuvy".contains(flag))
            .then(|| Self {
                javascript: true,
                ignore_case: flags.contains('i'),
                multiline: flags.contains('m'),
                dot_all: flags.contains('s'),
                verbose: false,
                ascii: true,
                unicode_escapes: flags.contains(['u', 'v']),
                sticky: flags.contains('y'),
            })
    }

    pub fn language(self) -> &'static str {
        if self.javascript {
            "JavaScript"
        } else {
            "Python"
        }
    }
}

/// Builds each distinct pattern once.
#[derive(Default)]
pub struct Patterns(RefCell<HashMap<(String, Syntax), Result<Pattern, String>>>);

impl Patterns {
    pub fn compile(&self, written: &str, syntax: Syntax) -> Result<Pattern, String> {
        if written.len() > limits::PATTERN_BYTES {
            return Err(format!("it is longer than {} bytes", limits::PATTERN_BYTES));
        }
        let compile = || {
            let translation = translate::translate(written, syntax, true)?;
            let build = if translation.is_plain {
                Pattern::deferred
            } else {
                Pattern::new
            };
            build(written, &translation.pattern)
        };
        self.0
            .borrow_mut()
            .entry((written.to_owned(), syntax))
            .or_insert_with(compile)
            .clone()
    }
}
