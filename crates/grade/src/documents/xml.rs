//! An XML part of an Office file as a tree. Names lose their prefixes, which differ between writers.

use quick_xml::escape::resolve_predefined_entity;
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

/// Trees are walked and dropped by recursion, so a deeper one could overflow the stack.
const MAX_DEPTH: usize = 100;
const MAX_ELEMENTS: usize = 1_000_000;

#[derive(Default)]
pub struct Element {
    pub name: String,
    pub attributes: Vec<(String, String)>,
    pub children: Vec<Element>,
    pub text: String,
}

impl Element {
    /// Gives the root element.
    pub fn parse(xml: &str) -> Result<Self, String> {
        let mut reader = Reader::from_str(xml);
        reader.config_mut().expand_empty_elements = true;
        let mut open: Vec<Self> = Vec::new();
        let mut elements = 0;
        loop {
            let text = match reader.read_event().map_err(|error| error.to_string())? {
                Event::Start(tag) => {
                    elements += 1;
                    if open.len() == MAX_DEPTH || elements > MAX_ELEMENTS {
                        return Err("it is too large or too deeply nested".to_owned());
                    }
                    open.push(Self::of(&tag));
                    continue;
                }
                Event::End(_) => {
                    let closed = open.pop().unwrap_or_default();
                    match open.last_mut() {
                        Some(parent) => parent.children.push(closed),
                        None => return Ok(closed),
                    }
                    continue;
                }
                Event::Text(part) => part.to_string(),
                Event::GeneralRef(entity) => match entity.resolve_char_ref() {
                    Ok(Some(sign)) => sign.to_string(),
                    _ => resolve_predefined_entity(&entity)
                        .unwrap_or("\u{fffd}")
                        .to_owned(),
                },
                Event::Eof => return Err("it ends too early".to_owned()),
                _ => continue,
            };
            if let Some(element) = open.last_mut() {
                element.text += &text;
            }
        }
    }

    fn of(tag: &BytesStart<'_>) -> Self {
        let mut attributes = Vec::new();
        for attribute in tag.attributes().flatten() {
            let value = attribute
                .normalized_value(XmlVersion::Implicit1_0)
                .unwrap_or_default();
            // A slide has both an `id` and an `r:id`, so that prefix stays.
            let name = match attribute.key.as_ref() {
                name if name.starts_with("xmlns") => continue,
                "r:id" => "r:id".to_owned(),
                _ => attribute.key.local_name().as_ref().to_owned(),
            };
            attributes.push((name, value.into_owned()));
        }
        Self {
            name: tag.local_name().as_ref().to_owned(),
            attributes,
            ..Self::default()
        }
    }

    pub fn attribute(&self, name: &str) -> Option<&str> {
        let (_, value) = self.attributes.iter().find(|(own, _)| own == name)?;
        Some(value)
    }

    pub fn number(&self, attribute: &str) -> Option<f64> {
        self.attribute(attribute)?.parse().ok()
    }

    pub fn child(&self, name: &str) -> Option<&Self> {
        self.children.iter().find(|child| child.name == name)
    }

    /// The elements of this name at any depth, in order, without those inside one of them.
    pub fn find_all(&self, name: &str) -> Vec<&Self> {
        let mut found = Vec::new();
        for child in &self.children {
            if child.name == name {
                found.push(child);
            } else {
                found.extend(child.find_all(name));
            }
        }
        found
    }

    pub fn find(&self, name: &str) -> Option<&Self> {
        self.child(name)
            .or_else(|| self.children.iter().find_map(|child| child.find(name)))
    }

    /// The words in it. All three formats keep those in elements called `t`.
    pub fn words(&self) -> String {
        self.find_all("t")
            .iter()
            .map(|part| part.text.as_str())
            .collect()
    }
}
