//! Gives a skill another description, and leaves every other byte of its file alone.

use std::ops::Range;

use serde_json::Value;
use skilltrial_core::text::one_line;

use crate::frontmatter::{Frontmatter, Placement};

const KEY: &str = "description";
const WRAP_AT: usize = 100;

/// The text of a `SKILL.md` with this description, in the old one's style where that can hold it. A literal
/// block keeps the description's lines. Elsewhere, runs of white space become one space. The error says why it cannot be done.
pub fn with_description(text: &str, description: &str) -> Result<String, String> {
    let front = Frontmatter::parse(text);
    let old_span = value_span(text, &front);
    let old_value = old_span.clone().and_then(|span| text.get(span));
    let description = if old_value.is_some_and(|value| value.trim_start().starts_with('|')) {
        description.trim().to_owned()
    } else {
        one_line(description)
    };
    if front.placement != Placement::Top {
        return Err("the file has no frontmatter on its first line".into());
    }
    if description.is_empty() {
        return Err("the description is empty".into());
    }
    let newline = if front.has_crlf { "\r\n" } else { "\n" };
    let (span, lead, tail) = match old_span {
        Some(span) => (span, String::new(), ""),
        None => {
            let fence = line_start(text, front.lines.len() + 1);
            (fence..fence, format!("{KEY}:"), newline)
        }
    };
    let part = |range: Range<usize>| text.get(range).unwrap_or_default();
    let before = part(0..span.start);
    let after = part(span.end..text.len());
    spellings(part(span), &description, newline)
        .into_iter()
        .map(|value| format!("{before}{lead} {value}{tail}{after}"))
        .find(|edited| changes_only_the_description(&front, edited, &description))
        .ok_or_else(|| {
            "its frontmatter cannot be edited safely; `skilltrial lint` shows what to mend".into()
        })
}

/// The offset of a line, counted from 0.
fn line_start(text: &str, line: usize) -> usize {
    text.split_inclusive('\n').take(line).map(str::len).sum()
}

/// The bytes of the description, from just after the colon to the value's last character.
fn value_span(text: &str, front: &Frontmatter) -> Option<Range<usize>> {
    let key = front.key(KEY)?;
    let next = front
        .keys
        .iter()
        .map(|other| other.line as usize)
        .find(|line| *line > key.line as usize);
    let first = line_start(text, (key.line as usize).checked_sub(1)?);
    let entry = text.get(first..line_start(text, next.unwrap_or(front.lines.len() + 2) - 1))?;
    let colon = entry.find(':')? + 1;
    let whole = entry.get(colon..)?;
    // A comment after the value is no part of it: the value is the shortest start that still reads the same.
    let reads_the_same = |value: &&str| {
        let alone = Frontmatter::parse(&format!("---\n{KEY}:{}\n---\n", value.trim_end()));
        key.value.is_some() && alone.key(KEY).is_some_and(|it| it.value == key.value)
    };
    let mut starts = whole
        .match_indices('#')
        .filter_map(|(at, _)| whole.get(..at));
    let value = starts.find(|start| start.ends_with(char::is_whitespace) && reads_the_same(start));
    Some(first + colon..first + colon + value.unwrap_or(whole).trim_end().len())
}

/// Ways to write the value, the closest to the old way first.
fn spellings(old: &str, description: &str, newline: &str) -> Vec<String> {
    let quoted = Value::from(description).to_string();
    let header = old.split_whitespace().next().unwrap_or_default();
    let like_old = match header.chars().next() {
        Some(style @ ('>' | '|')) => {
            let line = old
                .lines()
                .skip(1)
                .find(|line| !line.trim().is_empty())
                .unwrap_or("  .");
            let indent = format!(
                "{newline}{}",
                " ".repeat(line.len() - line.trim_start().len())
            );
            let lines = if style == '>' {
                wrap(description, WRAP_AT)
            } else {
                description.lines().map(str::to_owned).collect()
            };
            format!("{header}{indent}{}", lines.join(&indent))
        }
        Some('\'') => format!("'{}'", description.replace('\'', "''")),
        Some('"') => quoted.clone(),
        _ => description.to_owned(),
    };
    vec![like_old, quoted]
}

fn wrap(text: &str, width: usize) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split(' ') {
        match lines
            .last_mut()
            .filter(|line| line.len() + word.len() < width)
        {
            Some(line) => line.extend([" ", word]),
            None => lines.push(word.to_owned()),
        }
    }
    lines
}

fn changes_only_the_description(old: &Frontmatter, edited: &str, description: &str) -> bool {
    let new = Frontmatter::parse(edited);
    let others = |front: &Frontmatter| {
        Vec::from_iter(
            front
                .keys
                .iter()
                .filter(|it| it.name != KEY)
                .map(|it| (it.name.clone(), it.written.clone())),
        )
    };
    let Some(key) = new.key(KEY) else {
        return false;
    };
    // Claude Code repairs some values that other agents refuse, so the new one must be sound alone.
    let is_strict = Frontmatter::parse(&format!("---\n{KEY}: {}\n---\n", key.written))
        .fault
        .is_none();
    key.value.as_ref().and_then(Value::as_str).map(str::trim) == Some(description)
        && is_strict
        && others(&new) == others(old)
        && new.body == old.body
}
