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
/// Each is parsed again, and nobody reads more corrections than this.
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
    let unquoted = ['"', '\''].into_iter().find_map(|mark| {
        let inner = written.strip_prefix(mark)?;
        inner
            .strip_suffix(mark)
            .or(has_open_quote(key).then_some(inner))
    });
    format!("{}: {}", key.name, quoted(unquoted.unwrap_or(&written)))
}

pub fn has_open_quote(key: &FrontmatterKey) -> bool {
    ['"', '\'']
        .into_iter()
        .any(|mark| key.written.starts_with(mark) && key.written.matches(mark).count() == 1)
}

/// A line inside a map, if quotes are what it lacks.
fn corrected_nested(line: &str) -> Option<String> {
    // After a comma, the line is part of something larger.
    let field = Some(line.trim_start()).filter(|field| !field.ends_with(','))?;
    let (name, value) = field
        .split_once(": ")
        .filter(|_| !is_valid(&[field.to_owned()]))?;
    let list = value
        .trim()
        .strip_prefix('[')
        .and_then(|items| items.strip_suffix(']'));
    let items = list.map(|items| {
        items
            .split(',')
            .map(|item| quoted(item.trim().trim_matches(['"', '\''])))
    });
    let attempts = [
        Some(format!("{}: {value}", quoted(name))),
        items.map(|items| format!("{name}: [{}]", items.collect::<Vec<_>>().join(", "))),
        Some(format!("{name}: {}", quoted(value))),
    ];
    let mended = attempts
        .into_iter()
        .flatten()
        .find(|attempt| is_valid(std::slice::from_ref(attempt)))?;
    Some(format!("{}{mended}", &line[..line.len() - field.len()]))
}

/// A JSON string is a YAML string too.
fn quoted(text: &str) -> String {
    Value::from(text).to_string()
}
