//! The `${row.field}` placeholders, and how a row fills them in.

use std::borrow::Cow;
use std::collections::BTreeMap;

use skilltrial_core::{Code, Input, Problem, Severity, Source, Workspace, WorkspacePath};

use crate::document::{Node, ScalarKind, Value};
use crate::problems::{Problems, quote};

pub const OPENING: &str = "${row.";

pub struct DatasetRow {
    pub id: String,
    pub stratum: String,
    pub fields: Node,
}

impl DatasetRow {
    /// Fills in a text. A placeholder for a field that the row lacks stays as written.
    fn fill(&self, template: &str) -> String {
        let mut filled = String::new();
        let mut rest = template;
        while let Some((before, name, after)) = next_placeholder(rest) {
            filled.push_str(before);
            match self.fields.find(name) {
                Some(value) => filled.push_str(&python_text(value)),
                None => filled.extend([OPENING, name, "}"]),
            }
            rest = after;
        }
        filled + rest
    }

    pub fn prompt(&self, template: &str, problems: &Problems) -> String {
        let prompt = self.fill(template);
        if prompt.trim().is_empty() && !template.is_empty() {
            let problem = Problem::error(
                Code::BadValue,
                format!("the row {} gives an empty prompt", quote(&self.id)),
            );
            problems.add(
                problem
                    .at(&self.fields.source)
                    .remedy("Fill it in, or remove the row."),
            );
        }
        prompt
    }

    /// Fills in a tree, or gives `None` if there is nothing to fill. A filled value takes the row's
    /// line, since that is where a fault in it must be mended.
    pub fn fill_node(&self, node: &Node) -> Option<Node> {
        let value = match &node.value {
            Value::Scalar(_, text) if next_placeholder(text).is_some() => {
                return Some(Node::text(&self.fill(text), self.fields.source.clone()));
            }
            Value::List(items) if holds_placeholder(node) => Value::List(
                items
                    .iter()
                    .map(|item| self.fill_node(item).unwrap_or_else(|| item.clone()))
                    .collect(),
            ),
            Value::Map(entries) if holds_placeholder(node) => {
                let mut entries = entries.to_vec();
                for (key, value) in &mut entries {
                    // All rows must have the same kinds of check.
                    if &**key != "type"
                        && let Some(filled) = self.fill_node(value)
                    {
                        *value = filled;
                    }
                }
                Value::Map(entries.into())
            }
            _ => return None,
        };
        Some(Node {
            value,
            source: node.source.clone(),
        })
    }

    pub fn fill_workspace(&self, template: &Workspace, problems: &Problems) -> Workspace {
        let mut workspace = template.clone();
        for input in &mut workspace.inputs {
            let Input::Inline { to, content, .. } = input else {
                continue;
            };
            *content = self.fill(content);
            let path = self.fill(to.as_str());
            match WorkspacePath::new(&path).filter(|path| !path.as_str().is_empty()) {
                Some(path) => *to = path,
                None => problems.add(
                    Problem::error(
                        Code::PathEscapes,
                        format!("{} is no file in the workspace", quote(&path)),
                    )
                    .at(&self.fields.source)
                    .remedy("Use a relative path that does not climb out with `..`."),
                ),
            }
        }
        workspace
    }
}

/// How the placeholders use each field of a row.
pub type FieldUses<'a> = BTreeMap<&'a str, FieldUse<'a>>;

pub struct FieldUse<'a> {
    pub first: &'a Source,
    pub times: usize,
}

pub fn uses<'a>(nodes: impl Iterator<Item = &'a Node>) -> FieldUses<'a> {
    let mut uses = FieldUses::new();
    let mut count = |mut text: &'a str, source: &'a Source| {
        while let Some((_, name, rest)) = next_placeholder(text) {
            let unused = FieldUse {
                first: source,
                times: 0,
            };
            uses.entry(name).or_insert(unused).times += 1;
            text = rest;
        }
    };
    for node in nodes {
        node.each_scalar(&mut count);
    }
    uses
}

/// The text before the first placeholder, its field, and the text after it.
fn next_placeholder(text: &str) -> Option<(&str, &str, &str)> {
    text.match_indices('$').find_map(|(at, _)| {
        let inside = text.get(at..)?.strip_prefix(OPENING)?;
        let (name, rest) =
            inside.split_at(inside.find(|c: char| !c.is_alphanumeric() && c != '_')?);
        if name.is_empty() {
            return None;
        }
        Some((text.get(..at)?, name, rest.strip_prefix('}')?))
    })
}

fn holds_placeholder(node: &Node) -> bool {
    let mut found = false;
    node.each_scalar(&mut |text, _| found = found || next_placeholder(text).is_some());
    found
}

/// The value as Python prints it, since commands in existing tasks compare with `True` and `False`.
pub fn python_text(value: &Node) -> Cow<'_, str> {
    match &value.value {
        Value::Null => "".into(),
        Value::Scalar(ScalarKind::Bool(value), _) => if *value { "True" } else { "False" }.into(),
        Value::Scalar(_, text) => (**text).into(),
        Value::List(_) | Value::Map(_) => value.to_json().to_string().into(),
    }
}

/// Reports a placeholder in a task that has no dataset. Between backticks it is only a warning,
/// since it may be code that the task is about.
pub fn report_unfilled(text: &str, source: &Source, problems: &Problems) {
    if let Some((before, name, after)) = next_placeholder(text) {
        let is_in_code = before.contains('`') && after.contains('`');
        let severity = if is_in_code {
            Severity::Warning
        } else {
            Severity::Error
        };
        let message = format!("`{OPENING}{name}}}` is used, but the task has no `dataset`");
        problems.add(
            Problem::new(severity, Code::MissingDataset, message)
                .at(source)
                .remedy("Add `dataset` with `paths` or `rows`."),
        );
    }
}
