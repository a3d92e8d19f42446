//! Looks into a test's JSON as leniently as the readers do.

use serde_json::{Map, Value};

use crate::document::same_key;

pub type JsonMap = Map<String, Value>;

/// The first of these keys that the entry has, as the entry spells it. A key with a value is
/// preferred to one that is null.
pub fn find_key<'a>(fields: &'a JsonMap, keys: &[&str]) -> Option<&'a str> {
    let mut written = keys
        .iter()
        .flat_map(|key| fields.iter().filter(move |(name, _)| same_key(name, key)));
    written
        .clone()
        .find(|(_, value)| !value.is_null())
        .or_else(|| written.next())
        .map(|(name, _)| &**name)
}

pub fn get<'a>(fields: &'a JsonMap, keys: &[&str]) -> Option<&'a Value> {
    fields.get(find_key(fields, keys)?)
}

pub fn text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Null => String::new(),
        other => other.to_string(),
    }
}

/// The items of a list. Any other value that is not blank stands for a list of itself.
pub fn items(value: Option<&Value>) -> Vec<Value> {
    match value {
        Some(Value::Array(items)) => items.clone(),
        Some(other) if !text(other).trim().is_empty() => vec![other.clone()],
        _ => Vec::new(),
    }
}
