//! A map whose keys the format defines, so that any other key can be reported.

use std::cell::RefCell;

use skilltrial_core::rule::Count;
use skilltrial_core::{Code, Severity};

use super::field::Field;
use crate::document::{Node, same_key};
use crate::problems::{nearest, quote, suggest};

/// A map that remembers which keys were asked for, so that it can report the others.
pub struct Fields<'a> {
    pub field: Field<'a>,
    asked: RefCell<Vec<&'static str>>,
}

impl<'a> Field<'a> {
    pub fn fields(self) -> Option<Fields<'a>> {
        self.node
            .as_map()
            .or_else(|| self.expected("a map of keys and values"))?;
        Some(Fields {
            field: self,
            asked: RefCell::new(Vec::with_capacity(16)),
        })
    }

    /// Reads a map in which an unknown key is an error.
    pub fn strictly<T>(self, read: impl FnOnce(&Fields<'a>) -> Option<T>) -> Option<T> {
        let fields = self.fields()?;
        let result = read(&fields);
        fields.report_unknown(Severity::Error);
        result
    }
}

impl<'a> Fields<'a> {
    /// The value of `key` in any letter case, null included.
    pub fn written(&self, key: &'static str) -> Option<Field<'a>> {
        self.asked.borrow_mut().push(key);
        self.field.node.find(key).map(|node| Field {
            name: key,
            node,
            ..self.field
        })
    }

    /// The value of `key` in any letter case, unless it is null.
    pub fn get(&self, key: &'static str) -> Option<Field<'a>> {
        self.written(key).filter(|field| !field.node.is_null())
    }

    /// The first of these keys that has a value.
    pub fn any(&self, keys: &[&'static str]) -> Option<Field<'a>> {
        self.allow(keys);
        keys.iter().find_map(|key| self.get(key))
    }

    /// Like [`Fields::get`], but reports a key that is absent.
    pub fn require(&self, key: &'static str) -> Option<Field<'a>> {
        self.get(key).or_else(|| self.missing(key))
    }

    /// Reports that the key is absent, and returns `None`.
    pub fn missing<T>(&self, key: &str) -> Option<T> {
        let message = format!("{} has no `{key}`", quote(self.field.name));
        self.field.reject(
            Code::MissingKey,
            message,
            format!("Add `{key}` with a value."),
        )
    }

    /// Reads the value of `key`, if there is one.
    pub fn read<T>(
        &self,
        key: &'static str,
        read: impl FnOnce(Field<'a>) -> Option<T>,
    ) -> Option<T> {
        self.get(key).and_then(read)
    }

    /// Like [`Fields::read`], but reports a key that is absent.
    pub fn need<T>(
        &self,
        key: &'static str,
        read: impl FnOnce(Field<'a>) -> Option<T>,
    ) -> Option<T> {
        self.require(key).and_then(read)
    }

    /// Reads each item of the list under `key`.
    pub fn each<T>(&self, key: &'static str, read: impl FnMut(Field<'a>) -> Option<T>) -> Vec<T> {
        self.get(key)
            .into_iter()
            .flat_map(Field::items)
            .filter_map(read)
            .collect()
    }

    /// The entries of the map under `key`, whose own keys are the author's.
    pub fn entries(&self, key: &'static str) -> impl Iterator<Item = Field<'a>> + use<'a> {
        self.get(key).into_iter().flat_map(Field::entries)
    }

    pub fn texts(&self, key: &'static str) -> Vec<String> {
        self.each(key, Field::text)
    }

    pub fn names(&self, key: &'static str) -> Vec<String> {
        self.get(key).map(Field::names).unwrap_or_default()
    }

    pub fn flag(&self, key: &'static str, default: bool) -> bool {
        self.read(key, Field::flag).unwrap_or(default)
    }

    /// A range of counts whose lower end is 1 unless stated.
    pub fn count(&self, min_key: &'static str, max_key: &'static str) -> Option<Count> {
        let min = self.read(min_key, |min| min.whole(0)).unwrap_or(1);
        let max = self.read(max_key, |max| max.whole(0));
        if let Some(max) = max.filter(|max| *max < min) {
            let message =
                format!("no count is at least {min} and at most {max}, so this can never pass");
            return self.get(max_key)?.reject(
                Code::BadValue,
                message,
                format!("Set `{min_key}: {max}`."),
            );
        }
        Some(Count { min, max })
    }

    /// The value of one of these keys, of which only one may be given.
    pub fn at_most_one(&self, keys: &[&'static str]) -> Option<Field<'a>> {
        let given: Vec<_> = keys.iter().filter_map(|key| self.get(key)).collect();
        if let [first, second, ..] = given[..] {
            let message = format!(
                "`{}` and `{}` cannot both be given",
                first.name, second.name
            );
            second.error(Code::ConflictingKeys, message, "Remove one of them.");
        }
        given.first().copied()
    }

    /// Refuses each of these keys that has a value.
    pub fn refuse(&self, keys: &[&'static str], remedy: &str) {
        let given = keys.iter().filter_map(|key| self.get(key));
        for field in given.filter(|field| !field.node.is_blank()) {
            field.unsupported(remedy);
        }
    }

    /// Accepts keys that have no effect.
    pub fn allow(&self, keys: &[&'static str]) {
        self.asked.borrow_mut().extend(keys);
    }

    /// The entries that nobody asked for.
    pub fn others(&self) -> Vec<Field<'a>> {
        let asked = self.asked.borrow();
        // Of two spellings of one key, only the one that a look-up finds has been read.
        let finds = |key: &str, entry: &Field| {
            let is_entry = |node: &Node| std::ptr::eq(node, entry.node);
            same_key(key, entry.name) && self.field.node.find(key).is_some_and(is_entry)
        };
        let is_read = |entry: &Field| {
            asked.contains(&entry.name) || asked.iter().any(|key| finds(key, entry))
        };
        self.field
            .entries()
            .filter(|entry| !is_read(entry))
            .collect()
    }

    /// The key that was asked for, is absent, and is spelt most like `name`.
    pub fn meant(&self, name: &str) -> Option<&'static str> {
        nearest(name, self.asked.borrow().iter().copied())
            .filter(|key| self.field.node.find(key).is_none())
    }

    pub fn report_unknown(&self, severity: Severity) {
        self.report_unknown_by(|_, _| severity);
    }

    /// `severity` is given each unknown key and the known ones.
    pub fn report_unknown_by(&self, severity: impl Fn(&str, &[&str]) -> Severity) {
        for entry in self.others() {
            let mut known = self.asked.borrow().clone();
            known.sort_unstable();
            known.dedup();
            let message = format!(
                "{} is not a key of {}",
                quote(entry.name),
                quote(self.field.name)
            );
            entry.report(
                severity(entry.name, &known),
                Code::UnknownKey,
                message,
                suggest(entry.name, &known),
            );
        }
    }
}
