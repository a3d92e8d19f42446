//! The words by which authors say that a skill should fire, or should not.

use crate::document::truth;

const VERBS: [&str; 8] = [
    "trigger", "fire", "activate", "invoke", "load", "match", "use", "select",
];
const NEGATIONS: [&str; 7] = [
    "shouldnot",
    "mustnot",
    "doesnot",
    "donot",
    "dont",
    "not",
    "no",
];
/// Words which say that no skill should fire.
const QUIET: [&str; 7] = ["negative", "none", "null", "quiet", "skip", "ignore", ""];

/// Reads words such as `trigger`, `should_fire`, `not-invoked` and `none`.
pub fn verdict(word: &str) -> Option<bool> {
    let letters = letters(word);
    if letters == "positive" {
        return Some(true);
    }
    let quiet = QUIET.contains(&letters.as_str()).then_some(false);
    truth(word).or_else(|| verb_verdict(word)).or(quiet)
}

/// Reads only the words that can mean nothing else, unlike `yes` and `none`.
pub fn verb_verdict(word: &str) -> Option<bool> {
    let letters = letters(word);
    if is_verb(&letters) {
        return Some(true);
    }
    let mut negations = NEGATIONS.iter();
    let is_negated = negations.any(|negation| letters.strip_prefix(negation).is_some_and(is_verb));
    is_negated.then_some(false)
}

fn letters(word: &str) -> String {
    word.to_lowercase().matches(char::is_alphanumeric).collect()
}

/// Whether the letters are a form of one of the [`VERBS`], with or without `should` or `must`.
fn is_verb(letters: &str) -> bool {
    let word = letters
        .strip_prefix("should")
        .or(letters.strip_prefix("must"))
        .unwrap_or(letters);
    let mut endings = VERBS.iter().filter_map(|verb| word.strip_prefix(verb));
    endings.any(|ending| ["", "s", "es", "d", "ed"].contains(&ending))
}
