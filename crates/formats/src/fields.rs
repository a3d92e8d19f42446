//! Typed access to a document. A value that does not fit is reported and reads as absent, so one pass
//! finds every fault.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fmt::Display;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use skilltrial_core::rule::Count;
use skilltrial_core::{Code, MAX_REPEATS, Pattern, Problem, Severity, Source, WorkspacePath};

use crate::document::{Node, Value, same_key, truth};
use crate::paths;
use crate::patterns::Syntax;
use crate::problems::{nearest, quote, suggest};
use crate::reader::Reader;

/// A value, with the name that messages call it by.
#[derive(Clone, Copy)]
pub struct Field<'a> {
    pub name: &'a str,
    pub node: &'a Node,
    pub reader: &'a Reader<'a>,
}

/// A map that remembers which keys were asked for, so that it can report the others.
pub struct Fields<'a> {
    pub field: Field<'a>,
    asked: RefCell<Vec<&'static str>>,
}

impl<'a> Field<'a> {
    pub fn source(self) -> &'a Source {
        &self.node.source
    }

    pub fn report(
        self,
        severity: Severity,
        code: Code,
        message: impl Into<String>,
        remedy: impl Into<String>,
    ) {
        self.reader.problems.add(
            Problem::new(severity, code, message)
                .at(self.source())
                .remedy(remedy),
        );
    }

    /// Reports an error here. Always `None`, so that it can be a reader's last word.
    pub fn reject<T>(
        self,
        code: Code,
        message: impl Into<String>,
        remedy: impl Into<String>,
    ) -> Option<T> {
        self.error(code, message, remedy);
        None
    }

    pub fn error(self, code: Code, message: impl Into<String>, remedy: impl Into<String>) {
        self.report(Severity::Error, code, message, remedy);
    }

    pub fn warn(self, code: Code, message: impl Into<String>, remedy: impl Into<String>) {
        self.report(Severity::Warning, code, message, remedy);
    }

    /// Warns that a setting which would change a trial has no effect.
    pub fn not_applied(self, remedy: &str) {
        self.warn(
            Code::NotApplied,
            format!("{} is read but not applied", quote(self.name)),
            remedy,
        );
    }

    pub fn expected<T>(self, what: &str) -> Option<T> {
        let found = match &self.node.value {
            Value::Null => "empty".to_owned(),
            Value::Scalar(_, text) if text.trim().is_empty() => "empty".to_owned(),
            Value::Scalar(_, text) => quote(text),
            Value::List(items) if items.is_empty() => "an empty list".to_owned(),
            Value::List(_) => "a list".to_owned(),
            Value::Map(_) => "a map".to_owned(),
        };
        self.reject(
            Code::BadValue,
            format!("{} is {found}", quote(self.name)),
            format!("Make it {what}."),
        )
    }

    pub fn str(self) -> Option<&'a str> {
        self.node
            .as_str()
            .or_else(|| self.expected("text, in quotes if it holds `: `"))
    }

    pub fn text(self) -> Option<String> {
        self.str().map(str::to_owned)
    }

    pub fn nonblank(self) -> Option<&'a str> {
        let text = self.str()?;
        if text.trim().is_empty() {
            self.expected("some text")
        } else {
            Some(text)
        }
    }

    pub fn flag(self) -> Option<bool> {
        self.node
            .as_str()
            .and_then(truth)
            .or_else(|| self.expected("true or false"))
    }

    pub fn number(self, range: RangeInclusive<f64>) -> Option<f64> {
        let number = self
            .node
            .as_number()
            .filter(|number| range.contains(number));
        number.or_else(|| {
            self.expected(&format!(
                "a number from {} to {}",
                range.start(),
                range.end()
            ))
        })
    }

    pub fn share(self) -> Option<f64> {
        self.number(0.0..=1.0)
    }

    pub fn weight(self) -> Option<f64> {
        self.number(0.0..=1e6)
    }

    /// A whole number of at least `least`.
    pub fn whole<T: TryFrom<i128> + PartialOrd + Display>(self, least: T) -> Option<T> {
        let exact = self
            .node
            .as_str()
            .and_then(|text| text.trim().parse::<i128>().ok());
        let number = exact.or_else(|| {
            self.node
                .as_number()
                .filter(|n| n.fract() == 0.0)
                .map(|n| n as i128)
        });
        let number = number
            .and_then(|number| T::try_from(number).ok())
            .filter(|number| *number >= least);
        number.or_else(|| self.expected(&format!("a whole number, {least} or more and not huge")))
    }

    /// A whole number from 1 to `most`.
    pub fn count_up_to(self, most: u32) -> Option<u32> {
        let number = self.node.as_number();
        match number.filter(|number| number.fract() == 0.0) {
            Some(count) if (1.0..=f64::from(most)).contains(&count) => Some(count as u32),
            _ => self.expected(&format!("a whole number from 1 to {most}")),
        }
    }

    /// How often each case runs. Every key that gives repeats is read with this.
    pub fn repeats(self) -> Option<u32> {
        self.count_up_to(MAX_REPEATS)
    }

    /// A time limit. The cap keeps deadlines from overflowing a clock.
    pub fn seconds(self) -> Option<u64> {
        self.whole(1_u32).map(u64::from)
    }

    pub fn choice<T: Clone>(self, choices: &[(&str, T)]) -> Option<T> {
        let written = self.str()?;
        let chosen = choices
            .iter()
            .find(|(name, _)| same_key(name, written))
            .map(|(_, value)| value.clone());
        chosen.or_else(|| {
            let names: Vec<_> = choices.iter().map(|(name, _)| *name).collect();
            let message = format!("{} cannot be {}", quote(self.name), quote(written));
            self.reject(Code::BadValue, message, suggest(written, &names))
        })
    }

    pub fn one_of(self, names: &[&'static str]) -> Option<&'static str> {
        self.choice(&names.iter().map(|name| (*name, *name)).collect::<Vec<_>>())
    }

    /// The items of a list. Any other value stands for a list of itself.
    pub fn items(self) -> impl Iterator<Item = Field<'a>> {
        let items = self
            .node
            .as_list()
            .unwrap_or(std::slice::from_ref(self.node));
        items.iter().map(move |node| Self { node, ..self })
    }

    pub fn texts(self) -> Vec<String> {
        self.items().filter_map(Self::text).collect()
    }

    /// A list, or one text with commas between its items.
    pub fn names(self) -> Vec<String> {
        self.node
            .as_str()
            .map_or_else(|| self.texts(), |text| split_list(text, |c| c == ','))
    }

    /// The entries of a map whose keys are the author's own.
    pub fn entries(self) -> impl Iterator<Item = Field<'a>> {
        let entries = self
            .node
            .as_map()
            .or_else(|| self.expected("a map of keys and values"));
        entries
            .unwrap_or_default()
            .iter()
            .map(move |(name, node)| Self { name, node, ..self })
    }

    pub fn text_map(self) -> BTreeMap<String, String> {
        self.entries()
            .filter_map(|entry| Some((entry.name.to_owned(), entry.text()?)))
            .collect()
    }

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

    /// The folder of the file in which this value stands.
    pub fn folder(self) -> &'a Path {
        paths::parent(&self.source().file)
    }

    /// A file or folder that exists, relative to the file that names it.
    pub fn existing_path(self) -> Option<PathBuf> {
        self.existing(self.folder(), self.nonblank()?)
    }

    pub fn existing(self, base: &Path, written: &str) -> Option<PathBuf> {
        paths::existing(base, written).or_else(|| {
            let message = format!(
                "{} names {}, which does not exist",
                quote(self.name),
                quote(written)
            );
            self.reject(
                Code::MissingFile,
                message,
                format!("Create it, or give its path from {}.", base.display()),
            )
        })
    }

    pub fn workspace_path(self) -> Option<WorkspacePath> {
        let written = self.nonblank()?;
        WorkspacePath::new(written).or_else(|| {
            let message = format!("{} leads out of the workspace", quote(written));
            self.reject(
                Code::PathEscapes,
                message,
                "Use a relative path that does not climb out with `..`.",
            )
        })
    }

    /// A path or glob in the workspace, for a check.
    pub fn checked_path(self) -> Option<String> {
        self.workspace_path().map(|path| path.to_string())
    }

    pub fn pattern(self, syntax: Syntax) -> Option<Pattern> {
        self.compiled(self.reader.patterns.compile(self.str()?, syntax), syntax)
    }

    pub fn compiled<T>(self, result: Result<T, String>, syntax: Syntax) -> Option<T> {
        let report = |cause| {
            let written = quote(self.node.as_str().unwrap_or_default());
            let message = format!("{written} is not a {} pattern: {cause}", syntax.language());
            self.error(
                Code::BadPattern,
                message,
                "Put a backslash before each symbol that is meant literally.",
            );
        };
        result.map_err(report).ok()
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

    pub fn get(&self, key: &'static str) -> Option<Field<'a>> {
        self.written(key).filter(|field| !field.node.is_null())
    }

    /// The first of these keys that has a value.
    pub fn any(&self, keys: &[&'static str]) -> Option<Field<'a>> {
        self.allow(keys);
        keys.iter().find_map(|key| self.get(key))
    }

    pub fn require(&self, key: &'static str) -> Option<Field<'a>> {
        self.get(key).or_else(|| self.missing(key))
    }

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

    /// Accepts keys that have no effect.
    pub fn allow(&self, keys: &[&'static str]) {
        self.asked.borrow_mut().extend(keys);
    }

    /// The entries that nobody asked for.
    pub fn others(&self) -> Vec<Field<'a>> {
        let asked = self.asked.borrow();
        let is_read = |entry: &Field| {
            asked.contains(&entry.name)
                || asked.iter().any(|key| {
                    same_key(key, entry.name)
                        && self
                            .field
                            .node
                            .find(key)
                            .is_some_and(|n| std::ptr::eq(n, entry.node))
                })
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
                severity,
                Code::UnknownKey,
                message,
                suggest(entry.name, &known),
            );
        }
    }
}

/// Splits at separators outside parentheses, which keeps `Bash(git add, git commit)` whole.
pub fn split_list(text: &str, is_separator: impl Fn(char) -> bool) -> Vec<String> {
    let mut depth = 0_usize;
    let parts = text.split(|c| {
        depth = (depth + usize::from(c == '(')).saturating_sub(usize::from(c == ')'));
        depth == 0 && is_separator(c)
    });
    parts
        .map(str::trim)
        .filter(|part| !part.is_empty())
        .map(str::to_owned)
        .collect()
}
