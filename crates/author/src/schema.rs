//! JSON Schemas of the answers that the model is asked for.

use serde_json::{Map, Value, json};

/// Every property is required and no other is allowed, as providers' strict modes demand.
pub fn object<const N: usize>(properties: [(&str, Value); N]) -> Value {
    let names = Vec::from_iter(properties.iter().map(|(name, _)| *name));
    let properties = Map::from_iter(properties.map(|(name, schema)| (name.to_owned(), schema)));
    json!({
        "type": "object",
        "properties": properties,
        "required": names,
        "additionalProperties": false,
    })
}

pub fn list(item: Value) -> Value {
    json!({"type": "array", "items": item})
}

pub fn text() -> Value {
    json!({"type": "string"})
}

pub fn one_of(words: &[&str]) -> Value {
    json!({"type": "string", "enum": words})
}

pub fn integer() -> Value {
    json!({"type": "integer"})
}

pub fn boolean() -> Value {
    json!({"type": "boolean"})
}
