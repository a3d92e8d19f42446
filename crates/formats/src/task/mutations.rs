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
                return field.error(
                    Code::TooLarge,
                    "this change takes too long, or makes too long a prompt",
                    "Simplify it.",
                );
            };
            changed |= prompt != case.prompt;
            case.prompt = prompt;
        }
        if let Some(case) = cases.first().filter(|_| !changed) {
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
        Some("replace") => {
            let (is_regex, with) = (
                fields.flag("regex", false),
                fields.need("replacement", Field::text),
            );
            let pattern = fields.require("pattern")?;
            let text = pattern
                .text()
                .filter(|text| !text.is_empty())
                .or_else(|| pattern.expected("some text"))?;
            if is_regex {
                return pattern
                    .compiled(Substitution::new(&text, &with?), Syntax::python())
                    .map(Mutation::Substitute);
            }
            Some(Mutation::Replace { text, with: with? })
        }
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

impl Mutation {
    fn apply(&self, prompt: &str) -> Option<String> {
        let replace = |prompt: &str, text: &str, with: &str| {
            let growth = prompt.matches(text).count() * with.len();
            (growth as u64 <= limits::FILE_BYTES).then(|| prompt.replace(text, with))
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
