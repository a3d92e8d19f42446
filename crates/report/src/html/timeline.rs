//! A transcript, step by step.

use maud::{Markup, html};
use serde_json::Value;
use skilltrial_core::text::{one_line, shorten};
use skilltrial_core::{Ending, Step, ToolCall, ToolStatus, Transcript};

use super::markdown;
use super::parts::{block, text};
use crate::words::number;

const MOST_STEPS: usize = 400;
/// The inputs that say best what a call was for.
const TELLING_KEYS: [&str; 8] = [
    "skill",
    "command",
    "file_path",
    "pattern",
    "url",
    "query",
    "subagent_type",
    "description",
];

pub fn timeline(transcript: &Transcript) -> Markup {
    let mut last_turn = None;
    let mut turn_label = |turn: u32| html! { span.turn { @if last_turn.replace(turn) != Some(turn) { "turn " (turn) } } };
    html! {
        ol.timeline {
            @for step in transcript.steps.iter().take(MOST_STEPS) {
                @match step {
                    Step::Message { turn, text } => li { (turn_label(*turn)) (markdown(text)) },
                    Step::User { turn, text: said } => li {
                        (turn_label(*turn)) div.user { span.tag.none { "user" } " " (text(said)) }
                    },
                    Step::Tool(call) => li { (turn_label(call.turn)) (tool(call)) },
                }
            }
            @if transcript.steps.len() > MOST_STEPS {
                li { span.turn {} div.faint { (transcript.steps.len() - MOST_STEPS) " more steps are in task.json." } }
            }
            li { span.turn { "end" } div.faint { (ending(&transcript.ending)) } }
        }
    }
}

fn tool(call: &ToolCall) -> Markup {
    let gist = TELLING_KEYS
        .iter()
        .find_map(|key| call.input.get(key)?.as_str())
        .unwrap_or_default();
    let trouble = match call.status {
        ToolStatus::Ok => None,
        ToolStatus::Error => Some(("fail", "error")),
        ToolStatus::Denied => Some(("open", "denied")),
        ToolStatus::Unfinished => Some(("none", "unfinished")),
    };
    let shown = |value: &Value| {
        value
            .as_str()
            .map_or_else(|| format!("{value:#}"), str::to_owned)
    };
    html! {
        details.call {
            summary {
                strong { (call.name) }
                code { (shorten(&one_line(&shorten(gist, 400)), 160)) }
                @if call.in_subagent { span.tag.none { "sub-agent" } }
                @if let Some((tone, word)) = trouble { span.tag.(tone) { (word) } }
                @if let Some(ms) = call.duration_ms.filter(|ms| *ms >= 100) { small { (number::seconds(ms as f64 / 1000.0)) } }
            }
            @match call.input.as_object() {
                Some(input) => @for (name, value) in input { small { (name) } (block(&shown(value))) },
                None => (block(&shown(&call.input))),
            }
            @if !call.output.is_empty() { small { "result" } (block(&call.output)) }
        }
    }
}

fn ending(ending: &Ending) -> String {
    match ending {
        Ending::Completed => "The agent finished.".to_owned(),
        Ending::LimitReached => "The agent reached a turn or token limit.".to_owned(),
        Ending::WindowClosed => "The window for firing closed.".to_owned(),
        Ending::Decided => "Ended early, since its checks were decided.".to_owned(),
        Ending::TimedOut => "Time ran out.".to_owned(),
        Ending::Fault(fault) => super::parts::sentence(&fault.to_string()),
    }
}
