//! Writes a JSON value over an older text of it. What is unchanged keeps its bytes, and what is new is
//! laid out like its neighbours.

use serde_json::Value;

/// `old` must be valid JSON.
pub fn rewrite(old: &str, new: &Value) -> String {
    let Padded { lead, text, trail } = Padded::of(old);
    let step = old
        .lines()
        .map(indentation)
        .find(|indent| !indent.is_empty())
        .unwrap_or("  ");
    format!(
        "{lead}{}{trail}",
        over(
            text,
            new,
            JsonLayout {
                indent: Some(""),
                step
            }
        )
    )
}

/// The same for a list that is written as one item a line.
pub fn rewrite_lines(old: &str, new: &[Value]) -> String {
    let lines: Vec<_> = old
        .lines()
        .filter(|line| !line.trim().is_empty())
        .map(Padded::of)
        .collect();
    let written = items(&lines, new, "");
    written.into_iter().map(|(_, text)| text + "\n").collect()
}

#[derive(Clone, Copy)]
struct JsonLayout<'a> {
    /// Of the line that the value starts on. `None` keeps it on that line.
    indent: Option<&'a str>,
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

fn over(old: &str, new: &Value, layout: JsonLayout) -> String {
    if parse(old).as_ref() == Some(new) {
        return old.to_owned();
    }
    let inside = old.get(1..old.len().saturating_sub(1)).unwrap_or_default();
    let members: Vec<_> = split(inside, b',')
        .map(Padded::of)
        .filter(|it| !it.text.is_empty())
        .collect();
    let (Some(first), Some(last)) = (members.first(), members.last()) else {
        return fresh(new, layout);
    };
    let (open, written, close) = match new {
        Value::Array(new) if old.starts_with('[') && !new.is_empty() => {
            ('[', items(&members, new, layout.step), ']')
        }
        Value::Object(new) if old.starts_with('{') && !new.is_empty() => {
            ('{', entries(&members, new, layout.step), '}')
        }
        _ => return fresh(new, layout),
    };
    let usual = if members.len() > 1 || last.lead.contains('\n') {
        last.lead
    } else {
        " "
    };
    let mut text = format!("{open}{}", first.lead);
    for (position, (was, member)) in written.into_iter().enumerate() {
        if position > 0 {
            let own = was.filter(|was| *was > 0).and_then(|was| members.get(was));
            text.extend([",", own.map_or(usual, |member| member.lead)]);
        }
        text += &member;
    }
    format!("{text}{}{close}", last.trail)
}

/// Each new item, with its old position if it is unchanged.
fn items(old: &[Padded], new: &[Value], step: &str) -> Vec<(Option<usize>, String)> {
    let values: Vec<_> = old.iter().map(|member| parse(member.text)).collect();
    let mut next = 0;
    let write = |item: &Value| {
        let is_same = |at: &usize| {
            values
                .get(*at)
                .is_some_and(|value| value.as_ref() == Some(item))
        };
        let was = (next..old.len()).chain(0..next).find(is_same);
        let model = old.get(was.unwrap_or(next)).or(old.last());
        next = was.map_or((next + 1).min(old.len()), |was| was + 1);
        let inline = JsonLayout { indent: None, step };
        (
            was,
            model.map_or_else(
                || fresh(item, inline),
                |it| over(it.text, item, it.layout(step)),
            ),
        )
    };
    new.iter().map(write).collect()
}

fn entries(
    old: &[Padded],
    new: &serde_json::Map<String, Value>,
    step: &str,
) -> Vec<(Option<usize>, String)> {
    let halves: Vec<_> = (old.iter())
        .map(|member| {
            let mut parts = split(member.text, b':');
            (
                parts.next().unwrap_or_default(),
                Padded::of(parts.next().unwrap_or_default()),
            )
        })
        .collect();
    let write = |(name, value): (&String, &Value)| {
        let name = Value::from(name.as_str());
        let was = halves
            .iter()
            .rposition(|(key, _)| parse(key).as_ref() == Some(&name));
        let model = was.unwrap_or(old.len().saturating_sub(1));
        let (layout, (key, old)) = (old.get(model)?.layout(step), halves.get(model)?);
        Some(match was {
            Some(_) => (
                was,
                format!("{key}:{}{}", old.lead, over(old.text, value, layout)),
            ),
            None => (None, format!("{name}:{}{}", old.lead, fresh(value, layout))),
        })
    };
    new.iter().filter_map(write).collect()
}

fn fresh(value: &Value, layout: JsonLayout) -> String {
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
            items.iter().map(|item| fresh(item, inner)).collect(),
            ']',
        ),
        Value::Object(map) if !map.is_empty() => {
            let entry = |(key, value): (&String, _)| {
                format!("{}: {}", Value::from(&**key), fresh(value, inner))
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
    let (mut depth, mut in_string, mut escaped) = (0_usize, false, false);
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
