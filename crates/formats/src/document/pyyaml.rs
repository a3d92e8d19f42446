//! What PyYAML accepts and YAML 1.2 does not: lines inside brackets or quotes that are indented too little,
//! and surrogate pairs. Each is rewritten to its equivalent, on the same lines, and the text parsed again.

use skilltrial_core::Source;

use super::syntax::{Parsed, SyntaxError};
use super::yaml;

/// Bounds the parsing that repairs may cause.
const REPARSED_BYTES: usize = 8 << 20;
/// More spaces than any real file indents by.
const INDENT: usize = 40;

pub fn parse(text: &str, start: &Source) -> Result<Parsed, SyntaxError> {
    yaml::parse(text, start).or_else(|first| parse_repaired(text, &first, start).ok_or(first))
}

fn parse_repaired(text: &str, first: &SyntaxError, start: &Source) -> Option<Parsed> {
    let mut text = text.to_owned();
    let mut error = first.clone();
    let mut budget = REPARSED_BYTES;
    loop {
        text = repair(&text, &error)?;
        budget = budget.checked_sub(text.len())?;
        match yaml::parse(&text, start) {
            Ok(parsed) => return Some(parsed),
            Err(next) if (next.line, &next.message) == (error.line, &error.message) => return None,
            Err(next) => error = next,
        }
    }
}

fn repair(text: &str, error: &SyntaxError) -> Option<String> {
    let lines_before = text
        .split_inclusive('\n')
        .take((error.line as usize).checked_sub(1)?);
    let (before, rest) = text.split_at_checked(lines_before.map(str::len).sum())?;
    let indent = " ".repeat(INDENT);
    // saphyr's errors have no kinds, so their messages are all that tells them apart.
    if !error.message.contains("quoted scalar") {
        if error.message.starts_with("invalid indentation") {
            return Some(format!("{before}{indent}{rest}"));
        }
        return None;
    }
    let column = (error.column as usize).checked_sub(1)?;
    let (offset, _) = rest.char_indices().nth(column)?;
    let (lead, rest) = rest.split_at(offset);
    let (scalar, after) = rest.split_at_checked(quoted_length(rest)?)?;
    let scalar = if error.message.contains("Unicode") {
        join_surrogates(scalar)
    } else {
        scalar.replace('\n', &format!("\n{indent}"))
    };
    Some(format!("{before}{lead}{scalar}{after}"))
}

/// The length of the quoted scalar that starts the text, with both its quotes.
fn quoted_length(text: &str) -> Option<usize> {
    let mut bytes = text.bytes().enumerate().peekable();
    let (_, quote) = bytes
        .next()
        .filter(|(_, byte)| matches!(byte, b'"' | b'\''))?;
    while let Some((at, byte)) = bytes.next() {
        let escapes = match quote {
            b'"' => byte == b'\\',
            _ => byte == quote && bytes.peek().is_some_and(|(_, next)| *next == quote),
        };
        if escapes {
            bytes.next();
        } else if byte == quote {
            return Some(at + 1);
        }
    }
    None
}

fn join_surrogates(scalar: &str) -> String {
    const PAIR: usize = r"\ud83d\ude00".len();
    let mut joined = String::new();
    let mut rest = scalar;
    while let Some((before, escape)) = rest.find('\\').map(|at| rest.split_at(at)) {
        let decoded = escape
            .get(..PAIR)
            .and_then(|pair| serde_json::from_str::<char>(&format!("\"{pair}\"")).ok());
        let length = if decoded.is_some() {
            PAIR
        } else {
            escape.ceil_char_boundary(2)
        };
        let (written, after) = escape.split_at(length);
        joined.push_str(before);
        match decoded {
            Some(character) => joined.push(character),
            None => joined.push_str(written),
        }
        rest = after;
    }
    joined + rest
}
