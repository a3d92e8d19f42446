//! The tree, in which every value knows where it was written.

use std::collections::HashMap;
use std::rc::Rc;

use skilltrial_core::Source;

use super::words::same_key;

/// A value and its place. It is cheap to clone, since children are shared.
#[derive(Clone, Debug)]
pub struct Node {
    pub value: Value,
    pub source: Source,
}

#[derive(Clone, Debug)]
pub enum Value {
    Null,
    /// Keeps its spelling, so that a bare `no` or `1.10` can still serve as text.
    Scalar(ScalarKind, Rc<str>),
    List(Rc<[Node]>),
    /// Keys are unique. A value's line is that of its key.
    Map(Rc<[MapEntry]>),
}

pub type MapEntry = (Rc<str>, Node);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScalarKind {
    Text,
    Number,
    Bool(bool),
}

impl Node {
    pub fn text(text: &str, source: Source) -> Self {
        Self {
            value: Value::Scalar(ScalarKind::Text, text.into()),
            source,
        }
    }

    pub fn list(items: Vec<Node>, source: Source) -> Self {
        Self {
            value: Value::List(items.into()),
            source,
        }
    }

    pub fn map(entries: Vec<MapEntry>, source: Source) -> Self {
        Self {
            value: Value::Map(entries.into()),
            source,
        }
    }

    /// Any scalar, as written.
    pub fn as_str(&self) -> Option<&str> {
        match &self.value {
            Value::Scalar(_, text) => Some(text),
            _ => None,
        }
    }

    /// Any scalar that is more than white space, as written.
    pub fn as_nonblank_str(&self) -> Option<&str> {
        self.as_str().filter(|text| !text.trim().is_empty())
    }

    /// The items of a list. Any other value stands for a list of itself.
    pub fn one_or_many(&self) -> &[Node] {
        self.as_list().unwrap_or(std::slice::from_ref(self))
    }

    pub fn as_list(&self) -> Option<&[Node]> {
        match &self.value {
            Value::List(items) => Some(items),
            _ => None,
        }
    }

    pub fn as_map(&self) -> Option<&[MapEntry]> {
        match &self.value {
            Value::Map(entries) => Some(entries),
            _ => None,
        }
    }

    pub fn is_null(&self) -> bool {
        matches!(self.value, Value::Null)
    }

    /// Null, white space, or a list or map with nothing in it.
    pub fn is_blank(&self) -> bool {
        self.as_nonblank_str().is_none() && self.items().is_empty() && self.entries().is_empty()
    }

    pub fn items(&self) -> &[Node] {
        self.as_list().unwrap_or_default()
    }

    pub fn entries(&self) -> &[MapEntry] {
        self.as_map().unwrap_or_default()
    }

    pub fn get(&self, key: &str) -> Option<&Node> {
        self.entries()
            .iter()
            .find(|(name, _)| **name == *key)
            .map(|(_, node)| node)
    }

    /// Like [`Node::get`], but falls back on [`same_key`].
    pub fn find(&self, key: &str) -> Option<&Node> {
        self.get(key).or_else(|| {
            self.entries()
                .iter()
                .find(|(name, _)| same_key(name, key))
                .map(|(_, node)| node)
        })
    }

    /// Whether [`Node::find`] finds any of these keys.
    pub fn has_any(&self, keys: &[&str]) -> bool {
        keys.iter().any(|key| self.find(key).is_some())
    }

    pub fn as_number(&self) -> Option<f64> {
        let text = self.as_str()?.trim().replace('_', "");
        let hex = text
            .strip_prefix("0x")
            .and_then(|digits| u32::from_str_radix(digits, 16).ok());
        hex.map(f64::from)
            .or_else(|| text.parse().ok())
            .filter(|number: &f64| number.is_finite())
    }

    pub fn to_json(&self) -> serde_json::Value {
        match &self.value {
            Value::Null => serde_json::Value::Null,
            Value::Scalar(ScalarKind::Bool(value), _) => (*value).into(),
            Value::Scalar(ScalarKind::Text, text) => (**text).into(),
            Value::Scalar(ScalarKind::Number, text) => {
                match (serde_json::from_str(text), self.as_number()) {
                    (Ok(number), _) => number,
                    (_, Some(number)) if !text.contains('.') => (number as i64).into(),
                    (_, Some(number)) => number.into(),
                    (_, None) => (**text).into(),
                }
            }
            Value::List(items) => items.iter().map(Self::to_json).collect(),
            Value::Map(entries) => entries
                .iter()
                .map(|(key, node)| (&**key, node.to_json()))
                .collect(),
        }
    }

    /// Calls `visit` with every scalar in the tree.
    pub fn each_scalar<'a>(&'a self, visit: &mut impl FnMut(&'a str, &'a Source)) {
        match &self.value {
            Value::Null => {}
            Value::Scalar(_, text) => visit(text, &self.source),
            Value::List(items) => items.iter().for_each(|item| item.each_scalar(visit)),
            Value::Map(entries) => entries.iter().for_each(|(_, node)| node.each_scalar(visit)),
        }
    }

    /// This map with `key` set to `node`, or removed.
    pub fn with(&self, key: &str, node: Option<Node>) -> Self {
        let others = self
            .entries()
            .iter()
            .filter(|(name, _)| **name != *key)
            .cloned();
        Self::map(
            others.chain(node.map(|node| (key.into(), node))).collect(),
            self.source.clone(),
        )
    }

    /// Lays `upper` over this value. Maps merge by key, and any other value is replaced.
    pub fn overlaid(&self, upper: &Self) -> Self {
        let (Some(lower), Some(entries)) = (self.as_map(), upper.as_map()) else {
            return upper.clone();
        };
        let mut merged = lower.to_vec();
        let places: HashMap<&str, usize> = lower
            .iter()
            .enumerate()
            .map(|(at, (key, _))| (&**key, at))
            .collect();
        for (key, node) in entries {
            match places.get(&**key).and_then(|at| merged.get_mut(*at)) {
                Some((_, below)) => *below = below.overlaid(node),
                None => merged.push((Rc::clone(key), node.clone())),
            }
        }
        Self::map(merged, self.source.clone())
    }
}
