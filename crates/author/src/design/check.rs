//! A drafted check, and its entry in `evals.json`.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use skilltrial_agents::{Host, render};
use skilltrial_core::Category;
use skilltrial_core::text::one_line;
use skilltrial_grade::blocks;

use crate::schema::{object, one_of, text};

const JUDGE: &str = "judge";
const BINARY_EXTENSIONS: [&str; 9] = [
    ".xlsx", ".xlsm", ".docx", ".pptx", ".pdf", ".png", ".jpg", ".gif", ".zip",
];
/// The ways in which a drafted check can be decided. None runs a command, since a draft may be
/// used before anybody has read it.
const TYPES: [DraftCheckType; 7] = [
    DraftCheckType::new("file_exists").with_path(),
    DraftCheckType::new("file_not_exists").with_path(),
    DraftCheckType::new("file_contains")
        .with_path()
        .with_pattern(),
    DraftCheckType::new("file_not_contains")
        .with_path()
        .with_pattern(),
    DraftCheckType::new("output_contains").with_pattern(),
    DraftCheckType::new("output_not_contains").with_pattern(),
    DraftCheckType::new(JUDGE),
];

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DraftCheck {
    pub text: String,
    category: Category,
    #[serde(rename = "type")]
    type_name: String,
    #[serde(default)]
    path: String,
    #[serde(default)]
    pattern: String,
}

impl DraftCheck {
    pub fn schema() -> Value {
        object([
            ("text", text()),
            ("category", one_of(&["process", "outcome", "compliance"])),
            ("type", one_of(&TYPES.map(|check_type| check_type.name))),
            ("path", text()),
            ("pattern", text()),
        ])
    }

    /// Finds the faults that the readers would miss, because they would hand the check to a judge.
    pub fn validate(&self) -> Result<(), String> {
        let fault = match self.check_type() {
            _ if self.text.trim().is_empty() => "has no text",
            None => "has an unknown type",
            Some(known) if known.takes_path && self.path.trim().is_empty() => "needs a path",
            Some(known) if known.takes_pattern && self.pattern.is_empty() => "needs a pattern",
            Some(known)
                if known.takes_pattern && known.takes_path && self.is_about_a_binary_file() =>
            {
                "searches a file that is not text; let the judge decide it"
            }
            Some(_) => return Ok(()),
        };
        Err(format!("the check \"{}\" {fault}", self.text))
    }

    /// The check as it is saved, with only the keys that its type uses.
    pub fn entry(&self) -> Map<String, Value> {
        let mut entry = Map::new();
        entry.insert("text".into(), one_line(&self.text).into());
        entry.insert("category".into(), self.category_name().into());
        if self.type_name != JUDGE {
            entry.insert("type".into(), self.type_name.as_str().into());
        }
        if self.check_type().is_some_and(|known| known.takes_path) {
            entry.insert("path".into(), self.path.as_str().into());
        }
        if self.check_type().is_some_and(|known| known.takes_pattern) {
            entry.insert("pattern".into(), self.pattern.as_str().into());
        }
        entry
    }

    /// The check as the user is shown it.
    pub fn line(&self) -> String {
        let decided_by = if self.type_name == JUDGE {
            JUDGE
        } else {
            "code"
        };
        format!(
            "  {:<11}{decided_by:<6}{}",
            self.category_name(),
            one_line(&self.text)
        )
    }

    fn is_about_a_binary_file(&self) -> bool {
        let path = self.path.to_lowercase();
        BINARY_EXTENSIONS
            .iter()
            .any(|extension| path.ends_with(extension))
    }

    fn check_type(&self) -> Option<DraftCheckType> {
        TYPES.into_iter().find(|known| known.name == self.type_name)
    }

    fn category_name(&self) -> String {
        format!("{:?}", self.category).to_lowercase()
    }
}

/// Tells the model what a judge on this machine can and cannot see of documents.
pub fn what_the_judge_sees(host: &Host) -> String {
    let mut lines = vec!["It gets the text, structure and formatting of xlsx, docx and pptx files, and the text of PDF files.".to_owned()];
    for (what, available) in render::abilities(host) {
        let verb = if available.is_ok() {
            "gets"
        } else {
            "does not get"
        };
        lines.push(format!("It {verb} {what}."));
    }
    blocks::write("what the judge sees", &lines.join("\n"))
}

#[derive(Clone, Copy)]
struct DraftCheckType {
    name: &'static str,
    takes_path: bool,
    takes_pattern: bool,
}

impl DraftCheckType {
    const fn new(name: &'static str) -> Self {
        Self {
            name,
            takes_path: false,
            takes_pattern: false,
        }
    }

    const fn with_path(self) -> Self {
        Self {
            takes_path: true,
            ..self
        }
    }

    const fn with_pattern(self) -> Self {
        Self {
            takes_pattern: true,
            ..self
        }
    }
}
