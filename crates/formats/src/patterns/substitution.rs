//! Python's `re.sub`.

use fancy_regex::{Captures, Regex};

use super::syntax::Syntax;
use super::translate;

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
        let translate::Translation {
            pattern: translated,
            groups,
            ..
        } = translate::translate(pattern, Syntax::python(), false)?;
        let regex = Regex::new(&translated).map_err(|error| error.to_string())?;
        let group = |name: &str| {
            let named = groups
                .iter()
                .position(|group| !name.is_empty() && *group == name)
                .map(|at| at + 1);
            let number = named
                .or_else(|| name.parse().ok())
                .filter(|number| *number <= groups.len());
            number
                .map(ReplacementPart::Group)
                .ok_or_else(|| format!("the replacement names a group `{name}` that it lacks"))
        };
        let mut parts = Vec::new();
        let mut chars = replacement.chars().peekable();
        while let Some(c) = chars.next() {
            let escaped = (c == '\\')
                .then(|| chars.next_if(|c| matches!(c, 'n' | 't' | '\\' | 'g' | '1'..='9')));
            parts.push(match escaped.flatten() {
                None | Some('\\') => ReplacementPart::Char(c),
                Some('n') => ReplacementPart::Char('\n'),
                Some('t') => ReplacementPart::Char('\t'),
                Some('g') => group(
                    &chars
                        .by_ref()
                        .skip(1)
                        .take_while(|c| *c != '>')
                        .collect::<String>(),
                )?,
                Some(digit) => group(
                    &[digit]
                        .into_iter()
                        .chain(chars.next_if(char::is_ascii_digit))
                        .collect::<String>(),
                )?,
            });
        }
        Ok(Self { regex, parts })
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
