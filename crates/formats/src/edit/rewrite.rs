//! Writes a JSON value over an older text of it. What is unchanged keeps its bytes, and what is new is
//! laid out like its neighbours.

use serde_json::Value;

/// The text of `new`, laid out like `old`, which must be valid JSON.
pub fn rewrite(old: &str, new: &Value) -> String {
    let Padded { lead, text, trail } = Padded::of(old);
    let step = old
        .lines()
        .map(indentation)
        .find(|indent| !indent.is_empty())
        .unwrap_or("  ");
    let layout = JsonLayout {
        indent: Some(""),
        step,
    };
    format!("{lead}{}{trail}", rewrite_value(text, new, layout))
}

/// Like [`rewrite`], for a list that is written as one item a line.
pub fn rewrite_lines(old: &str, new: &[Value]) -> String {
    let lines: Vec<_> = old
        .lines()
        .filter(|line| !line.trim().is_empty())
        .map(Padded::of)
        .collect();
    let written = rewrite_items(&lines, new, "");
    written.into_iter().map(|item| item.text + "\n").collect()
}

#[derive(Clone, Copy)]
struct JsonLayout<'a> {
    /// The indentation of the line that the value starts on. `None` keeps the value on one line.
    indent: Option<&'a str>,
    /// One level of indentation.
    step: &'a str,
}

/// A value or a map's entry, with the white space around it.
#[derive(Clone, Copy)]
struct Padded<'a> {
    lead: &'a str,
    text: &'a str,
    trail: &'a str,
}

impl<'a> Padded<'a> {
    fn of(piece: &'a str) -> Self {
        let (lead, rest) = piece.split_at(piece.len() - piece.trim_start().len());
        let (text, trail) = rest.split_at(rest.trim_end().len());
        Self { lead, text, trail }
    }

    fn layout(self, step: &'a str) -> JsonLayout<'a> {
        JsonLayout {
            indent: self.lead.rsplit_once('\n').map(|(_, indent)| indent),
            step,
        }
    }
}

fn indentation(line: &str) -> &str {
    Padded::of(line).lead
}

fn parse(text: &str) -> Option<Value> {
    serde_json::from_str(text).ok()
}

fn rewrite_value(old: &str, new: &Value, layout: JsonLayout) -> String {
    if parse(old).as_ref() == Some(new) {
        return old.to_owned();
    }
    let inside = old.get(1..old.len().saturating_sub(1)).unwrap_or_default();
    let members: Vec<_> = split(inside, b',')
        .map(Padded::of)
        .filter(|it| !it.text.is_empty())
        .collect();
    let (Some(first), Some(last)) = (members.first(), members.last()) else {
        return format_new(new, layout);
    };
    let (open, written, close) = match new {
        Value::Array(new) if old.starts_with('[') && !new.is_empty() => {
            ('[', rewrite_items(&members, new, layout.step), ']')
        }
        Value::Object(new) if old.starts_with('{') && !new.is_empty() => {
            ('{', rewrite_entries(&members, new, layout.step), '}')
        }
        _ => return format_new(new, layout),
    };
    let usual = if members.len() > 1 || last.lead.contains('\n') {
        last.lead
    } else {
        " "
    };
    let mut text = format!("{open}{}", first.lead);
    for (position, member) in written.into_iter().enumerate() {
        if position > 0 {
            // The space before the old first member follows a bracket, not a comma.
            let own = member
                .old_position
                .filter(|old| *old > 0)
                .and_then(|old| members.get(old));
            text.push(',');
            text.push_str(own.map_or(usual, |old| old.lead));
        }
        text += &member.text;
    }
    format!("{text}{}{close}", last.trail)
}

/// The new text of a list's item or of a map's entry.
struct WrittenMember {
    text: String,
    /// Where the same item, or the same key, stood before.
    old_position: Option<usize>,
}

fn rewrite_items(old: &[Padded], new: &[Value], step: &str) -> Vec<WrittenMember> {
    let old_values: Vec<_> = old.iter().map(|member| parse(member.text)).collect();
    let mut written = Vec::new();
    let mut next = 0;
    for item in new {
        let mut search_order = (next..old.len()).chain(0..next);
        let old_position = search_order.find(|at| old_values[*at].as_ref() == Some(item));
        // A changed item is laid out like the old one in its place.
        let position = old_position.unwrap_or(next);
        next = (position + 1).min(old.len());
        let text = match old.get(position).or(old.last()) {
            Some(model) => rewrite_value(model.text, item, model.layout(step)),
            None => format_new(item, JsonLayout { indent: None, step }),
        };
        written.push(WrittenMember { text, old_position });
    }
    written
}

fn rewrite_entries(
    old: &[Padded],
    new: &serde_json::Map<String, Value>,
    step: &str,
) -> Vec<WrittenMember> {
    let old_entries: Vec<_> = old.iter().map(|entry| key_and_value(entry.text)).collect();
    let mut written = Vec::new();
    for (name, value) in new {
        let name = Value::from(name.as_str());
        let old_position = old_entries
            .iter()
            .rposition(|(key, _)| parse(key).as_ref() == Some(&name));
        // A new entry is laid out like the last old one.
        let position = old_position.unwrap_or(old.len().saturating_sub(1));
        let (Some(model), Some((key, old_value))) = (old.get(position), old_entries.get(position))
        else {
            continue;
        };
        let layout = model.layout(step);
        let space = old_value.lead;
        let text = if old_position.is_some() {
            let value = rewrite_value(old_value.text, value, layout);
            format!("{key}:{space}{value}")
        } else {
            format!("{name}:{space}{}", format_new(value, layout))
        };
        written.push(WrittenMember { text, old_position });
    }
    written
}

fn key_and_value(entry: &str) -> (&str, Padded<'_>) {
    let mut parts = split(entry, b':');
    let key = parts.next().unwrap_or_default();
    (key, Padded::of(parts.next().unwrap_or_default()))
}

fn format_new(value: &Value, layout: JsonLayout) -> String {
    let deeper = layout
        .indent
        .map(|indent| format!("{indent}{}", layout.step));
    let inner = JsonLayout {
        indent: deeper.as_deref(),
        ..layout
    };
    let (open, members, close): (_, Vec<_>, _) = match value {
        Value::Array(items) if !items.is_empty() => (
            '[',
            items.iter().map(|item| format_new(item, inner)).collect(),
            ']',
        ),
        Value::Object(map) if !map.is_empty() => {
            let entry = |(key, value): (&String, _)| {
                format!("{}: {}", Value::from(&**key), format_new(value, inner))
            };
            ('{', map.iter().map(entry).collect(), '}')
        }
        _ => return value.to_string(),
    };
    match layout.indent.zip(inner.indent) {
        Some((outer, inner)) => {
            format!(
                "{open}\n{inner}{}\n{outer}{close}",
                members.join(&format!(",\n{inner}"))
            )
        }
        None => format!("{open}{}{close}", members.join(", ")),
    }
}

/// Splits at the separators that lie in no string, list or map.
fn split(text: &str, separator: u8) -> impl Iterator<Item = &str> {
    let mut depth = 0_usize;
    let mut in_string = false;
    let mut escaped = false;
    text.split(move |letter: char| {
        match letter {
            _ if escaped => escaped = false,
            '\\' => escaped = true,
            '"' => in_string = !in_string,
            _ if in_string => {}
            '[' | '{' => depth += 1,
            ']' | '}' => depth = depth.saturating_sub(1),
            _ => return depth == 0 && letter == char::from(separator),
        }
        false
    })
}
