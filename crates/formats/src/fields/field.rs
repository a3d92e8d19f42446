//! One value of a document, read as the type that its key calls for.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use skilltrial_core::{Code, MAX_REPEATS, Pattern, Problem, Severity, Source, WorkspacePath};

use crate::document::{self, Node, Value, same_key, split_list, truth};
use crate::paths;
use crate::patterns::Syntax;
use crate::problems::{quote, suggest};
use crate::reader::Reader;

/// A value, with the name that messages call it by.
#[derive(Clone, Copy)]
pub struct Field<'a> {
    pub name: &'a str,
    pub node: &'a Node,
    pub reader: &'a Reader<'a>,
}

impl<'a> Reader<'a> {
    /// Starts reading a value, which messages call `name`.
    pub fn field(&'a self, name: &'a str, node: &'a Node) -> Field<'a> {
        Field {
            name,
            node,
            reader: self,
        }
    }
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

    /// Reports an error here and returns `None`, which the caller can return in its turn.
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

    /// Refuses a setting that would change results and that cannot be honoured.
    pub fn unsupported(self, remedy: &str) {
        let message = format!("{} is not supported", quote(self.name));
        self.error(Code::Unsupported, message, remedy);
    }

    /// Rejects the value, with the remedy "Make it `what`."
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

    /// Like [`Field::str`], but null reads as the empty text.
    pub fn str_or_empty(self) -> Option<&'a str> {
        if self.node.is_null() {
            Some("")
        } else {
            self.str()
        }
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

    /// A number from 0 to 1.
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
        let items = self.node.one_or_many();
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

    /// The folder of the file in which this value stands.
    pub fn folder(self) -> &'a Path {
        paths::parent(&self.source().file)
    }

    /// A file or folder that exists, relative to the file that names it.
    pub fn existing_path(self) -> Option<PathBuf> {
        self.existing(self.folder(), self.nonblank()?)
    }

    /// The value itself, or the content of the YAML or JSON file that it names.
    pub fn inline_or_file(self) -> Option<Node> {
        if self.node.as_str().is_none() {
            return Some(self.node.clone());
        }
        document::load(&self.existing_path()?, &self.reader.problems)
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

    /// The result of compiling this value as a pattern, or `None` after reporting why that failed.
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
