//! A task's checks, over all the lists that a dialect spreads them in.

use serde_json::{Value, json};

use super::json::{JsonMap, find_key, get, items, text};
use crate::case_list::assertions::{
    JUDGE_KEY, PERSON, WORDING_KEYS, holds_statements, is_check_list,
};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct EditableCheck {
    /// A machine check without wording reads as its JSON, and a JSON object is written as one.
    pub text: String,
    /// Only a person can judge it.
    pub by_person: bool,
    /// The position, among the test's checks as read, of the one that this rewords. It keeps that one's
    /// list and its other keys. A check whose text is unchanged is found without it.
    pub was: Option<usize>,
    /// As read: the list that gives the text another sense than "this holds", such as `must_not`.
    pub list: Option<String>,
}

impl EditableCheck {
    pub fn new(text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            ..Self::default()
        }
    }

    fn read(list: &str, item: &Value, position: usize) -> Self {
        let of = |keys: &[&str]| item.as_object().and_then(|fields| get(fields, keys));
        Self {
            text: text(of(&WORDING_KEYS).unwrap_or(item)),
            by_person: of(&[JUDGE_KEY]).and_then(Value::as_str) == Some(PERSON),
            was: Some(position),
            list: (!holds_statements(list)).then(|| list.to_owned()),
        }
    }

    fn write(&self, item: &Value) -> Value {
        let old = Self::read("", item, 0);
        let wording = item
            .as_object()
            .and_then(|fields| find_key(fields, &WORDING_KEYS));
        let mut item = match (item.clone(), wording) {
            (item, _) if self.text == old.text => item,
            (Value::Object(mut fields), Some(key)) => {
                fields.insert(key.to_owned(), self.text.as_str().into());
                fields.into()
            }
            _ => {
                let machine = serde_json::from_str(&self.text)
                    .ok()
                    .filter(Value::is_object);
                machine.unwrap_or_else(|| self.text.as_str().into())
            }
        };
        match &mut item {
            Value::Object(fields) if self.by_person => {
                _ = fields.insert(JUDGE_KEY.into(), PERSON.into())
            }
            Value::Object(fields) if old.by_person => {
                fields.shift_remove(JUDGE_KEY);
                if fields.keys().eq(["text"]) {
                    return self.text.as_str().into();
                }
            }
            _ if self.by_person => return json!({"text": self.text, JUDGE_KEY: PERSON}),
            _ => {}
        }
        item
    }
}

/// Checks in named groups are not among them, and stay as they are.
fn lists(fields: &JsonMap) -> impl Iterator<Item = (&String, &Value)> {
    fields
        .iter()
        .filter(|(name, list)| is_check_list(name) && !list.is_object())
}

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

pub fn write(checks: &[EditableCheck], fields: &mut JsonMap, neighbour: &JsonMap) {
    let (old, as_read) = (written(fields), read(fields));
    let is_free =
        |name: &&str| holds_statements(name) && !fields.get(*name).is_some_and(Value::is_object);
    let known = lists(fields)
        .chain(lists(neighbour))
        .map(|(name, _)| name.as_str());
    let usual = known
        .chain(["expectations", "assertions", "checks"])
        .find(is_free)
        .unwrap_or("criteria");
    let usual = usual.to_owned();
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
