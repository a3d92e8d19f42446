//! One tree for YAML, JSON and tables, in which every value knows where it was written.

mod json;
mod pyyaml;
mod yaml;

use std::collections::HashMap;
use std::path::Path;
use std::rc::Rc;

use skilltrial_core::{Code, Problem, Source};

use crate::problems::{Problems, quote};
use crate::{encoding, limits};

pub use json::parse as parse_json;
pub use yaml::parse as parse_yaml;

/// Cheap to clone: children are shared.
#[derive(Clone, Debug)]
pub struct Node {
    pub value: Value,
    pub source: Source,
}

#[derive(Clone, Debug)]
pub enum Value {
    Null,
    /// Keeps its spelling, so that a bare `no` or `1.10` can still serve as text.
    Scalar(Kind, Rc<str>),
    List(Rc<[Node]>),
    /// Keys are unique. A value's line is that of its key.
    Map(Rc<[Entry]>),
}

pub type Entry = (Rc<str>, Node);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Text,
    Number,
    Bool(bool),
}

/// Why a text does not parse.
#[derive(Clone, Debug)]
pub struct SyntaxError {
    pub line: u32,
    pub column: u32,
    pub message: String,
    pub over_limit: bool,
}

/// A tree, with the keys that were written twice in one map.
pub struct Parsed {
    pub root: Node,
    pub repeated: Vec<Entry>,
    pub values: usize,
}

impl Node {
    pub fn text(text: &str, source: Source) -> Self {
        Self {
            value: Value::Scalar(Kind::Text, text.into()),
            source,
        }
    }

    pub fn list(items: Vec<Node>, source: Source) -> Self {
        Self {
            value: Value::List(items.into()),
            source,
        }
    }

    pub fn map(entries: Vec<Entry>, source: Source) -> Self {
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

    pub fn as_list(&self) -> Option<&[Node]> {
        match &self.value {
            Value::List(items) => Some(items),
            _ => None,
        }
    }

    pub fn as_map(&self) -> Option<&[Entry]> {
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
        self.as_str().is_none_or(|text| text.trim().is_empty())
            && self.items().is_empty()
            && self.entries().is_empty()
    }

    pub fn items(&self) -> &[Node] {
        self.as_list().unwrap_or_default()
    }

    pub fn entries(&self) -> &[Entry] {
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
                .map(|e| &e.1)
        })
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
            Value::Scalar(Kind::Bool(value), _) => (*value).into(),
            Value::Scalar(Kind::Text, text) => (**text).into(),
            Value::Scalar(Kind::Number, text) => {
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

    /// Maps merge by key; anything else in `upper` replaces what is here.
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

/// Whether two keys differ only in letter case and word separators: `Expected Skill`, `expectedSkill`.
pub fn same_key(one: &str, other: &str) -> bool {
    fn letters(key: &str) -> impl Iterator<Item = char> {
        key.chars()
            .filter(|c| !matches!(c, '_' | '-') && !c.is_whitespace())
            .flat_map(char::to_lowercase)
    }
    // Nearly every call compares two keys that differ in their first letter.
    let first = |key: &str| {
        key.bytes()
            .next()
            .filter(u8::is_ascii_alphanumeric)
            .map(|it| it.to_ascii_lowercase())
    };
    first(one)
        .zip(first(other))
        .is_none_or(|(one, other)| one == other)
        && letters(one).eq(letters(other))
}

/// Yes or no, as people and spreadsheets write them.
pub fn truth(text: &str) -> Option<bool> {
    let is_one_of = |words: &[&str]| {
        words
            .iter()
            .any(|word| word.eq_ignore_ascii_case(text.trim()))
    };
    if is_one_of(&["true", "yes", "y", "on", "1", "1.0"]) {
        Some(true)
    } else {
        is_one_of(&["false", "no", "n", "off", "0", "0.0"]).then_some(false)
    }
}

/// Reads a YAML or JSON file.
pub fn load(path: &Path, problems: &Problems) -> Option<Node> {
    parse(
        &encoding::read_text(path, limits::FILE_BYTES, problems)?,
        path,
        problems,
    )
}

pub fn parse(text: &str, path: &Path, problems: &Problems) -> Option<Node> {
    let start = Source::file(path).at_line(1);
    if path
        .extension()
        .is_some_and(|extension| extension.eq_ignore_ascii_case("json"))
    {
        return accept(parse_json(text, &start), "JSON", &start, problems);
    }
    // YAML parsers refuse some JSON, such as tab indentation and surrogate pairs.
    let as_json = text
        .trim_start()
        .starts_with(['{', '['])
        .then(|| parse_json(text, &start).ok())
        .flatten();
    accept(
        as_json.map_or_else(|| pyyaml::parse(text, &start), Ok),
        "YAML",
        &start,
        problems,
    )
}

/// The tree, after reporting what was wrong with its text.
pub fn accept(
    parsed: Result<Parsed, SyntaxError>,
    language: &str,
    file: &Source,
    problems: &Problems,
) -> Option<Node> {
    let parsed = problems
        .ok(parsed.map_err(|error| error.problem(language).at(&file.at_line(error.line))))?;
    for (key, node) in &parsed.repeated {
        let message = format!(
            "{} is written twice, and only this last one counts",
            quote(key)
        );
        problems.add(
            Problem::warning(Code::DuplicateKey, message)
                .at(&node.source)
                .remedy("Merge the two."),
        );
    }
    Some(parsed.root)
}

impl SyntaxError {
    fn problem(&self, language: &str) -> Problem {
        if self.over_limit {
            return Problem::error(Code::TooLarge, &self.message)
                .remedy("Simplify the file, or split it.");
        }
        let remedy = if language == "YAML" {
            "Indent with spaces, and quote values that hold `: ` or start with a symbol."
        } else {
            "Look for a missing or extra comma, quote or bracket here or just above."
        };
        let message = format!(
            "not valid {language} at column {}: {}",
            self.column, self.message
        );
        Problem::error(Code::BadSyntax, message).remedy(remedy)
    }
}

/// Adds a cause that pasting from a chat or a document brings, and that is hard to see.
fn explained(message: &str, text: &str, line_index: usize) -> String {
    let mut near = text
        .lines()
        .take(line_index + 1)
        .skip(line_index.saturating_sub(1));
    let cause = near.find_map(|line| match line.trim_start() {
        fence if fence.starts_with("```") => Some("remove the Markdown code fence"),
        _ if line.contains(":\u{a0}") || line.starts_with('\u{a0}') => {
            Some("a no-break space stands for a space")
        }
        quoted if quoted.starts_with('“') || quoted.contains(": “") => {
            Some("curly quotes stand for straight ones")
        }
        _ => None,
    });
    cause.map_or_else(
        || message.to_owned(),
        |cause| format!("{message} ({cause})"),
    )
}

/// Keeps the last value of each key, in the place of the first.
fn unique(entries: Vec<Entry>, repeated: &mut Vec<Entry>) -> Vec<Entry> {
    let mut earlier = entries.iter().enumerate();
    if entries.len() <= 16
        && earlier.all(|(at, (key, _))| entries.iter().take(at).all(|e| e.0 != *key))
    {
        return entries;
    }
    let mut places = HashMap::new();
    let mut kept: Vec<Entry> = Vec::new();
    for entry in entries {
        let at = *places.entry(Rc::clone(&entry.0)).or_insert(kept.len());
        match kept.get_mut(at) {
            Some(first) => {
                repeated.push(entry.clone());
                *first = entry;
            }
            None => kept.push(entry),
        }
    }
    kept
}

fn too_deep() -> String {
    format!("values are nested more than {} deep", limits::NESTING)
}

fn too_many(limit: usize) -> String {
    format!("the file holds more than {limit} values")
}
