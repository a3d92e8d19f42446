//! Reads and writes a test's checks, which its entry may spread over several lists.

use serde_json::{Value, json};

use super::json::{JsonMap, find_key, get, items, text};
use crate::case_list::assertions::{
    JUDGE_KEY, PERSON, WORDING_KEYS, holds_statements, is_check_list,
};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct EditableCheck {
    /// The check's wording. For a machine check that has none, this is its JSON.
    pub text: String,
    /// Only a person can judge it.
    pub by_person: bool,
    /// The position of the existing check that this one rewords, whose list and other keys it
    /// keeps. It need not be set if the text is unchanged.
    pub was: Option<usize>,
    /// The list that it was read from, if that changes its sense, as `must_not` does.
    pub list: Option<String>,
    /// For a check that has both a wording and a `type`, the JSON of all but the wording. An existing
    /// check keeps its own if this is not set.
    pub rule: Option<String>,
}

impl EditableCheck {
    pub fn new(text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            ..Self::default()
        }
    }

    /// Whether it starts like a machine check, and is none.
    pub(super) fn is_broken_json(&self) -> bool {
        let inside = self.text.trim_start().strip_prefix('{');
        inside.is_some_and(|rest| rest.contains("type") && rest.contains(':'))
            && serde_json::from_str::<JsonMap>(&self.text).is_err()
    }

    fn read(list: &str, item: &Value, position: usize) -> Self {
        let of = |keys: &[&str]| item.as_object().and_then(|fields| get(fields, keys));
        Self {
            text: text(of(&WORDING_KEYS).unwrap_or(item)),
            by_person: of(&[JUDGE_KEY]).and_then(Value::as_str) == Some(PERSON),
            was: Some(position),
            list: if holds_statements(list) {
                None
            } else {
                Some(list.to_owned())
            },
            rule: item.as_object().and_then(rule_beside_wording),
        }
    }

    /// The JSON of this check, keeping whatever of the old `item` it does not change.
    fn write(&self, item: &Value) -> Value {
        let old = Self::read("", item, 0);
        let item = if self.text == old.text {
            item.clone()
        } else {
            self.reword(item)
        };
        let Value::Object(mut fields) = item else {
            if self.by_person {
                return json!({"text": self.text, JUDGE_KEY: PERSON});
            }
            return item;
        };
        if self.rule != old.rule
            && let Some(Ok(rule)) = self.rule.as_deref().map(serde_json::from_str::<JsonMap>)
        {
            let wording = find_key(&fields, &WORDING_KEYS).map(str::to_owned);
            fields.retain(|key, _| Some(key) == wording.as_ref());
            fields.extend(rule);
        }
        if self.by_person {
            fields.insert(JUDGE_KEY.into(), PERSON.into());
        } else if old.by_person {
            fields.shift_remove(JUDGE_KEY);
            if fields.keys().eq(["text"]) {
                return self.text.as_str().into();
            }
        }
        fields.into()
    }

    fn reword(&self, item: &Value) -> Value {
        if let Some(fields) = item.as_object()
            && let Some(key) = find_key(fields, &WORDING_KEYS)
        {
            let mut reworded = fields.clone();
            reworded.insert(key.to_owned(), self.text.as_str().into());
            return reworded.into();
        }
        match serde_json::from_str(&self.text) {
            Ok(machine_check @ Value::Object(_)) => machine_check,
            _ => self.text.as_str().into(),
        }
    }
}

fn rule_beside_wording(fields: &JsonMap) -> Option<String> {
    let wording = find_key(fields, &WORDING_KEYS)?;
    let mut rule = fields.clone();
    rule.shift_remove(wording);
    rule.contains_key("type")
        .then(|| Value::from(rule).to_string())
}

/// The entry's lists of checks. Maps of named groups are left out, and so are never changed.
fn lists(fields: &JsonMap) -> impl Iterator<Item = (&String, &Value)> {
    fields
        .iter()
        .filter(|(name, list)| is_check_list(name) && !list.is_object())
}

/// Each check's JSON, with the key of its list.
fn written(fields: &JsonMap) -> Vec<(String, Value)> {
    lists(fields)
        .flat_map(|(name, list)| items(Some(list)).into_iter().map(|it| (name.clone(), it)))
        .collect()
}

pub fn read(fields: &JsonMap) -> Vec<EditableCheck> {
    written(fields)
        .iter()
        .enumerate()
        .map(|(at, (list, item))| EditableCheck::read(list, item, at))
        .collect()
}

/// The key of the list that new checks go into: one that the entry or its neighbour has already.
fn list_for_new_checks(fields: &JsonMap, neighbour: &JsonMap) -> String {
    let is_usable =
        |name: &&str| holds_statements(name) && !fields.get(*name).is_some_and(Value::is_object);
    let existing = lists(fields).chain(lists(neighbour));
    let mut names =
        existing
            .map(|(name, _)| name.as_str())
            .chain(["expectations", "assertions", "checks"]);
    names.find(is_usable).unwrap_or("criteria").to_owned()
}

pub fn write(checks: &[EditableCheck], fields: &mut JsonMap, neighbour: &JsonMap) {
    let old = written(fields);
    let as_read = read(fields);
    let usual = list_for_new_checks(fields, neighbour);

    let mut new: Vec<(&str, Value)> = Vec::new();
    for check in checks {
        let was = check
            .was
            .or_else(|| as_read.iter().position(|it| it.text == check.text));
        new.push(match was.and_then(|was| old.get(was)) {
            Some((list, item)) => (list, check.write(item)),
            None => (&usual, check.write(&Value::Null)),
        });
    }
    for name in old.iter().map(|(name, _)| name).chain([&usual]) {
        let list: Vec<_> = new
            .iter()
            .filter(|(list, _)| list == name)
            .map(|(_, item)| item.clone())
            .collect();
        if list != items(fields.get(name)) {
            fields.insert(name.clone(), list.into());
        }
    }
}
