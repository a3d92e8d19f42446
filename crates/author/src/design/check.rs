//! A drafted check, and its entry in `evals.json`.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use skilltrial_core::Category;
use skilltrial_core::text::one_line;

use crate::schema::{object, one_of, text};

const JUDGE: &str = "judge";
/// Each way to decide a check, with whether it takes a path and a pattern. None runs a command: nobody may
/// have read a draft before it is used.
const TYPES: [(&str, bool, bool); 7] = [
    ("file_exists", true, false),
    ("file_not_exists", true, false),
    ("file_contains", true, true),
    ("file_not_contains", true, true),
    ("output_contains", false, true),
    ("output_not_contains", false, true),
    (JUDGE, false, false),
];

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DraftCheck {
    pub text: String,
    pub category: Category,
    #[serde(rename = "type")]
    pub kind: String,
    #[serde(default)]
    pub path: String,
    #[serde(default)]
    pub pattern: String,
}

impl DraftCheck {
    pub fn schema() -> Value {
        object([
            ("text", text()),
            ("category", one_of(&["process", "outcome", "compliance"])),
            ("type", one_of(&TYPES.map(|(name, ..)| name))),
            ("path", text()),
            ("pattern", text()),
        ])
    }

    /// What the readers would not notice, since they would hand the check to a judge.
    pub fn fault(&self) -> Option<String> {
        let what = match TYPES.iter().find(|(name, ..)| *name == self.kind) {
            _ if self.text.trim().is_empty() => "has no text",
            None => "has an unknown type",
            Some((_, true, _)) if self.path.trim().is_empty() => "needs a path",
            Some((_, _, true)) if self.pattern.is_empty() => "needs a pattern",
            Some(_) => return None,
        };
        Some(format!("the check \"{}\" {what}", self.text))
    }

    pub fn entry(&self) -> Map<String, Value> {
        let (_, has_path, has_pattern) = TYPES
            .into_iter()
            .find(|(name, ..)| *name == self.kind)
            .unwrap_or_default();
        let fields = [
            ("text", one_line(&self.text), true),
            ("category", self.category_name(), true),
            ("type", self.kind.clone(), self.kind != JUDGE),
            ("path", self.path.clone(), has_path),
            ("pattern", self.pattern.clone(), has_pattern),
        ];
        fields
            .into_iter()
            .filter(|(.., is_used)| *is_used)
            .map(|(key, value, _)| (key.into(), value.into()))
            .collect()
    }

    pub fn line(&self) -> String {
        let by = if self.kind == JUDGE { JUDGE } else { "code" };
        format!(
            "  {:<11}{by:<6}{}",
            self.category_name(),
            one_line(&self.text)
        )
    }

    fn category_name(&self) -> String {
        format!("{:?}", self.category).to_lowercase()
    }
}
