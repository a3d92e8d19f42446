//! Warns of keys that look like checks or cases but are not read, so that none is ignored in silence.

use skilltrial_core::Code;
use skilltrial_core::text::count;

use super::shape;
use crate::fields::Field;
use crate::problems::quote;
use crate::prompts;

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

/// Reports a list or a map that holds prompts, and says whether it did.
pub fn report_if_cases(entry: Field) -> bool {
    let prompts = prompts::under(entry.name, entry.node).len();
    if prompts == 0 || entry.node.as_str().is_some() || entry.name.starts_with('_') {
        return false;
    }
    let message = format!(
        "{} holds {} that nothing runs, since it is no list of cases with labels or checks",
        quote(entry.name),
        count(prompts, "prompt")
    );
    let remedy = "Make each a case with `should_trigger` or `expectations`, or start the key with `_` if it is a remark.";
    entry.warn(Code::UnreadTests, message, remedy);
    true
}

/// Reports the prompts that lie beside the lists of cases in a map that groups such lists.
pub fn report_beside_lists(group: Field) {
    if group.node.as_map().is_none() {
        return;
    }
    for entry in group.entries() {
        if shape::is_list_of_cases(entry.name, entry.node) {
            report_beside_lists(entry);
        } else {
            report_if_cases(entry);
        }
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
