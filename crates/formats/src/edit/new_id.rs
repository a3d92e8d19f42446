//! Chooses the id of a new test, in the style of those that its file has.

use serde_json::Value;

const MAX_WORDS: usize = 4;
const MAX_CHARS: usize = 40;

/// The next number if the ids that are `taken` are numbers, or else a name made from the prompt.
pub fn new_id(taken: &[&Value], prompt: &str) -> Value {
    if taken.iter().all(|id| id.is_u64()) {
        let highest = taken.iter().filter_map(|id| id.as_u64()).max();
        return highest.unwrap_or(0).saturating_add(1).into();
    }
    let words: Vec<&str> = prompt
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .take(MAX_WORDS)
        .collect();
    let name: String = words
        .join("-")
        .to_lowercase()
        .chars()
        .take(MAX_CHARS)
        .collect();

    let mut id = Value::from(name.as_str());
    let mut suffix = 1;
    while id == "" || taken.contains(&&id) {
        suffix += 1;
        id = format!("{name}-{suffix}").into();
    }
    id
}
