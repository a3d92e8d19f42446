//! Reads an agent's own configuration files. A missing or broken one is null: it then gives no login or model.

use std::path::Path;

use serde_json::Value;

/// JSON that may have comments and trailing commas.
pub fn json(path: &Path) -> Value {
    serde_json::from_str(&strict_json(&read(path))).unwrap_or_default()
}

pub fn toml(path: &Path) -> Value {
    toml::from_str(&read(path)).unwrap_or_default()
}

/// The `NAME=value` lines of a `.env` file.
pub fn dotenv(path: &Path) -> Vec<(String, String)> {
    let assignment = |line: &str| {
        let (name, value) = line.trim().trim_start_matches("export ").split_once('=')?;
        Some((name.trim().to_owned(), shlex::split(value)?.join(" ")))
    };
    read(path).lines().filter_map(assignment).collect()
}

/// A value as TOML writes it on one line. TOML has no null, so entries that are null are left out.
pub fn inline_toml(value: &Value) -> String {
    match value {
        Value::Array(list) => format!(
            "[{}]",
            Vec::from_iter(list.iter().map(inline_toml)).join(", ")
        ),
        Value::Object(_) => format!("{{ {} }}", toml_entries(value).join(", ")),
        // TOML reads JSON's strings, but for this one character.
        scalar => scalar.to_string().replace('\u{7f}', "\\u007f"),
    }
}

/// One `"key" = value` for each entry of an object.
pub fn toml_entries(table: &Value) -> Vec<String> {
    let entries = table
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(_, value)| !value.is_null());
    entries
        .map(|(key, value)| format!("{} = {}", Value::from(key.as_str()), inline_toml(value)))
        .collect()
}

fn read(path: &Path) -> String {
    std::fs::read_to_string(path)
        .unwrap_or_default()
        .trim_start_matches('\u{feff}')
        .to_owned()
}

fn strict_json(text: &str) -> String {
    let (mut strict, mut rest) = (String::new(), text.chars().peekable());
    while let Some(next) = rest.next() {
        match (next, rest.peek()) {
            ('"', _) => {
                strict.push(next);
                while let Some(inner) = rest.next() {
                    strict.push(inner);
                    match inner {
                        '\\' => strict.extend(rest.next()),
                        '"' => break,
                        _ => {}
                    }
                }
            }
            ('/', Some('/')) => _ = rest.find(|it| *it == '\n'),
            ('/', Some('*')) => {
                rest.next();
                while rest.find(|it| *it == '*').is_some() && rest.next_if_eq(&'/').is_none() {}
            }
            ('}' | ']', _) => {
                strict.truncate(strict.trim_end().trim_end_matches(',').len());
                strict.push(next);
            }
            _ => strict.push(next),
        }
    }
    strict
}
