//! Reads and writes the formats of agents' own configuration files.
//!
//! A file that is missing or broken reads as null, and so gives no login and no model.

mod dotenv;

use std::io;
use std::path::Path;

use jsonc_parser::ParseOptions;
use jsonc_parser::errors::ParseError;
use serde_json::Value;

/// JSON with comments and trailing commas, and none of the parser's other extensions.
const JSONC: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

/// Reads JSON that may have comments and trailing commas.
pub fn json(path: &Path) -> Value {
    or_null(path, parse_json(&read(path)))
}

pub fn parse_json(text: &str) -> Result<Value, ParseError> {
    jsonc_parser::parse_to_serde_value(text, &JSONC)
}

/// Reads standard JSON, for an agent that ignores a file which holds anything else.
pub fn strict_json(path: &Path) -> Value {
    let text = read(path);
    if text.is_empty() {
        return Value::Null;
    }
    or_null(path, serde_json::from_str(&text))
}

pub fn toml(path: &Path) -> Value {
    or_null(path, toml::from_str(&read(path)))
}

/// Reads the variables of a `.env` file, in their order.
pub fn dotenv(path: &Path) -> Vec<(String, String)> {
    dotenv::parse(&read(path))
}

/// Writes an object as a TOML document. TOML has no null, so entries that are null are left out.
pub fn to_toml(table: &Value) -> io::Result<String> {
    let mut table = table.clone();
    remove_nulls(&mut table);
    toml::to_string(&table).map_err(io::Error::other)
}

/// Maps merge and lists grow, so that the settings of both survive.
pub fn merge(into: &mut Value, from: Value) {
    match (into, from) {
        (Value::Object(into), Value::Object(from)) => {
            for (key, value) in from {
                merge(into.entry(key).or_insert(Value::Null), value);
            }
        }
        (Value::Array(into), Value::Array(from)) => into.extend(from),
        (into, from) => *into = from,
    }
}

fn remove_nulls(value: &mut Value) {
    match value {
        Value::Object(entries) => {
            entries.retain(|_, entry| !entry.is_null());
            for entry in entries.values_mut() {
                remove_nulls(entry);
            }
        }
        Value::Array(items) => {
            for item in items {
                remove_nulls(item);
            }
        }
        _ => {}
    }
}

/// The file's text without a byte-order mark. It is empty if the file cannot be read.
fn read(path: &Path) -> String {
    // Node replaces bytes that are not UTF-8, so one Latin-1 comment must not lose the file.
    let bytes = std::fs::read(path).unwrap_or_default();
    let text = String::from_utf8_lossy(&bytes);
    text.trim_start_matches('\u{feff}').to_owned()
}

fn or_null<E>(path: &Path, parsed: Result<Value, E>) -> Value {
    parsed.unwrap_or_else(|_| {
        // The parser's message may quote a key from the file, so it is not logged.
        tracing::debug!(path = %path.display(), "ignoring an agent's file that does not parse");
        Value::Null
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// Reads the text as it is, and as Windows saves it. Both must give the same result.
    fn read_both_ways<T: PartialEq + std::fmt::Debug>(reader: fn(&Path) -> T, text: &str) -> T {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, format!("\u{feff}{}", text.replace('\n', "\r\n"))).unwrap();
        let from_windows = reader(file.path());
        std::fs::write(&file, text).unwrap();
        assert_eq!(reader(file.path()), from_windows);
        from_windows
    }

    #[test]
    fn json_may_have_comments_and_trailing_commas() {
        let text = "{ // mine\n \"url\": \"http://a/*b*/\", /* two **/\n \"list\": [1, 2.5,],\n}\n";
        assert_eq!(
            read_both_ways(json, text),
            json!({"url": "http://a/*b*/", "list": [1, 2.5]})
        );
        assert_eq!(read_both_ways(strict_json, text), Value::Null);
    }

    #[test]
    fn a_broken_or_missing_file_is_null() {
        let deep = "[".repeat(100_000);
        for text in ["", "{", "{a: 1}", "{\"a\": 1 \"b\": 2}", "{} {}", &deep] {
            assert_eq!(read_both_ways(json, text), Value::Null);
        }
        assert_eq!(read_both_ways(toml, "a ="), Value::Null);
        assert_eq!(json(Path::new("/nonexistent/settings.json")), Value::Null);
    }

    #[test]
    fn dotenv_substitutes_nothing() {
        let text = "export A=\"x$PATH\" # key\n\nB=X-Team: billing\nC='${HOME}'\n";
        let expected = [("A", "x$PATH"), ("B", "X-Team: billing"), ("C", "${HOME}")];
        assert_eq!(
            read_both_ways(dotenv, text),
            expected.map(|(name, value)| (name.to_owned(), value.to_owned()))
        );
    }

    #[test]
    fn toml_reads_back_as_it_was_written_without_its_nulls() {
        let text = "a \"quote\", a \\, a \u{7f} and '''\ntwo lines\r\n";
        let table = json!({
            "servers": {"a.b": {"env": {"X": "1"}, "args": [], "url": null}},
            "rule": [{"priority": 1, "pattern": null}],
            "absent": null,
            "prompt": text,
        });
        let expected = json!({
            "servers": {"a.b": {"env": {"X": "1"}, "args": []}},
            "rule": [{"priority": 1}],
            "prompt": text,
        });
        let written = to_toml(&table).unwrap();
        assert_eq!(toml::from_str::<Value>(&written).unwrap(), expected);
        assert_eq!(read_both_ways(toml, "a = 1 # one\n"), json!({"a": 1}));
    }
}
