//! JSON with line numbers, which `serde_json` does not keep. It still decodes the scalars.

use std::rc::Rc;

use skilltrial_core::Source;

use super::node::{MapEntry, Node, ScalarKind, Value};
use super::syntax::{Parsed, SyntaxError, too_deep, too_many, unique, with_likely_cause};
use crate::limits;

/// `start` is where the text begins in its file.
pub fn parse(text: &str, start: &Source) -> Result<Parsed, SyntaxError> {
    let line = start.line.unwrap_or(1);
    let mut parser = JsonParser {
        text,
        rest: text,
        file: start,
        line,
        values: 0,
        repeated: Vec::new(),
    };
    let root = parser.value(0)?;
    match parser.peek() {
        None => Ok(Parsed {
            root,
            repeated: parser.repeated,
            values: parser.values,
        }),
        Some(_) => Err(parser.expected("the end")),
    }
}

struct JsonParser<'a> {
    text: &'a str,
    rest: &'a str,
    file: &'a Source,
    line: u32,
    values: usize,
    repeated: Vec<MapEntry>,
}

impl JsonParser<'_> {
    fn value(&mut self, depth: usize) -> Result<Node, SyntaxError> {
        self.values += 1;
        if depth > limits::NESTING || self.values > limits::JSON_VALUES {
            let message = if depth > limits::NESTING {
                too_deep()
            } else {
                too_many(limits::JSON_VALUES)
            };
            return Err(SyntaxError {
                over_limit: true,
                ..self.error(message)
            });
        }
        let next = self.peek();
        let source = self.file.at_line(self.line);
        let value = match next {
            Some(b'"') => Value::Scalar(ScalarKind::Text, self.string()?),
            Some(b'[') => Value::List(
                self.separated(b']', |parser| parser.value(depth + 1))?
                    .into(),
            ),
            Some(b'{') => {
                let entries = self.separated(b'}', |parser| parser.entry(depth + 1))?;
                Value::Map(unique(entries, &mut self.repeated).into())
            }
            _ => self.word()?,
        };
        Ok(Node { value, source })
    }

    fn entry(&mut self, depth: usize) -> Result<MapEntry, SyntaxError> {
        if self.peek() != Some(b'"') {
            return Err(self.expected("a key in double quotes"));
        }
        let line = self.line;
        let key = self.string()?;
        if !self.eat(b':') {
            return Err(self.expected("`:`"));
        }
        let mut node = self.value(depth)?;
        node.source.line = Some(line);
        Ok((key, node))
    }

    /// Reads the items between the opening bracket, which comes next, and `close`.
    fn separated<T>(
        &mut self,
        close: u8,
        mut item: impl FnMut(&mut Self) -> Result<T, SyntaxError>,
    ) -> Result<Vec<T>, SyntaxError> {
        self.skip(1);
        let mut items = Vec::new();
        while !self.eat(close) {
            if !items.is_empty() {
                if !self.eat(b',') {
                    return Err(self.expected(&format!("`,` or `{}`", char::from(close))));
                }
                if self.rest.trim_start().as_bytes().first() == Some(&close) {
                    return Err(self.error("a comma follows the last item".into()));
                }
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn string(&mut self) -> Result<Rc<str>, SyntaxError> {
        let mut escaped = false;
        // A plain string has no escape and no control character, so it needs no decoding.
        let mut plain = true;
        let length = self.rest.bytes().skip(1).position(|byte| {
            let ends = byte == b'\n' || (byte == b'"' && !escaped);
            escaped = byte == b'\\' && !escaped;
            plain &= byte != b'\\' && byte >= b' ';
            ends
        });
        let literal = length
            .and_then(|length| self.rest.get(..length + 2))
            .filter(|s| s.ends_with('"'));
        let Some(literal) = literal else {
            return Err(self.error(
                "the string is not closed on its line; write a line break as `\\n`".into(),
            ));
        };
        let text = match literal.get(1..literal.len() - 1) {
            Some(inner) if plain => inner.into(),
            _ => serde_json::from_str::<String>(literal)
                .map(Rc::from)
                .map_err(|_| {
                    self.error(
                        "the string has a bad escape or a raw tab; write a backslash as `\\\\`"
                            .into(),
                    )
                })?,
        };
        self.skip(literal.len());
        Ok(text)
    }

    fn word(&mut self) -> Result<Value, SyntaxError> {
        let is_outside = |c: char| !c.is_ascii_alphanumeric() && !matches!(c, '+' | '-' | '.');
        let word = self.rest.split(is_outside).next().unwrap_or_default();
        let value = match word {
            "null" => Value::Null,
            "true" | "false" => Value::Scalar(ScalarKind::Bool(word == "true"), word.into()),
            _ if word.parse::<serde_json::Number>().is_ok() => {
                Value::Scalar(ScalarKind::Number, word.into())
            }
            _ => return Err(self.expected("a value")),
        };
        self.skip(word.len());
        Ok(value)
    }

    /// The next byte that is not white space.
    fn peek(&mut self) -> Option<u8> {
        let mut length = 0;
        for byte in self.rest.bytes().take_while(u8::is_ascii_whitespace) {
            length += 1;
            if byte == b'\n' {
                self.line += 1;
            }
        }
        self.skip(length);
        self.rest.bytes().next()
    }

    fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == Some(byte);
        if found {
            self.skip(1);
        }
        found
    }

    fn skip(&mut self, bytes: usize) {
        self.rest = self.rest.get(bytes..).unwrap_or_default();
    }

    fn expected(&self, what: &str) -> SyntaxError {
        self.error(match self.rest.chars().next() {
            None => format!("expected {what}, but the text ends"),
            Some('/' | '#') => format!("expected {what}; JSON has no comments"),
            Some(found) => format!("expected {what}, found `{}`", found.escape_debug()),
        })
    }

    fn error(&self, message: String) -> SyntaxError {
        let before = self.text.strip_suffix(self.rest).unwrap_or_default();
        let column = before.chars().rev().take_while(|c| *c != '\n').count() as u32 + 1;
        let message = with_likely_cause(&message, self.text, before.matches('\n').count());
        SyntaxError {
            line: self.line,
            column,
            message,
            over_limit: false,
        }
    }
}
