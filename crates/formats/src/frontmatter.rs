//! The YAML block at the top of a Markdown file: what is written there, and what Claude Code makes of it.

use std::collections::HashMap;

use skilltrial_core::Source;

use crate::document;
use crate::document::{Node, Parsed, SyntaxError};

/// A Markdown file, split at its frontmatter. Lines count from 1 at the top of the file.
#[derive(Clone, Debug, PartialEq)]
pub struct Frontmatter {
    pub has_bom: bool,
    pub has_crlf: bool,
    pub placement: Placement,
    /// The lines between the two `---`, without their endings. The first is line 2.
    pub lines: Vec<String>,
    /// Why a strict YAML parser refuses those lines. A repeated key counts.
    pub fault: Option<SyntaxFault>,
    /// The top-level keys in order, repeated ones too.
    pub keys: Vec<FrontmatterKey>,
    /// What follows the frontmatter, or the whole text if there is none.
    pub body: String,
    pub body_line: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Placement {
    /// At the top and closed: the only place where agents read it.
    Top,
    Absent,
    /// Opened on the first line and never closed.
    Unclosed,
    /// Opened on this line, after blank lines or a comment.
    Late(u32),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SyntaxFault {
    pub line: u32,
    pub column: u32,
    pub message: String,
}

#[derive(Clone, Debug, PartialEq)]
pub struct FrontmatterKey {
    pub name: String,
    pub line: u32,
    /// What follows the colon, with its continuation lines, trimmed.
    pub written: String,
    /// What a lenient reader gets, which quotes values that need it. `None` if even that fails.
    pub value: Option<serde_json::Value>,
}

impl Frontmatter {
    pub fn parse(text: &str) -> Self {
        Self::with_tree(text, &Source::file("")).0
    }

    /// The last key of this name, which is the one that counts.
    pub fn key(&self, name: &str) -> Option<&FrontmatterKey> {
        self.keys.iter().rfind(|key| key.name == name)
    }

    /// Like [`Frontmatter::parse`], but also gives what a lenient reader gets, as a map that may
    /// be empty.
    pub(crate) fn with_tree(text: &str, file: &Source) -> (Self, Node) {
        let plain = text.trim_start_matches('\u{feff}');
        let all: Vec<&str> = plain.lines().collect();
        let (placement, block) = locate(&all);
        let skipped = if placement == Placement::Top {
            block.len() + 2
        } else {
            0
        };
        let start = file.at_line(2);
        let parse = |text: String| document::parse_yaml(&(text + "\n"), &start);
        let strict = parse(block.join("\n"));
        let fault = fault(&strict);
        let mut keys = scan_keys(block);
        let lenient = strict.or_else(|_| parse(repaired(block, &keys)));
        let tree = lenient
            .ok()
            .map(|parsed| parsed.root)
            .filter(|root| root.as_map().is_some());
        let tree = tree.unwrap_or_else(|| Node::map(Vec::new(), start.clone()));
        if keys.is_empty() {
            // The block is indented as a whole, or is one flow map.
            keys.extend(tree.entries().iter().map(|(name, node)| FrontmatterKey {
                name: name.to_string(),
                line: node.source.line.unwrap_or(2),
                written: node.to_json().to_string(),
                value: None,
            }));
        }
        let values: HashMap<_, _> = tree.entries().iter().map(|(k, v)| (&**k, v)).collect();
        for key in &mut keys {
            key.value = values.get(key.name.as_str()).map(|node| node.to_json());
        }
        let frontmatter = Self {
            has_bom: plain.len() < text.len(),
            has_crlf: text.contains("\r\n"),
            placement,
            lines: block.iter().map(|line| (*line).to_owned()).collect(),
            fault,
            keys,
            body: plain.split_inclusive('\n').skip(skipped).collect(),
            body_line: skipped as u32 + 1,
        };
        (frontmatter, tree)
    }
}

/// Where the frontmatter is, and its lines if it is at the top.
fn locate<'a>(lines: &'a [&'a str]) -> (Placement, &'a [&'a str]) {
    let is_fence = |line: &&str| line.trim_end() == "---";
    let Some(open) = lines.iter().position(is_fence) else {
        return (Placement::Absent, &[]);
    };
    let after = lines.get(open + 1..).unwrap_or_default();
    let block = after
        .iter()
        .position(is_fence)
        .and_then(|length| after.get(..length));
    let names_a_skill = |line: &&str| line.starts_with("name:") || line.starts_with("description:");
    match (open, block) {
        (0, Some(block)) => (Placement::Top, block),
        (0, None) => (Placement::Unclosed, &[]),
        (_, Some(block)) if open < 20 && block.iter().any(names_a_skill) => {
            (Placement::Late(open as u32 + 1), &[])
        }
        _ => (Placement::Absent, &[]),
    }
}

fn fault(strict: &Result<Parsed, SyntaxError>) -> Option<SyntaxFault> {
    let at = |node: &Node, message| SyntaxFault {
        line: node.source.line.unwrap_or(2),
        column: 1,
        message,
    };
    match strict {
        Err(error) => Some(SyntaxFault {
            line: error.line,
            column: error.column,
            message: error.message.clone(),
        }),
        Ok(Parsed { root, .. }) if root.as_map().is_none() && !root.is_null() => {
            Some(at(root, "it is not a map of keys and values".to_owned()))
        }
        Ok(parsed) => parsed
            .repeated
            .first()
            .map(|(key, node)| at(node, format!("`{key}` is written twice"))),
    }
}

/// Finds the top-level keys line by line, which works even where the YAML does not parse.
fn scan_keys(block: &[&str]) -> Vec<FrontmatterKey> {
    let mut keys: Vec<FrontmatterKey> = Vec::new();
    for (line, text) in (2..).zip(block) {
        if let Some((name, value)) = split_key(text) {
            keys.push(FrontmatterKey {
                name: name.to_owned(),
                line,
                written: value.to_owned(),
                value: None,
            });
        } else if let Some(key) = keys.last_mut()
            && !text.starts_with('#')
        {
            key.written.extend(["\n", text]);
        }
    }
    for key in &mut keys {
        key.written = key.written.trim().to_owned();
    }
    keys
}

/// The key and the rest of a line that starts a top-level entry.
fn split_key(line: &str) -> Option<(&str, &str)> {
    let (name, value) = line.split_once(':')?;
    let name = name.trim_end().trim_matches(['"', '\'']);
    let is_name_part = |c: char| c.is_alphanumeric() || matches!(c, '_' | '-' | '.');
    let is_name = !name.is_empty() && name.chars().all(is_name_part);
    if is_name && value.chars().next().is_none_or(char::is_whitespace) {
        Some((name, value))
    } else {
        None
    }
}

/// Claude Code's repairs: spaces for tabs, and quotes around each one-line value that does not parse.
fn repaired(block: &[&str], keys: &[FrontmatterKey]) -> String {
    let untabbed = |line: &&str| {
        let text = line.trim_start_matches('\t');
        "  ".repeat(line.len() - text.len()) + text
    };
    let mut lines: Vec<String> = block.iter().map(untabbed).collect();
    for key in keys {
        let Some(line) = lines.get_mut(key.line as usize - 2) else {
            continue;
        };
        let is_whole = line.trim_end().ends_with(&key.written) && !key.written.is_empty();
        // An unclosed quote is beyond Claude Code too.
        let is_quoted = key.written.starts_with(['"', '\'']);
        if is_whole && !is_quoted && document::parse_yaml(line, &Source::file("")).is_err() {
            *line = format!(
                "{}: {}",
                key.name,
                serde_json::Value::from(key.written.as_str())
            );
        }
    }
    lines.join("\n")
}
