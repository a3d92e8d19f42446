//! The fields of one check in a task's form. The common machine checks have fields of their own,
//! and any other is edited as its JSON.

use maud::{Markup, html};
use serde_json::{Map, Value};
use skilltrial_core::{Code, Problem};
use skilltrial_formats::edit::EditableCheck;

use super::test_form::update_text;
use crate::layout::text_area;
use crate::web::{PageRequest, hidden_fields};

/// A machine check as the form offers it.
struct MachineCheck {
    /// Its `type` in the file.
    name: &'static str,
    label: &'static str,
    has_path: bool,
    /// The key of the text that it looks for.
    text_key: Option<&'static str>,
}

const MACHINE_CHECKS: [MachineCheck; 5] = [
    MachineCheck {
        name: "file_exists",
        label: "File exists",
        has_path: true,
        text_key: None,
    },
    MachineCheck {
        name: "file_contains",
        label: "File contains",
        has_path: true,
        text_key: Some("value"),
    },
    MachineCheck {
        name: "file_matches",
        label: "File matches",
        has_path: true,
        text_key: Some("pattern"),
    },
    MachineCheck {
        name: "contains",
        label: "Reply contains",
        has_path: false,
        text_key: Some("value"),
    },
    MachineCheck {
        name: "not_contains",
        label: "Reply lacks",
        has_path: false,
        text_key: Some("value"),
    },
];

/// What the fields of one check hold.
#[derive(Default)]
struct CheckFields {
    kind: Option<&'static MachineCheck>,
    path: String,
    text: String,
    /// A machine check's own wording, if it has one.
    wording: Option<String>,
}

impl CheckFields {
    /// A check in a list such as `must_not` takes its sense from that list, and so is only edited as text.
    fn of(check: &EditableCheck) -> Self {
        let json = check.rule.as_ref().unwrap_or(&check.text);
        match Self::of_machine_check(json) {
            Some(fields) if check.list.is_none() => Self {
                wording: check.rule.is_some().then(|| check.text.clone()),
                ..fields
            },
            _ => Self {
                text: check.text.clone(),
                ..Self::default()
            },
        }
    }

    /// It is `None` unless the fields can hold the check's whole meaning.
    fn of_machine_check(json: &str) -> Option<Self> {
        let written: Map<String, Value> = serde_json::from_str(json).ok()?;
        let text_of = |key: &str| Some(written.get(key)?.as_str()?.to_owned());
        let name = match (text_of("type")?.as_str(), written.contains_key("pattern")) {
            ("file_contains", true) => "file_matches".to_owned(),
            (name, _) => name.to_owned(),
        };
        let kind = MACHINE_CHECKS.iter().find(|kind| kind.name == name)?;
        let is_shown = |key: &String| {
            key == "type" || (kind.has_path && key == "path") || kind.text_key == Some(key)
        };
        if !written
            .keys()
            .all(|key| is_shown(key) || KEPT_KEYS.contains(&key.as_str()))
        {
            return None;
        }
        Some(Self {
            kind: Some(kind),
            path: if kind.has_path {
                text_of("path")?
            } else {
                String::new()
            },
            text: match kind.text_key {
                Some(key) => text_of(key)?,
                None => String::new(),
            },
            wording: None,
        })
    }

    /// Makes the check what these fields say. One that they do not change keeps its spelling.
    fn write(&self, check: &mut EditableCheck) -> Result<(), Problem> {
        let (Some(wording), Some(rule)) = (&self.wording, &check.rule) else {
            return self.write_text(check);
        };
        let mut unworded = EditableCheck::new(rule);
        self.write_text(&mut unworded)?;
        if wording.trim().is_empty() {
            *check = unworded;
            return Ok(());
        }
        let rule = match self.kind {
            None => Value::from(kept_keys(rule)).to_string(),
            Some(kind) if unworded.text.is_empty() => {
                let message = format!("the check “{}” has nothing to look for", kind.label);
                let remedy = "fill it in, or empty its wording too to remove it";
                return Err(Problem::error(Code::BadValue, message).remedy(remedy));
            }
            Some(_) => unworded.text,
        };
        update_text(&mut check.text, wording);
        check.rule = Some(rule);
        Ok(())
    }

    fn write_text(&self, check: &mut EditableCheck) -> Result<(), Problem> {
        let old = Self::of(check);
        let Some(kind) = self.kind.filter(|_| check.list.is_none()) else {
            update_text(&mut check.text, &self.text);
            return Ok(());
        };
        let is_same_kind = old.kind.is_some_and(|old| old.name == kind.name);
        if is_same_kind && old.path == self.path && old.text.replace("\r\n", "\n") == self.text {
            return Ok(());
        }
        let path = self.path.trim();
        let is_emptied = if kind.text_key.is_some() {
            self.text.trim().is_empty()
        } else {
            path.is_empty()
        };
        if is_emptied {
            check.text.clear();
            return Ok(());
        }
        if kind.has_path && path.is_empty() {
            let message = format!("the check “{}” names no file", kind.label);
            return Err(Problem::error(Code::BadValue, message).remedy("fill in its path"));
        }

        let mut written = Map::new();
        written.insert("type".to_owned(), kind.name.into());
        if kind.has_path {
            written.insert("path".to_owned(), path.into());
        }
        if let Some(key) = kind.text_key {
            written.insert(key.to_owned(), self.text.as_str().into());
        }
        written.extend(kept_keys(check.rule.as_ref().unwrap_or(&check.text)));
        // A sentence that becomes a machine check must not keep its place as a wording.
        if old.kind.is_none() {
            check.was = None;
            check.rule = None;
        }
        check.by_person = false;
        check.text = Value::from(written).to_string();
        Ok(())
    }
}

/// Keys that the form does not show, and that stay with their check.
const KEPT_KEYS: [&str; 4] = ["id", "origin", "category", "weight"];

fn kept_keys(json: &str) -> Map<String, Value> {
    let mut fields: Map<String, Value> = serde_json::from_str(json).unwrap_or_default();
    fields.retain(|key, _| KEPT_KEYS.contains(&key.as_str()));
    fields
}

pub fn fields(check: &EditableCheck) -> Markup {
    let saved_position = check.was.map(|position| position.to_string());
    let CheckFields {
        kind,
        path,
        text,
        wording,
    } = CheckFields::of(check);
    html! {
        div.check {
            (hidden_fields(&[("check-was", &saved_position.unwrap_or_default())]))
            @if let Some(list) = &check.list { span.tag.none { (list) } }
            @if let Some(wording) = &wording {
                (text_area("check-wording", "The check's wording", "", wording))
            }
            select name="check-kind" aria-label="Kind of check" hidden[check.list.is_some()] {
                option value="" { "In words" }
                @for other in &MACHINE_CHECKS {
                    option value=(other.name) data-path[other.has_path] data-no-text[other.text_key.is_none()]
                        selected[kind.is_some_and(|it| it.name == other.name)] { (other.label) }
                }
            }
            input name="check-path" aria-label="The file's path" placeholder="report.md" value=(path);
            (text_area("check", "Check", "Something that anyone could verify", &text))
            label title="Only a person can judge it. It stays pending until you do." {
                input type="checkbox" name="check-by-person" checked[check.by_person];
                " person"
            }
            @if let (None, Some(rule)) = (&wording, &check.rule) {
                code.faint title="The rest of this check, which is edited in its file" { (rule) }
            }
        }
    }
}

/// Each check's fields start with `check-was`, which is its position among the `saved` checks.
pub fn read(request: &PageRequest, saved: &[EditableCheck]) -> Result<Vec<EditableCheck>, Problem> {
    let mut rows: Vec<(EditableCheck, CheckFields)> = Vec::new();
    for (name, value) in &request.fields {
        match (name.as_str(), rows.last_mut()) {
            ("check-was", _) => {
                let position = value.parse::<usize>().ok();
                let check = position.and_then(|position| saved.get(position));
                // A browser sends nothing for a box that is not ticked.
                let check = EditableCheck {
                    by_person: false,
                    ..check.cloned().unwrap_or_default()
                };
                rows.push((check, CheckFields::default()));
            }
            ("check-kind", Some((_, fields))) => {
                fields.kind = MACHINE_CHECKS.iter().find(|kind| kind.name == value);
            }
            ("check-wording", Some((_, fields))) => fields.wording = Some(value.clone()),
            ("check-path", Some((_, fields))) => fields.path.clone_from(value),
            ("check", Some((_, fields))) => fields.text.clone_from(value),
            ("check-by-person", Some((check, _))) => check.by_person = true,
            _ => {}
        }
    }
    let mut checks = Vec::new();
    for (mut check, fields) in rows {
        fields.write(&mut check)?;
        if !check.text.trim().is_empty() {
            checks.push(check);
        }
    }
    Ok(checks)
}
