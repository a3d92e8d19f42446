//! An experiment's changes to the prompt.

use std::collections::BTreeMap;

use skilltrial_core::{Case, Code};

use crate::document::Node;
use crate::fields::{Field, Fields};
use crate::limits;
use crate::patterns::{Substitution, Syntax};
use crate::reader::Reader;

enum Mutation {
    Prefix(String),
    Suffix(String),
    Replace { text: String, with: String },
    Substitute(Substitution),
    Template(BTreeMap<String, String>),
}

pub fn apply(mutations: &[Node], cases: &mut [Case], reader: &Reader) {
    for field in mutations
        .iter()
        .map(|node| reader.field("prompt_mutations", node))
    {
        let Some(mutation) = field.strictly(read) else {
            continue;
        };
        let mut changed = false;
        for case in cases.iter_mut().filter(|case| !case.prompt.is_empty()) {
            let Some(prompt) = mutation
                .apply(&case.prompt)
                .filter(|p| p.len() as u64 <= limits::FILE_BYTES)
            else {
                let message = "this change takes too long, or makes too long a prompt";
                field.error(Code::TooLarge, message, "Simplify it.");
                return;
            };
            changed |= prompt != case.prompt;
            case.prompt = prompt;
        }
        if !changed && let Some(case) = cases.first() {
            let message = format!("this changes no prompt of {}", case.source.file.display());
            field.warn(
                Code::NotApplied,
                message,
                "Check that what it looks for is in the prompt.",
            );
        }
    }
}

fn read(fields: &Fields) -> Option<Mutation> {
    match fields.need("type", |kind| {
        kind.one_of(&["prefix", "suffix", "replace", "template"])
    }) {
        Some("template") => Some(Mutation::Template(fields.require("variables")?.text_map())),
        Some("replace") => read_replacement(fields),
        Some(end) => {
            let separator = fields.read("separator", Field::str).unwrap_or("\n\n");
            let content = fields.need("content", Field::str)?;
            Some(match end {
                "prefix" => Mutation::Prefix(format!("{content}{separator}")),
                _ => Mutation::Suffix(format!("{separator}{content}")),
            })
        }
        None => {
            fields.allow(&[
                "content",
                "separator",
                "pattern",
                "replacement",
                "regex",
                "variables",
            ]);
            None
        }
    }
}

fn read_replacement(fields: &Fields) -> Option<Mutation> {
    let is_regex = fields.flag("regex", false);
    let with = fields.need("replacement", Field::text);
    let pattern = fields.require("pattern")?;
    let Some(text) = pattern.text().filter(|text| !text.is_empty()) else {
        return pattern.expected("some text");
    };
    if is_regex {
        let substitution = pattern.compiled(Substitution::new(&text, &with?), Syntax::python())?;
        return Some(Mutation::Substitute(substitution));
    }
    Some(Mutation::Replace { text, with: with? })
}

impl Mutation {
    /// The changed prompt, or `None` if making it would take too much time or memory.
    fn apply(&self, prompt: &str) -> Option<String> {
        let replace = |prompt: &str, text: &str, with: &str| {
            let growth = prompt.matches(text).count() * with.len();
            if growth as u64 > limits::FILE_BYTES {
                return None;
            }
            Some(prompt.replace(text, with))
        };
        match self {
            Self::Prefix(text) => Some(format!("{text}{prompt}")),
            Self::Suffix(text) => Some(format!("{prompt}{text}")),
            Self::Replace { text, with } => replace(prompt, text, with),
            Self::Substitute(substitution) => substitution.apply(prompt),
            Self::Template(variables) => variables
                .iter()
                .try_fold(prompt.to_owned(), |prompt, (name, value)| {
                    replace(&prompt, &format!("{{{name}}}"), value)
                }),
        }
    }
}
