//! Says in an entry whether the skill should fire, in the words that its file uses for that.

use serde_json::Value;

use super::json::{JsonMap, find_key};
use crate::case_list::shape::{FLAG_KEYS, SKILL_KEY, VERDICT_KEYS};
use crate::document::{same_key, truth};

const INVERTED: &str = "should_not_trigger";

/// The key that holds the label of an entry which has one of its own.
pub fn key_of(fields: &JsonMap) -> Option<&str> {
    if let Some(key) = find_key(fields, &FLAG_KEYS)
        && fields.get(key).is_some_and(|flag| !flag.is_null())
    {
        return Some(key);
    }
    find_key(fields, &[INVERTED, SKILL_KEY]).or_else(|| find_key(fields, &VERDICT_KEYS))
}

/// The label to write under `key`, in the style of `sample`, which the file has under that key.
pub fn value(key: &str, sample: &Value, fires: bool, skill: &str) -> Value {
    let either = |yes: &str, no: &str| Value::from(if fires { yes } else { no });
    let word = sample.as_str().unwrap_or_default().to_lowercase();
    if same_key(key, INVERTED) {
        return (!fires).into();
    }
    if same_key(key, SKILL_KEY) {
        return if fires { skill.into() } else { Value::Null };
    }
    match sample {
        Value::Number(_) => u8::from(fires).into(),
        Value::String(_) if ["yes", "no"].contains(&&*word) => either("yes", "no"),
        Value::String(_) if truth(&word).is_some() => either("true", "false"),
        Value::String(_) if word.contains("trigger") => either("trigger", "no-trigger"),
        Value::String(_) if same_key(key, "expect") => either(skill, "none"),
        _ => fires.into(),
    }
}
