//! Rewrites faulty YAML so that it says what its author meant.

use serde_json::Value;
use skilltrial_core::text::one_line;
use skilltrial_formats::Frontmatter;
use skilltrial_formats::frontmatter::{FrontmatterKey, SyntaxFault};

const TEXT_FIELDS: [&str; 5] = [
    "name",
    "description",
    "when_to_use",
    "compatibility",
    "license",
];
/// The most keys that are examined. Each is parsed again, and nobody reads more corrections.
const MAX_KEYS: usize = 100;

pub fn is_valid(lines: &[String]) -> bool {
    Frontmatter::parse(&format!("---\n{}\n---\n", lines.join("\n")))
        .fault
        .is_none()
}

/// The fields that are not valid YAML even by themselves.
pub fn faulty_keys(front: &Frontmatter) -> Vec<&FrontmatterKey> {
    let ends = front
        .keys
        .iter()
        .skip(1)
        .map(|next| index(next.line))
        .chain([front.lines.len()]);
    let fields = front.keys.iter().zip(ends).take(MAX_KEYS);
    let is_faulty = |key: &FrontmatterKey, end| {
        front
            .lines
            .get(index(key.line)..end)
            .is_some_and(|lines| !is_valid(lines))
    };
    fields
        .filter(|(key, end)| is_faulty(key, *end))
        .map(|(key, _)| key)
        .collect()
}

/// Where a line of the file is in `Frontmatter::lines`.
fn index(line: u32) -> usize {
    (line as usize).saturating_sub(2)
}

/// The line to change, and how.
pub fn remedy(
    front: &Frontmatter,
    fault: &SyntaxFault,
    faulty: &[&FrontmatterKey],
) -> (u32, String) {
    let Some(first) = faulty.first() else {
        return (
            fault.line,
            "Write each field once, as `key: value`, at the start of its line.".to_owned(),
        );
    };
    let is_one_line = |key: &FrontmatterKey| {
        front
            .lines
            .get(index(key.line))
            .is_some_and(|line| line.contains(&key.written))
    };
    let is_text =
        |key: &&&FrontmatterKey| TEXT_FIELDS.contains(&key.name.as_str()) || is_one_line(key);
    if is_text(&first) {
        let lines: Vec<String> = faulty
            .iter()
            .filter(is_text)
            .map(|key| corrected(key))
            .collect();
        // The parser's own line may be far below, as after an open quote.
        return (first.line, format!("Write:\n{}", lines.join("\n")));
    }
    let remedy = match front
        .lines
        .get(index(fault.line))
        .and_then(|line| corrected_nested(line))
    {
        Some(line) => format!("Write:\n{line}"),
        None => format!(
            "Check the indentation and the brackets under `{}`.",
            first.name
        ),
    };
    (fault.line, remedy)
}

/// The field as one quoted line.
pub fn corrected(key: &FrontmatterKey) -> String {
    let written = match key.written.split_once('\n') {
        Some((header, rest)) if header.starts_with(['|', '>']) && header.trim_end().len() <= 3 => {
            one_line(rest)
        }
        _ => one_line(&key.written),
    };
    // An `argument-hint` such as `[file] [format]` only looks like a list.
    let is_text = TEXT_FIELDS.contains(&key.name.as_str()) || key.name == "argument-hint";
    if !is_text && let Some(list) = quoted_list(&written) {
        return format!("{}: {list}", key.name);
    }
    let mut text = written.as_str();
    if let Some(mark @ ('"' | '\'')) = text.chars().next() {
        let inner = &text[1..];
        if let Some(closed) = inner.strip_suffix(mark) {
            text = closed;
        } else if has_open_quote(key) {
            text = inner;
        }
    }
    format!("{}: {}", key.name, quoted(text))
}

pub fn has_open_quote(key: &FrontmatterKey) -> bool {
    ['"', '\'']
        .into_iter()
        .any(|mark| key.written.starts_with(mark) && key.written.matches(mark).count() == 1)
}

/// Corrects a line inside a map, if quotes are all that it lacks.
fn corrected_nested(line: &str) -> Option<String> {
    let field = line.trim_start();
    // After a comma, the line is part of something larger.
    if field.ends_with(',') || is_valid(&[field.to_owned()]) {
        return None;
    }
    let (name, value) = field.split_once(": ")?;
    let mut attempts = vec![format!("{}: {value}", quoted(name))];
    attempts.extend(quoted_list(value).map(|list| format!("{name}: {list}")));
    attempts.push(format!("{name}: {}", quoted(value)));

    let mended = attempts
        .into_iter()
        .find(|attempt| is_valid(std::slice::from_ref(attempt)))?;
    let indent = &line[..line.len() - field.len()];
    Some(format!("{indent}{mended}"))
}

/// A list in brackets, with each of its items quoted.
fn quoted_list(value: &str) -> Option<String> {
    let list = value.trim().strip_prefix('[')?.strip_suffix(']')?;
    let items = list
        .split(',')
        .map(|item| quoted(item.trim().trim_matches(['"', '\''])));
    Some(format!("[{}]", Vec::from_iter(items).join(", ")))
}

/// Quotes the text as JSON does, which is valid YAML too.
fn quoted(text: &str) -> String {
    Value::from(text).to_string()
}
