//! The graders about tool calls. A tool's name is a pattern, wherever it is written.

use skilltrial_core::Rule;
use skilltrial_core::rule::ToolMatch;

use super::values;
use crate::copilot_suite::tools;
use crate::fields::{Field, Fields};

pub fn read(config: &Fields) -> Vec<Rule> {
    config.refuse(&["parallel"], "List the tools under `required`.");
    let mut rules = config.each("required", required);
    rules.extend(config.each("disallowed", disallowed));
    if let Some(order) = config.any(&["sequence", "ordered"]) {
        let calls = Vec::from_iter(order.items().filter_map(|it| Some(entry(it)?.0)));
        if !calls.is_empty() {
            rules.push(Rule::ToolSequence(calls));
        }
    }
    rules
}

pub fn required(field: Field) -> Option<Rule> {
    let (calls, min) = entry(field)?;
    Some(tools::at_least(calls, min))
}

pub fn disallowed(field: Field) -> Option<Rule> {
    Some(tools::at_most(entry(field)?.0, 0))
}

/// The calls that an entry is about, and how many it needs if it is required.
fn entry(field: Field) -> Option<(ToolMatch, u32)> {
    let by_name = |name: Field| tools::matching(&values::pattern(name)?);
    if field.node.as_map().is_none() {
        return Some((by_name(field)?, 1));
    }
    field.strictly(|fields| {
        fields.refuse(
            &[
                "result",
                "final",
                "at_step",
                "before_step",
                "write_only",
                "read_only",
            ],
            "Remove it, or say what it asks in a `prompt` grader.",
        );
        let usual = ["command", "path"]
            .into_iter()
            .filter_map(|key| fields.get(key));
        let arguments = usual
            .chain(fields.entries("args"))
            .filter_map(|it| Some((it.name.to_owned(), values::pattern(it)?)))
            .collect();
        let input = fields.read("pattern", values::pattern);
        let min = fields.read("min_count", |count| count.whole(1));
        let calls = ToolMatch {
            arguments,
            input,
            ..fields.need("name", by_name)?
        };
        Some((calls, min.unwrap_or(1)))
    })
}
