//! Python's, JavaScript's and Go's regular expressions, in the syntax of `fancy-regex`.

mod escapes;
mod scanner;
mod substitution;
mod syntax;
mod translate;

use std::cell::RefCell;
use std::collections::HashMap;

use skilltrial_core::Pattern;

use crate::limits;
use translate::PatternUse;

pub use substitution::Substitution;
pub use syntax::{Syntax, python_flags};

/// Builds each distinct pattern once.
#[derive(Default)]
pub struct Patterns(RefCell<HashMap<(String, Syntax), Result<Pattern, String>>>);

impl Patterns {
    pub fn compile(&self, written: &str, syntax: Syntax) -> Result<Pattern, String> {
        if written.len() > limits::PATTERN_BYTES {
            return Err(format!("it is longer than {} bytes", limits::PATTERN_BYTES));
        }
        let compile = || {
            let translation = translate::translate(written, syntax, PatternUse::Search)?;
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
