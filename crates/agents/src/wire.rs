//! Reads agents' JSON into types, without failing on what a newer version adds or changes.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

/// Declares structs that can be read from any JSON object. An unknown field is ignored, and one
/// that is missing or of another type has its default, so that it does not cost the whole event.
macro_rules! lenient_structs {
    ($(
        $(#[$attribute:meta])*
        $visibility:vis struct $name:ident {
            $($(#[$field_attribute:meta])* $field_visibility:vis $field:ident: $type:ty,)*
        }
    )*) => {$(
        #[derive(Default, serde::Deserialize)]
        #[serde(default)]
        $(#[$attribute])*
        $visibility struct $name {$(
            $(#[$field_attribute])*
            #[serde(deserialize_with = "crate::wire::or_default")]
            $field_visibility $field: $type,
        )*}
    )*};
}
pub(crate) use lenient_structs;

/// The event on one line, or `None` if the line holds no such object.
pub(crate) fn parse<T: DeserializeOwned>(line: &[u8]) -> Option<T> {
    // Serde would also read a struct from an array.
    if !line.trim_ascii_start().starts_with(b"{") {
        return None;
    }
    serde_json::from_slice(line).ok()
}

/// A part of an event as the given type, or that type's default if it is something else.
pub(crate) fn read<T: DeserializeOwned + Default>(value: &Value) -> T {
    T::deserialize(value).unwrap_or_else(|error| {
        if !value.is_null() {
            let expected = std::any::type_name::<T>();
            // The error itself would quote the value, which may be a secret.
            let category = error.classify();
            tracing::debug!(expected, ?category, "ignoring a field of an agent's event");
        }
        T::default()
    })
}

pub(crate) fn or_default<'de, D, T>(deserializer: D) -> Result<T, D::Error>
where
    D: Deserializer<'de>,
    T: DeserializeOwned + Default,
{
    Ok(read(&Value::deserialize(deserializer)?))
}

/// The time between two readings of a clock, if both were given.
pub(crate) fn millis_between(start: Option<u64>, end: Option<u64>) -> Option<u64> {
    Some(end?.saturating_sub(start?))
}

/// The time between two RFC 3339 timestamps, if both can be read and they are in order.
pub(crate) fn millis_between_timestamps(start: &str, end: &str) -> Option<u64> {
    let time = |timestamp| humantime::parse_rfc3339(timestamp).ok();
    let duration = time(end)?.duration_since(time(start)?).ok()?;
    duration.as_millis().try_into().ok()
}

/// The content of a message or of a tool's result.
#[derive(Deserialize)]
#[serde(untagged)]
pub(crate) enum Content {
    Text(String),
    Parts(Vec<Content>),
    Block(ContentBlock),
}

lenient_structs! {
    pub(crate) struct ContentBlock {
        #[serde(rename = "type")]
        kind: String,
        text: Option<String>,
    }
}

impl Default for Content {
    fn default() -> Self {
        Self::Parts(Vec::new())
    }
}

impl Content {
    /// Its text, with a line for each part. Other blocks are left out.
    pub fn text(&self) -> String {
        self.render(&|_| None).unwrap_or_default()
    }

    /// Its text, with a mark such as `[image]` for each other block.
    pub fn text_with_marks(&self) -> String {
        let mark = |kind: &str| Some(format!("[{kind}]"));
        self.render(&mark).unwrap_or_default()
    }

    fn render(&self, mark: &dyn Fn(&str) -> Option<String>) -> Option<String> {
        match self {
            Self::Text(text) => Some(text.clone()),
            Self::Block(block) => block.text.clone().or_else(|| mark(&block.kind)),
            Self::Parts(parts) => {
                let lines: Vec<_> = parts.iter().filter_map(|part| part.render(mark)).collect();
                Some(lines.join("\n"))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    lenient_structs! {
        struct Sample {
            name: String,
            count: Option<u64>,
            content: Content,
        }
    }

    #[test]
    fn a_field_of_another_type_costs_only_that_field() {
        let line = br#"{"name": "a", "count": "many", "content": null, "new": [1]}"#;
        let sample: Sample = parse(line).unwrap();
        assert_eq!((sample.name.as_str(), sample.count), ("a", None));
        assert_eq!(sample.content.text(), "");
        assert!(parse::<Sample>(br#"["a"]"#).is_none());
    }

    #[test]
    fn content_is_a_string_or_a_list_of_blocks() {
        let line = br#"{"content": ["a", {"type": "image"}, {"type": "text", "text": "b"}]}"#;
        let sample: Sample = parse(line).unwrap();
        assert_eq!(sample.content.text(), "a\nb");
        assert_eq!(sample.content.text_with_marks(), "a\n[image]\nb");
    }
}
