//! A transcript, step by step.

use maud::{Markup, html};
use serde_json::Value;
use skilltrial_core::text::{one_line, shorten};
use skilltrial_core::{Ending, Step, ToolCall, ToolStatus, Transcript};

use super::markdown;
use super::parts::{self, block};
use crate::words::number;

const MOST_STEPS: usize = 400;
/// The duration of a call that was quicker than this is not shown.
const SHORTEST_DURATION_MS: u64 = 100;
/// The first of these inputs that a call has is shown beside the tool's name.
const SUMMARY_KEYS: [&str; 8] = [
    "skill",
    "command",
    "file_path",
    "pattern",
    "url",
    "query",
    "subagent_type",
    "description",
];

pub fn transcript(transcript: &Transcript) -> Markup {
    let mut items = Vec::new();
    let mut last_turn = None;
    for step in transcript.steps.iter().take(MOST_STEPS) {
        let (turn, content) = match step {
            Step::Message { turn, text } => (*turn, markdown(text)),
            Step::User { turn, text } => (*turn, user_message(text)),
            Step::Tool(call) => (call.turn, tool_call(call)),
        };
        let starts_turn = last_turn != Some(turn);
        last_turn = Some(turn);
        items.push(html! { li { span.turn { @if starts_turn { "turn " (turn) } } (content) } });
    }
    let left_out = transcript.steps.len() - items.len();
    html! {
        ol.timeline {
            @for item in items { (item) }
            @if left_out > 0 {
                li { span.turn {} div.faint { (left_out) " more steps are in task.json." } }
            }
            li { span.turn { "end" } div.faint { (ending(&transcript.ending)) } }
        }
    }
}

fn user_message(text: &str) -> Markup {
    html! { div.user { span.tag.none { "user" } " " (parts::text(text)) } }
}

fn tool_call(call: &ToolCall) -> Markup {
    html! {
        details.call {
            summary { (call_summary(call)) }
            @match call.input.as_object() {
                Some(input) => @for (name, value) in input {
                    small { (name) }
                    (value_block(value))
                },
                None => (value_block(&call.input)),
            }
            @if !call.output.is_empty() { small { "result" } (block(&call.output)) }
        }
    }
}

fn call_summary(call: &ToolCall) -> Markup {
    let main_input = SUMMARY_KEYS
        .iter()
        .find_map(|key| call.input.get(key)?.as_str())
        .unwrap_or_default();
    // The input may be huge, so it is cut before it is joined into one line.
    let main_input = shorten(&one_line(&shorten(main_input, 400)), 160);
    html! {
        strong { (call.name) }
        code { (main_input) }
        @if call.in_subagent { span.tag.none { "sub-agent" } }
        @match call.status {
            ToolStatus::Ok => {},
            ToolStatus::Error => span.tag.fail { "error" },
            ToolStatus::Denied => span.tag.open { "denied" },
            ToolStatus::Unfinished => span.tag.none { "unfinished" },
        }
        @if let Some(milliseconds @ SHORTEST_DURATION_MS..) = call.duration_ms {
            small { (number::seconds(milliseconds as f64 / 1000.0)) }
        }
    }
}

/// A string as it is, and any other value as JSON.
fn value_block(value: &Value) -> Markup {
    match value {
        Value::String(text) => block(text),
        other => block(&format!("{other:#}")),
    }
}

fn ending(ending: &Ending) -> String {
    match ending {
        Ending::Completed => "The agent finished.".to_owned(),
        Ending::LimitReached => "The agent reached a turn or token limit.".to_owned(),
        Ending::WindowClosed => "The window for firing closed.".to_owned(),
        Ending::Decided => "Ended early, since its checks were decided.".to_owned(),
        Ending::TimedOut => "Time ran out.".to_owned(),
        Ending::Fault(fault) => parts::sentence(&fault.to_string()),
    }
}
