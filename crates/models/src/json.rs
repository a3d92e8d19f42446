//! Lenient reading of JSON that a provider or a model wrote.

use serde_json::Value;

/// Empty for anything but an array.
pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The text of a message's content, which is a string or a list of blocks.
pub fn texts(content: &Value) -> Vec<&str> {
    let blocks = items(content)
        .iter()
        .filter_map(|block| block["text"].as_str());
    content.as_str().into_iter().chain(blocks).collect()
}

/// How many braces are tried as the start of an object, which bounds the time that a long reply
/// takes.
const MAX_STARTS: usize = 200;

/// The last object in a text that has every one of these keys. A model may quote an example, or the
/// material it was given, before it answers.
pub fn last_object(text: &str, keys: &[&str]) -> Option<Value> {
    let mut found = None;
    let mut rest = text;
    for _ in 0..MAX_STARTS {
        let Some(start) = rest.find('{') else {
            return found;
        };
        rest = &rest[start..];
        let mut values = serde_json::Deserializer::from_str(rest).into_iter::<Value>();
        match values.next() {
            Some(Ok(value)) => {
                rest = &rest[values.byte_offset()..];
                if keys.iter().all(|key| value.get(key).is_some()) {
                    found = Some(value);
                }
            }
            // What lies inside an unfinished object is not the answer.
            Some(Err(error)) if error.is_eof() => return None,
            _ => rest = &rest[1..],
        }
    }
    None
}
