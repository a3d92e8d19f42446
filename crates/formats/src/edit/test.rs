//! One test as an author sees it, and its entry in whichever dialect the file has.

use serde_json::Value;

use super::checks;
use super::checks::EditableCheck;
use super::json::{JsonMap, find_key, get, items, text};
use crate::case_list::shape::{ANSWER_KEYS, prompt_keys};
use crate::case_list::{FILE_KEYS, FILE_NAME_KEYS};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct EditableTest {
    pub prompt: String,
    /// Whether the skill should fire, if the test says.
    pub should_trigger: Option<bool>,
    /// It is empty if the test has none.
    pub expected_output: String,
    /// The paths of the starting files.
    pub files: Vec<String>,
    pub checks: Vec<EditableCheck>,
}

impl EditableTest {
    pub fn trigger(prompt: impl Into<String>, should_trigger: bool) -> Self {
        Self {
            prompt: prompt.into(),
            should_trigger: Some(should_trigger),
            ..Self::default()
        }
    }

    /// Reads all but the label, which may come from the list that holds the entry.
    pub(super) fn read(entry: &Value) -> Self {
        let Some(fields) = entry.as_object() else {
            return Self {
                prompt: text(entry),
                ..Self::default()
            };
        };
        let of = |keys: &[&str]| get(fields, keys).map(text).unwrap_or_default();
        Self {
            prompt: of(&prompt_keys()),
            should_trigger: None,
            expected_output: of(&ANSWER_KEYS),
            files: items(get(fields, &FILE_KEYS))
                .iter()
                .map(file_name)
                .collect(),
            checks: checks::read(fields),
        }
    }

    /// Whether writing it would drop a starting file whose content or source is known only to the entry.
    pub(super) fn loses_a_file_of(&self, entry: &Value) -> bool {
        let written = items(entry.as_object().and_then(|fields| get(fields, &FILE_KEYS)));
        written
            .iter()
            .any(|file| file.is_object() && !self.files.contains(&file_name(file)))
    }

    /// Writes what differs, apart from the label. A key that the entry lacks is spelt as in `neighbour`.
    pub(super) fn write(&self, entry: &mut Value, neighbour: &JsonMap) {
        let old = Self::read(entry);
        let is_bare =
            self.expected_output.is_empty() && self.files.is_empty() && self.checks.is_empty();
        if entry.is_string() && is_bare {
            *entry = self.prompt.as_str().into();
            return;
        }
        let was_map = entry.is_object();
        let mut fields = if let Value::Object(fields) = entry.take() {
            fields
        } else {
            JsonMap::new()
        };
        let key_for = |fields: &JsonMap, keys: &[&str], usual: &str| {
            find_key(fields, keys)
                .or_else(|| find_key(neighbour, keys))
                .unwrap_or(usual)
                .to_owned()
        };
        if self.prompt != old.prompt || !was_map {
            let usual = if is_bare && self.should_trigger.is_some() {
                "query"
            } else {
                "prompt"
            };
            fields.insert(
                key_for(&fields, &prompt_keys(), usual),
                self.prompt.as_str().into(),
            );
        }
        if self.expected_output != old.expected_output {
            let key = key_for(&fields, &ANSWER_KEYS, "expected_output");
            let answer = self.answer_json(fields.get(&key));
            fields.insert(key, answer);
        }
        if self.files != old.files {
            let key = key_for(&fields, &FILE_KEYS, "files");
            let files = self.files_json(&items(fields.get(&key)));
            fields.insert(key, files);
        }
        checks::write(&self.checks, &mut fields, neighbour);
        *entry = fields.into();
    }

    /// An answer that was a list or a map is edited as JSON, and stays structured if it parses.
    fn answer_json(&self, old: Option<&Value>) -> Value {
        if matches!(old, Some(Value::Object(_) | Value::Array(_)))
            && let Ok(structured) = serde_json::from_str(&self.expected_output)
        {
            return structured;
        }
        self.expected_output.as_str().into()
    }

    /// A file that was there before keeps the form in which it was written.
    fn files_json(&self, old: &[Value]) -> Value {
        let mut files = Vec::new();
        for name in &self.files {
            match old.iter().find(|file| file_name(file) == *name) {
                Some(file) => files.push(file.clone()),
                None => files.push(name.as_str().into()),
            }
        }
        files.into()
    }
}

fn file_name(file: &Value) -> String {
    let Some(fields) = file.as_object() else {
        return text(file);
    };
    let names = || Vec::from_iter(fields.keys().map(String::as_str)).join(", ");
    get(fields, &FILE_NAME_KEYS).map_or_else(names, text)
}
