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
    /// Empty for none.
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

    /// All but the label, which may come from the list that holds the entry.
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
        let place = |fields: &JsonMap, keys: &[&str], usual: &str| {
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
                place(&fields, &prompt_keys(), usual),
                self.prompt.as_str().into(),
            );
        }
        if self.expected_output != old.expected_output {
            let key = place(&fields, &ANSWER_KEYS, "expected_output");
            // A structured answer is shown as JSON, and stays structured.
            let is_structured = fields
                .get(&key)
                .is_some_and(|it| it.is_object() || it.is_array());
            let structured = serde_json::from_str(&self.expected_output)
                .ok()
                .filter(|_| is_structured);
            fields.insert(
                key,
                structured.unwrap_or_else(|| self.expected_output.as_str().into()),
            );
        }
        if self.files != old.files {
            let key = place(&fields, &FILE_KEYS, "files");
            let written = items(fields.get(&key));
            let kept = |name: &String| {
                written
                    .iter()
                    .find(|file| file_name(file) == *name)
                    .cloned()
            };
            let files = self
                .files
                .iter()
                .map(|name| kept(name).unwrap_or_else(|| name.as_str().into()));
            fields.insert(key, files.collect());
        }
        checks::write(&self.checks, &mut fields, neighbour);
        *entry = fields.into();
    }
}

fn file_name(file: &Value) -> String {
    let Some(fields) = file.as_object() else {
        return text(file);
    };
    let names = || Vec::from_iter(fields.keys().map(String::as_str)).join(", ");
    get(fields, &FILE_NAME_KEYS).map_or_else(names, text)
}
