//! YAML as PyYAML reads it: `yes` and `off` are booleans, and `<<` merges maps.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use saphyr_parser::{Event, Marker, Parser, ScalarStyle, StrInput};
use skilltrial_core::Source;

use super::node::{MapEntry, Node, ScalarKind, Value};
use super::syntax::{Parsed, SyntaxError, too_deep, too_many, unique, with_likely_cause};
use crate::limits;

/// `start` is where the text begins in its file.
pub fn parse(text: &str, start: &Source) -> Result<Parsed, SyntaxError> {
    let mut builder = TreeBuilder {
        text,
        events: Parser::new_from_str(text),
        start,
        at: Marker::default(),
        anchors: HashMap::new(),
        size: ExpandedSize::default(),
        repeated: Vec::new(),
    };
    // The scanner takes a NUL for the end, which would drop the rest in silence.
    if let Some((before, _)) = text.split_once('\0') {
        builder.at = Marker::new(0, before.matches('\n').count() + 1, 0);
        return Err(builder.error("the text holds a NUL character"));
    }
    let mut root = Node {
        value: Value::Null,
        source: start.clone(),
    };
    loop {
        match builder.next()? {
            Event::StreamEnd => {
                return Ok(Parsed {
                    root,
                    repeated: builder.repeated,
                    values: builder.size.values,
                });
            }
            Event::StreamStart | Event::DocumentStart(_) | Event::DocumentEnd | Event::Nothing => {}
            event => match builder.node(event, 0)? {
                node if root.is_null() => root = node,
                node if node.is_null() => {}
                _ => {
                    return Err(
                        builder.error("a second document follows `---`; give each its own file")
                    );
                }
            },
        }
    }
}

struct TreeBuilder<'a> {
    text: &'a str,
    events: Parser<'a, StrInput<'a>>,
    start: &'a Source,
    at: Marker,
    anchors: HashMap<usize, (Node, ExpandedSize)>,
    size: ExpandedSize,
    repeated: Vec<MapEntry>,
}

/// What a tree would measure with its aliases written out.
#[derive(Clone, Copy, Default)]
struct ExpandedSize {
    values: usize,
    bytes: usize,
    depth: usize,
}

impl<'a> TreeBuilder<'a> {
    fn next(&mut self) -> Result<Event<'a>, SyntaxError> {
        match self.events.next() {
            Some(Ok((event, span))) => {
                self.at = span.start;
                Ok(event)
            }
            Some(Err(error)) => {
                self.at = *error.marker();
                Err(self.error(&with_likely_cause(
                    error.info(),
                    self.text,
                    self.at.line().saturating_sub(1),
                )))
            }
            None => Err(self.error("the text ends too early")),
        }
    }

    fn node(&mut self, event: Event<'a>, depth: usize) -> Result<Node, SyntaxError> {
        let source = self.start.at_line(self.line());
        let before = self.size;
        self.size.depth = 0;
        self.grow(ExpandedSize {
            values: 1,
            bytes: 0,
            depth,
        })?;
        let (value, anchor) = match event {
            Event::Scalar(text, style, anchor, tag) => {
                self.grow(ExpandedSize {
                    values: 0,
                    bytes: text.len(),
                    depth,
                })?;
                let is_text = tag.map_or(style != ScalarStyle::Plain, |tag| tag.suffix == "str");
                let value = if is_text {
                    Value::Scalar(ScalarKind::Text, (*text).into())
                } else {
                    resolve(&text)
                };
                (value, anchor)
            }
            Event::SequenceStart(anchor, _) => (self.list(depth + 1)?, anchor),
            Event::MappingStart(anchor, _) => (self.map(depth + 1)?, anchor),
            Event::Alias(anchor) => {
                let anchored = self.anchors.get(&anchor).cloned();
                let (node, size) =
                    anchored.ok_or_else(|| self.error("an alias refers to itself"))?;
                self.grow(ExpandedSize {
                    depth: depth + size.depth,
                    ..size
                })?;
                (node.value, 0)
            }
            _ => return Err(self.error("a value is missing")),
        };
        let node = Node { value, source };
        if anchor != 0 {
            let ExpandedSize {
                values,
                bytes,
                depth: deepest,
            } = self.size;
            let size = ExpandedSize {
                values: values - before.values,
                bytes: bytes - before.bytes,
                depth: deepest - depth,
            };
            self.anchors.insert(anchor, (node.clone(), size));
        }
        self.size.depth = self.size.depth.max(before.depth);
        Ok(node)
    }

    fn list(&mut self, depth: usize) -> Result<Value, SyntaxError> {
        let mut items = Vec::new();
        loop {
            match self.next()? {
                Event::SequenceEnd => return Ok(Value::List(items.into())),
                event => items.push(self.node(event, depth)?),
            }
        }
    }

    fn map(&mut self, depth: usize) -> Result<Value, SyntaxError> {
        let mut entries = Vec::new();
        let mut merged = Vec::new();
        loop {
            let key = match self.next()? {
                Event::MappingEnd => break,
                event => self.node(event, depth)?,
            };
            let name: Rc<str> = match key.value {
                Value::Scalar(_, name) => name,
                Value::Null => "null".into(),
                _ => {
                    return Err(self.error(
                        "a key is a list or a map; quote text that starts with `{` or `[`",
                    ));
                }
            };
            let event = self.next()?;
            let node = Node {
                source: key.source,
                ..self.node(event, depth)?
            };
            if &*name != "<<" {
                entries.push((name, node));
                continue;
            }
            for map in node.one_or_many() {
                merged
                    .extend_from_slice(map.as_map().ok_or_else(|| self.error("`<<` takes maps"))?);
            }
        }
        let mut entries = unique(entries, &mut self.repeated);
        if !merged.is_empty() {
            let mut taken: HashSet<Rc<str>> =
                entries.iter().map(|(key, _)| Rc::clone(key)).collect();
            entries.extend(
                merged
                    .into_iter()
                    .filter(|(key, _)| taken.insert(Rc::clone(key))),
            );
        }
        Ok(Value::Map(entries.into()))
    }

    /// Adds to the tree's size, and fails once that is over a limit.
    fn grow(&mut self, by: ExpandedSize) -> Result<(), SyntaxError> {
        let size = &mut self.size;
        *size = ExpandedSize {
            values: size.values + by.values,
            bytes: size.bytes + by.bytes,
            depth: size.depth.max(by.depth),
        };
        let message = if size.depth > limits::NESTING {
            too_deep()
        } else if size.values > limits::YAML_VALUES {
            format!(
                "{}, counting what its aliases stand for",
                too_many(limits::YAML_VALUES)
            )
        } else if size.bytes > limits::EXPANDED_BYTES {
            format!(
                "its aliases expand to more than {} MiB",
                limits::EXPANDED_BYTES >> 20
            )
        } else {
            return Ok(());
        };
        Err(SyntaxError {
            over_limit: true,
            ..self.error(&message)
        })
    }

    fn line(&self) -> u32 {
        self.start.line.unwrap_or(1) + self.at.line().saturating_sub(1) as u32
    }

    fn error(&self, message: &str) -> SyntaxError {
        let column = self.at.col() as u32 + 1;
        SyntaxError {
            line: self.line(),
            column,
            message: message.to_owned(),
            over_limit: false,
        }
    }
}

/// What an unquoted scalar stands for.
fn resolve(text: &str) -> Value {
    let kind = match text {
        "" | "~" | "null" | "Null" | "NULL" => return Value::Null,
        "true" | "True" | "TRUE" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" => {
            ScalarKind::Bool(true)
        }
        "false" | "False" | "FALSE" | "no" | "No" | "NO" | "off" | "Off" | "OFF" => {
            ScalarKind::Bool(false)
        }
        _ if is_number(text) => ScalarKind::Number,
        _ => ScalarKind::Text,
    };
    Value::Scalar(kind, text.into())
}

fn is_number(text: &str) -> bool {
    let digits = text.strip_prefix(['+', '-']).unwrap_or(text);
    if let Some(hex) = digits.strip_prefix("0x") {
        return u32::from_str_radix(hex, 16).is_ok();
    }
    // YAML 1.1 wants a point before an exponent: `1e3` is text.
    digits.starts_with(|c: char| c.is_ascii_digit() || c == '.')
        && (digits.contains('.') || !digits.contains(['e', 'E']))
        && digits.replace('_', "").parse::<f64>().is_ok()
}
