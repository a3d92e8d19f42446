//! A task's `expected` block.

use skilltrial_core::rule::Count;
use skilltrial_core::{Code, Rule, Severity};

use super::graders::TaskChecks;
use super::outputs::texts_in_any_case;
use super::steps;
use crate::copilot_suite::{any_case, has_reply, reply_matches, strict_check};
use crate::fields::{Field, Fields};
use crate::problems::quote;

pub fn read(block: &Fields, checks: &mut TaskChecks) {
    let lists = [
        ("output_contains", Count::SOME),
        ("output_not_contains", Count::NONE),
        ("output_excludes", Count::NONE),
    ];
    for (key, count) in lists {
        if let Some(list) = block.get(key).filter(|list| !list.node.is_blank()) {
            let rule = reply_matches(texts_in_any_case(block, key, count));
            checks
                .all
                .push(strict_check(describe(list), rule, list.source()));
        }
    }
    if let Some(list) = block
        .get("output_contains_any")
        .filter(|list| !list.node.is_blank())
        && let Some(pattern) = any_case(&Vec::from_iter(list.items().filter_map(Field::str)))
    {
        let rule = reply_matches(vec![(pattern, Count::SOME)]);
        checks
            .all
            .push(strict_check(describe(list), rule, list.source()));
    }
    if let Some(label) = block.any(&["should_trigger", "skill_activated"])
        && let Some(fires) = label.flag()
    {
        checks.add_label(fires, label);
    }
    add_ungraded(block, checks);
    block.report_unknown(Severity::Error);
}

fn describe(list: Field) -> String {
    format!("{}: {}", list.name, list.texts().join(", "))
}

/// waza reads these and never grades them. They are shown, and count only if nothing else does.
fn add_ungraded(block: &Fields, checks: &mut TaskChecks) {
    let weight = if checks.all.is_empty() { 1.0 } else { 0.0 };
    let outcomes = block.get("outcomes").into_iter().flat_map(Field::items);
    let mut parts = Vec::from_iter(outcomes.filter_map(|it| Some((outcome(it)?, it))));
    if let Some(behavior) = block.read("behavior", Field::fields) {
        parts.extend(
            steps::behavior(&behavior)
                .into_iter()
                .map(|part| (part, behavior.field)),
        );
        behavior.report_unknown(Severity::Warning);
    }
    for ((description, rule), field) in parts {
        let mut check = strict_check(description, rule, field.source());
        check.weight = weight;
        checks.all.push(check);
    }
    if let Some(calls) = block
        .get("tool_calls")
        .filter(|calls| !calls.node.is_blank())
    {
        let message = "`expected.tool_calls` is not checked, here or in waza";
        calls.warn(
            Code::UnreadCheck,
            message,
            "Use a `tool_constraint` grader.",
        );
    }
}

fn outcome(entry: Field) -> Option<(String, Rule)> {
    let fields = entry.fields()?;
    let kind = fields.need("type", Field::str)?;
    match (kind, fields.any(&["tool_name", "value"])) {
        ("task_completed", _) => Some(("the agent replies".to_owned(), has_reply()?)),
        ("tool_called", Some(tool)) => steps::required_tool(tool),
        _ => {
            let message = format!(
                "the outcome {} is not checked, here or in waza",
                quote(kind)
            );
            entry.warn(Code::UnreadCheck, message, "Say it with a grader.");
            None
        }
    }
}
