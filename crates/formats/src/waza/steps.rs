//! The graders about what the agent did: its tool calls, their order, and what it used up.

use std::collections::BTreeMap;

use skilltrial_core::Rule;
use skilltrial_core::rule::{Count, Quantity, ToolMatch};

use crate::copilot_suite::tools;
use crate::fields::{Field, Fields};
use crate::patterns::Syntax;

/// One demand of a grader, with the words for it.
pub type Part = (String, Rule);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Order {
    /// These calls in this order, and no others.
    Exact,
    /// These calls in this order, with any others between them.
    Relative,
    Any,
}

impl Order {
    pub fn read(field: Field) -> Option<Self> {
        field.choice(&[
            ("exact_match", Self::Exact),
            ("in_order_match", Self::Relative),
            ("in_order", Self::Relative),
            ("any_order_match", Self::Any),
            ("any_order", Self::Any),
        ])
    }
}

pub fn behavior(config: &Fields) -> Vec<Part> {
    let ceilings = [
        ("max_tool_calls", Quantity::ToolCalls),
        ("max_iterations", Quantity::Turns),
        ("max_tokens", Quantity::Tokens),
        ("max_duration_ms", Quantity::Milliseconds),
        ("max_response_time_ms", Quantity::Milliseconds),
    ];
    let mut parts = Vec::new();
    for (key, quantity) in ceilings {
        // To waza, 0 is no limit.
        if let Some(max @ 1..) = config.read(key, |max| max.whole(0_u64)) {
            parts.push((format!("{key} {max}"), Rule::AtMost { quantity, max }));
        }
    }
    parts.extend(tool_lists(config));
    parts
}

pub fn tool_calls(config: &Fields) -> Vec<Part> {
    let mut parts = tool_lists(config);
    if let Some(min) = config.read("min_calls", |min| min.whole(0)) {
        parts.push((
            format!("min_calls {min}"),
            tools::at_least(ToolMatch::default(), min),
        ));
    }
    if let Some(max) = config.read("max_calls", |max| max.whole(0)) {
        parts.push((
            format!("max_calls {max}"),
            tools::at_most(ToolMatch::default(), max),
        ));
    }
    parts.extend(config.each("expect", |entry| constraint(entry, Count::SOME)));
    parts
}

pub fn tool_constraint(config: &Fields) -> Vec<Part> {
    let mut parts = behavior(config);
    parts.extend(config.each("expect_tools", |entry| constraint(entry, Count::SOME)));
    parts.extend(config.each("reject_tools", |entry| constraint(entry, Count::NONE)));
    parts
}

fn tool_lists(config: &Fields) -> Vec<Part> {
    let mut parts = config.each("required_tools", required_tool);
    parts.extend(config.each("forbidden_tools", |name| {
        Some((
            format!("never calls {}", name.str()?),
            tools::at_most(tools::named(name)?, 0),
        ))
    }));
    parts
}

pub fn required_tool(name: Field) -> Option<Part> {
    Some((
        format!("calls {}", name.str()?),
        tools::at_least(tools::named(name)?, 1),
    ))
}

/// A tool and its arguments, as patterns that ignore case.
fn constraint(entry: Field, count: Count) -> Option<Part> {
    let pattern = |field: Field| field.pattern(Syntax::go().ignoring_case(true));
    let by_name = |name: Field| tools::matching(&pattern(name)?);
    let read = |fields: &Fields| {
        fields.refuse(
            &["args"],
            "Use `command_pattern`, `path_pattern` or `skill_pattern`.",
        );
        let mut arguments = Vec::new();
        for (key, name) in [
            ("command_pattern", "command"),
            ("path_pattern", "path"),
            ("skill_pattern", "skill"),
        ] {
            arguments.extend(fields.read(key, pattern).map(|it| (name.to_owned(), it)));
        }
        Some(ToolMatch {
            arguments,
            ..fields.need("tool", by_name)?
        })
    };
    let calls = match entry.node.as_map() {
        Some(_) => entry.strictly(read)?,
        None => by_name(entry)?,
    };
    let mut words = vec![if count == Count::NONE {
        "never calls"
    } else {
        "calls"
    }];
    entry.node.each_scalar(&mut |text, _| words.push(text));
    Some((words.join(" "), tools::counted(calls, count)))
}

pub fn action_sequence(config: &Fields) -> Option<Vec<Part>> {
    let order = config.need("matching_mode", Order::read);
    let actions = config.require("expected_actions")?.items();
    let calls: Option<Vec<_>> = actions
        .map(|it| Some((it.str()?, tools::named(it)?)))
        .collect();
    Some(in_order(calls?, order?, ToolMatch::default()))
}

/// What an order demands of these named calls. An exact one allows no other call that fits `kind`.
pub fn in_order(calls: Vec<(&str, ToolMatch)>, order: Order, kind: ToolMatch) -> Vec<Part> {
    let mut parts = Vec::new();
    if order == Order::Any {
        let mut counts = BTreeMap::new();
        for (name, call) in calls {
            counts.entry(name).or_insert((call, 0)).1 += 1;
        }
        for (name, (call, count)) in counts {
            parts.push((format!("calls {name}"), tools::at_least(call, count)));
        }
        return parts;
    }
    let (names, calls): (Vec<_>, Vec<_>) = calls.into_iter().unzip();
    parts.push((names.join(", then "), Rule::ToolSequence(calls)));
    if order == Order::Exact {
        parts.push((
            "nothing else".to_owned(),
            tools::at_most(kind, names.len() as u32),
        ));
    }
    parts
}
