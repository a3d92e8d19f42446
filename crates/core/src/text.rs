//! Small helpers for reading other people's text and putting it into messages.

use std::collections::BTreeSet;

use serde_json::{Map, Value};

/// Writes a word so that a POSIX shell reads it as one word. NUL, which no word can hold, is dropped.
pub fn shell_quote(word: &str) -> String {
    let word = word.replace('\0', "");
    shlex::try_quote(&word).unwrap_or_default().into_owned()
}

/// A check's description for people. That of a machine check without a wording is its JSON, which
/// becomes, for example, `File contains: report.md, Total`.
pub fn check_in_words(description: &str) -> String {
    let fields: Map<String, Value> = serde_json::from_str(description).unwrap_or_default();
    let Some(kind) = fields.get("type").and_then(Value::as_str) else {
        return description.to_owned();
    };
    let mut operands = Vec::new();
    for (key, value) in &fields {
        match (key.as_str(), value) {
            ("type" | "id" | "origin" | "category" | "weight", _) => {}
            (_, Value::String(text)) => operands.push(text.clone()),
            _ => operands.push(format!("{key} {value}")),
        }
    }
    let mut words = kind.replace(['_', '-'], " ");
    if let Some(first) = words.get_mut(..1) {
        first.make_ascii_uppercase();
    }
    if operands.is_empty() {
        return words;
    }
    format!("{words}: {}", operands.join(", "))
}

/// Cuts a text to at most `limit` characters, ending in `…` if any were dropped.
pub fn shorten(text: &str, limit: usize) -> String {
    if text.chars().nth(limit).is_none() {
        return text.to_owned();
    }
    text.chars()
        .take(limit.saturating_sub(1))
        .chain(['…'])
        .collect()
}

/// The start and end of a long text, with a note of how much is missing between them.
pub fn cut_middle(text: &str, limit: usize) -> String {
    if text.len() <= limit {
        return text.to_owned();
    }
    let head = text.floor_char_boundary(limit / 2);
    let tail = text.ceil_char_boundary(text.len() - limit / 2);
    format!(
        "{}\n[… {} bytes cut …]\n{}",
        &text[..head],
        tail - head,
        &text[tail..]
    )
}

/// The text with each run of white space made one space.
pub fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// A number with its noun, such as `1 case` or `2 cases`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Where `word` occurs other than as a part of a longer name.
pub fn find_word(text: &str, word: &str) -> impl Iterator<Item = usize> {
    // Scripts without spaces put their own letters right beside a Latin name.
    let is_name_part = |sign: char| sign.is_ascii_alphanumeric() || matches!(sign, '_' | '-');
    let starts = text.match_indices(word).map(|(start, _)| start);
    starts.filter(move |&start| {
        !text[..start].ends_with(is_name_part)
            && !text[start + word.len()..].starts_with(is_name_part)
    })
}

/// Whether a spreadsheet would compute a cell that holds this text.
pub fn starts_like_a_formula(text: &str) -> bool {
    const FORMULA_STARTS: [char; 8] = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];
    text.trim_start_matches(|c: char| c.is_whitespace() || c == '"')
        .starts_with(FORMULA_STARTS)
}

/// The tokens of a text of this many bytes, by the rule of thumb of four bytes for each.
pub fn estimated_tokens(bytes: usize) -> u64 {
    bytes.div_ceil(4) as u64
}

/// The words of a text or a script that could be paths.
pub fn words_like_paths(text: &str) -> BTreeSet<&str> {
    let ends_a_path = |sign: char| sign.is_whitespace() || "`\"'()[]<>,;:|=*#".contains(sign);
    text.split(ends_a_path)
        .filter(|word| word.contains('/') && !word.starts_with("//"))
        .map(|word| word.trim_end_matches(['.', '!', '?']))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cutting_respects_characters() {
        assert_eq!(shorten("привет", 6), "привет");
        assert_eq!(shorten("привет", 4), "при…");
        assert_eq!(cut_middle("привет", 6), "п\n[… 8 bytes cut …]\nт");
    }
}
