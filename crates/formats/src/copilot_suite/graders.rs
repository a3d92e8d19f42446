//! Reads a grader by its type, and builds the rules that both tools' graders turn into.

use skilltrial_core::rule::{Count, FileKind, Files, Material, Rubric, RubricMethod, Target, Text};
use skilltrial_core::{Check, Code, Pattern, Rule, Severity, Source};

use crate::checks::MAX_FILE_CHARS;
use crate::document::{Node, same_key};
use crate::fields::{Field, Fields};
use crate::problems::{quote, suggest};

/// Finds a grader's `type` among `known`, and has `read` read its `config`. Each of `refused` is a
/// type with its remedy. It gives `None` only after an error.
pub fn read_typed<Kind: Copy, T>(
    grader: &Fields,
    known: &[(&'static str, Kind)],
    refused: &[(&str, &str)],
    read: impl FnOnce(&'static str, Kind, &Fields) -> Option<T>,
) -> Option<T> {
    let config = grader.get("config");
    let kind = grader.require("type")?;
    let written = kind.str()?;
    if let Some((_, remedy)) = refused.iter().find(|(name, _)| same_key(name, written)) {
        let message = format!("the grader {} is not supported", quote(written));
        return kind.reject(Code::Unsupported, message, *remedy);
    }
    let Some(&(name, kind)) = known.iter().find(|(name, _)| same_key(name, written)) else {
        let names = Vec::from_iter(known.iter().map(|(name, _)| *name));
        let message = format!("{} is not a known type of grader", quote(written));
        return kind.reject(Code::UnknownCriterion, message, suggest(written, &names));
    };
    let empty = Node::map(Vec::new(), grader.field.source().clone());
    let node = config.map_or(&empty, |config| config.node);
    let config = grader.field.reader.field(name, node).fields()?;
    let result = read(name, kind, &config);
    config.report_unknown(Severity::Error);
    result
}

/// A check that holds only in full. A part of it still adds to the trial's score.
pub fn strict_check(description: impl Into<String>, rule: Rule, source: &Source) -> Check {
    Check {
        pass_threshold: 1.0,
        counts_by_score: true,
        ..Check::new(description, rule, source.clone())
    }
}

/// A pattern for any one of these texts, in any letter case.
pub fn any_case(texts: &[&str]) -> Option<Pattern> {
    let escaped = Vec::from_iter(texts.iter().map(|text| fancy_regex::escape(text)));
    Pattern::deferred(&texts.join("|"), &format!("(?i){}", escaped.join("|"))).ok()
}

/// A pattern for exactly this text.
pub fn literal(field: Field) -> Option<Pattern> {
    let text = field.str()?;
    Pattern::deferred(text, &fancy_regex::escape(text)).ok()
}

pub fn reply_matches(patterns: Vec<(Pattern, Count)>) -> Rule {
    Rule::Text(Box::new(Text {
        patterns,
        ..Text::of(Target::Reply)
    }))
}

/// The agent ended with something to say.
pub fn has_reply() -> Option<Rule> {
    let anything = Pattern::deferred(r"\S", r"\S").ok()?;
    Some(reply_matches(vec![(anything, Count::SOME)]))
}

pub fn exists(path: String, count: Count) -> Rule {
    let kind = FileKind::Any;
    Rule::Files(Box::new(Files { path, kind, count }))
}

/// A judge that sees the whole conversation, with the tool calls and their results, and the files
/// that the agent created or changed.
pub fn rubric(prompt: String, method: RubricMethod) -> Rule {
    Rule::Rubric(Box::new(Rubric {
        prompt,
        material: vec![Material::Dialog, Material::ToolCalls, Material::Artifacts],
        model: None,
        max_file_chars: MAX_FILE_CHARS,
        method,
    }))
}
