//! What the JSON and YAML parsers share: their result, their error and its wording.

use std::collections::HashMap;
use std::rc::Rc;

use skilltrial_core::{Code, Problem};

use super::node::{MapEntry, Node};
use crate::limits;

/// A tree, with the keys that were written twice in one map.
pub struct Parsed {
    pub root: Node,
    pub repeated: Vec<MapEntry>,
    /// How many values the tree holds.
    pub values: usize,
}

/// Why a text does not parse.
#[derive(Clone, Debug)]
pub struct SyntaxError {
    pub line: u32,
    pub column: u32,
    pub message: String,
    /// The text may be valid, but is larger or deeper than a limit allows.
    pub over_limit: bool,
}

impl SyntaxError {
    pub fn problem(&self, language: &str) -> Problem {
        if self.over_limit {
            return Problem::error(Code::TooLarge, &self.message)
                .remedy("Simplify the file, or split it.");
        }
        let remedy = if language == "YAML" {
            "Indent with spaces, and quote values that hold `: ` or start with a symbol."
        } else {
            "Look for a missing or extra comma, quote or bracket here or just above."
        };
        let message = format!(
            "not valid {language} at column {}: {}",
            self.column, self.message
        );
        Problem::error(Code::BadSyntax, message).remedy(remedy)
    }
}

/// Adds a cause to an error's message, if its line or the one before shows a hard-to-see fault that
/// comes from pasting.
pub fn with_likely_cause(message: &str, text: &str, line_index: usize) -> String {
    let mut near = text
        .lines()
        .take(line_index + 1)
        .skip(line_index.saturating_sub(1));
    match near.find_map(pasting_fault) {
        Some(cause) => format!("{message} ({cause})"),
        None => message.to_owned(),
    }
}

fn pasting_fault(line: &str) -> Option<&'static str> {
    let trimmed = line.trim_start();
    if trimmed.starts_with("```") {
        Some("remove the Markdown code fence")
    } else if line.contains(":\u{a0}") || line.starts_with('\u{a0}') {
        Some("a no-break space stands for a space")
    } else if trimmed.starts_with('“') || trimmed.contains(": “") {
        Some("curly quotes stand for straight ones")
    } else {
        None
    }
}

/// Keeps the last value of each key, in the place of the first.
pub fn unique(entries: Vec<MapEntry>, repeated: &mut Vec<MapEntry>) -> Vec<MapEntry> {
    // Nearly all maps are small and repeat no key, which can be seen without a hash map.
    let is_first =
        |(at, (key, _)): (usize, &MapEntry)| entries[..at].iter().all(|(other, _)| other != key);
    if entries.len() <= 16 && entries.iter().enumerate().all(is_first) {
        return entries;
    }
    let mut places = HashMap::new();
    let mut kept: Vec<MapEntry> = Vec::new();
    for entry in entries {
        let at = *places.entry(Rc::clone(&entry.0)).or_insert(kept.len());
        match kept.get_mut(at) {
            Some(first) => {
                repeated.push(entry.clone());
                *first = entry;
            }
            None => kept.push(entry),
        }
    }
    kept
}

pub fn too_deep() -> String {
    format!("values are nested more than {} deep", limits::NESTING)
}

pub fn too_many(limit: usize) -> String {
    format!("the file holds more than {limit} values")
}
