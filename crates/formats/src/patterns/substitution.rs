//! Python's `re.sub`.

use fancy_regex::{Captures, Regex};

use super::scanner::find_group;
use super::syntax::Syntax;
use super::translate::{PatternUse, translate};

pub struct Substitution {
    regex: Regex,
    parts: Vec<ReplacementPart>,
}

enum ReplacementPart {
    Char(char),
    Group(usize),
}

impl Substitution {
    pub fn new(pattern: &str, replacement: &str) -> Result<Self, String> {
        let translation = translate(pattern, Syntax::python(), PatternUse::Replace)?;
        Ok(Self {
            regex: Regex::new(&translation.pattern).map_err(|error| error.to_string())?,
            parts: parse_replacement(replacement, &translation.groups)?,
        })
    }

    /// `None` if the search backtracks too much.
    pub fn apply(&self, text: &str) -> Option<String> {
        let expand = |found: &Captures<str>| {
            let mut replacement = String::new();
            for part in &self.parts {
                match part {
                    ReplacementPart::Char(c) => replacement.push(*c),
                    ReplacementPart::Group(number) => {
                        replacement.extend(found.get(*number).map(|group| group.as_str()))
                    }
                }
            }
            replacement
        };
        self.regex
            .try_replacen(text, 0, expand)
            .ok()
            .map(Into::into)
    }
}

fn parse_replacement(replacement: &str, groups: &[&str]) -> Result<Vec<ReplacementPart>, String> {
    let group = |name: String| match find_group(groups, &name) {
        Some(number) if number <= groups.len() => Ok(ReplacementPart::Group(number)),
        _ => Err(format!(
            "the replacement names a group `{name}` that it lacks"
        )),
    };
    let mut parts = Vec::new();
    let mut chars = replacement.chars().peekable();
    while let Some(c) = chars.next() {
        if c != '\\' {
            parts.push(ReplacementPart::Char(c));
            continue;
        }
        let part = match chars.next_if(|c| matches!(c, 'n' | 't' | '\\' | 'g' | '1'..='9')) {
            None | Some('\\') => ReplacementPart::Char('\\'),
            Some('n') => ReplacementPart::Char('\n'),
            Some('t') => ReplacementPart::Char('\t'),
            // This is `\g<name>`.
            Some('g') => group(chars.by_ref().skip(1).take_while(|c| *c != '>').collect())?,
            Some(digit) => {
                let mut number = digit.to_string();
                number.extend(chars.next_if(char::is_ascii_digit));
                group(number)?
            }
        };
        parts.push(part);
    }
    Ok(parts)
}
