//! Unknown keys. Both tools keep gaining keys, so most only get a warning.

use skilltrial_core::Severity;

use crate::fields::Fields;
use crate::problems::nearest;

/// The beginnings of the words that authors use for checks and gates.
const CHECK_WORDS: [&str; 14] = [
    "assert",
    "behavio",
    "check",
    "constraint",
    "criteri",
    "expect",
    "grader",
    "must",
    "rubric",
    "scoring",
    "should",
    "threshold",
    "validat",
    "verif",
];

/// A misspelt key or a misplaced check is an error, since the run could pass for lack of it.
pub fn report_stray_keys(fields: &Fields) {
    fields.report_unknown_by(|key, known| {
        // Such keys hold YAML anchors for use elsewhere.
        let is_authors_own = key.starts_with(['_', '.']) || key.starts_with("x-");
        let is_misspelt = nearest(key, known.iter().copied()).is_some();
        if !is_authors_own && (is_misspelt || looks_like_a_check(key)) {
            Severity::Error
        } else {
            Severity::Warning
        }
    });
}

fn looks_like_a_check(key: &str) -> bool {
    let key = key.to_lowercase();
    let is_about_checks = |word: &str| CHECK_WORDS.iter().any(|start| word.starts_with(start));
    key.ends_with("contains") || key.split(['_', '-', ' ']).any(is_about_checks)
}
