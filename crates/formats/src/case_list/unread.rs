//! Warns of keys that look like checks but are not read, so that none is ignored in silence.

use skilltrial_core::Code;

use crate::fields::Field;
use crate::problems::quote;

/// Parts of a key's name which suggest that it holds a check.
const CHECK_WORDS: [&str; 14] = [
    "assert", "expect", "check", "criteri", "rubric", "must", "should", "forbid", "grade", "verif",
    "valid", "require", "contain", "negative",
];

/// Reports an unknown key if it looks like a check, or like a misspelling of the key `meant`.
pub fn report_if_check(entry: Field, meant: Option<&str>) {
    let name = entry.name.to_lowercase();
    if name.starts_with('_') || entry.node.is_blank() {
        return;
    }
    // Too many words are one letter away from a short key.
    let meant = meant.filter(|key| key.len() > 4);
    if meant.is_some() || CHECK_WORDS.iter().any(|word| name.contains(word)) {
        report_unread(entry, meant);
    }
}

pub fn report_unread(entry: Field, meant: Option<&str>) {
    let remedy = match meant {
        Some(key) => &format!("Did you mean `{key}`?"),
        None => {
            "Move it into a case's `expectations`, or start its name with `_` if it is a remark."
        }
    };
    let message = format!(
        "{} is not understood, so nothing checks it",
        quote(entry.name)
    );
    entry.warn(Code::UnreadCheck, message, remedy);
}
