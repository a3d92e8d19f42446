//! Small questions about paths.

use std::fs;
use std::path::{Path, PathBuf};

pub const SKILL_FILE: &str = "SKILL.md";

pub fn is_skill(folder: &Path) -> bool {
    folder.join(SKILL_FILE).is_file()
}

pub fn parent(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

pub fn name(path: &Path) -> &str {
    path.file_name()
        .and_then(|name| name.to_str())
        .unwrap_or_default()
}

pub fn stem(path: &Path) -> &str {
    path.file_stem()
        .and_then(|name| name.to_str())
        .unwrap_or_default()
}

/// The extension in lower case, or the empty text.
pub fn extension(path: &Path) -> String {
    path.extension()
        .and_then(|name| name.to_str())
        .unwrap_or_default()
        .to_ascii_lowercase()
}

/// The real path of `written` from `base`, if it exists. It may have been written on Windows.
pub fn existing(base: &Path, written: &str) -> Option<PathBuf> {
    real(&base.join(written)).or_else(|| real(&base.join(written.trim().replace('\\', "/"))))
}

/// Resolves links, except that a linked file keeps its own name and folder.
pub fn real(path: &Path) -> Option<PathBuf> {
    match path.file_name() {
        Some(name) if path.is_file() => Some(fs::canonicalize(parent(path)).ok()?.join(name)),
        _ => fs::canonicalize(path).ok(),
    }
}

/// A folder's entries in the order of their names. Empty if it cannot be read.
pub fn children(folder: &Path) -> Vec<PathBuf> {
    let mut children: Vec<_> = fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .map(|e| e.path())
        .collect();
    children.sort();
    children
}

/// Whether a name suggests tests, as `evals`, `skills-test` and `trigger_cases.json` do.
pub fn speaks_of_tests(name: &str) -> bool {
    const WORDS: [&str; 12] = [
        "eval",
        "evals",
        "evaluation",
        "evaluations",
        "test",
        "tests",
        "testing",
        "trigger",
        "triggers",
        "triggering",
        "queries",
        "cases",
    ];
    has_word(name, &WORDS)
}

/// Whether one of the words of a name or a path is among `words`, in any letter case.
pub fn has_word(name: &str, words: &[&str]) -> bool {
    name.split(|c: char| !c.is_ascii_alphabetic())
        .any(|word| words.iter().any(|w| w.eq_ignore_ascii_case(word)))
}

/// Whether the file, or a folder close above it, is named for tests.
pub fn lies_among_tests(file: &Path) -> bool {
    file.ancestors()
        .take(3)
        .any(|path| speaks_of_tests(name(path)))
}

pub fn is_named_for_triggers(file: &Path) -> bool {
    name(file).to_lowercase().contains("trigger")
}
