//! Lenient reading of JSON that a provider or a model wrote.

use serde_json::Value;

/// Empty for anything but an array.
pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
