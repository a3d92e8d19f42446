//! OpenCode's tools, and what its calls of them are in a transcript.

use serde_json::{Map, Value, json};
use skilltrial_core::ToolStatus;

use super::wire::{CallState, Part};
use crate::event::{FinishedCall, Speaker};
use crate::headless::ToolName;
use crate::wire;

pub(super) const TOOLS: [ToolName; 12] = [
    ToolName::new("Skill", "skill"),
    ToolName::new("Bash", "bash"),
    ToolName::new("Read", "read"),
    ToolName::new("Write", "write"),
    ToolName::new("Edit", "edit"),
    ToolName::new("Edit", "apply_patch"),
    ToolName::new("Glob", "glob"),
    ToolName::new("Grep", "grep"),
    ToolName::new("WebFetch", "webfetch"),
    ToolName::new("WebSearch", "websearch"),
    ToolName::new("Agent", "task"),
    ToolName::new("TodoWrite", "todowrite"),
];
const REFUSALS: [&str; 2] = [
    "The user rejected permission",
    "The user has specified a rule",
];

pub(super) fn translate(part: Part, speaker: Speaker) -> FinishedCall {
    let state = part.state;
    let output = state
        .output
        .clone()
        .or(state.error.clone())
        .unwrap_or_default();
    // A call to a tool that is not on offer is passed to this one, which succeeds.
    let is_invalid = part.tool == "invalid";
    let name = if is_invalid {
        let called = state.input.get("tool").and_then(Value::as_str);
        called.unwrap_or_default()
    } else {
        &part.tool
    };
    let tool = ToolName::common_for(name, &TOOLS);
    let status = match status(&state, &output) {
        _ if is_invalid && tool.is_some() && output.contains("unavailable tool") => {
            ToolStatus::Denied
        }
        ToolStatus::Ok if is_invalid => ToolStatus::Error,
        status => status,
    };
    FinishedCall {
        speaker,
        tool: tool.unwrap_or(name).to_owned(),
        input: match tool {
            Some("Skill") => json!({"skill": state.input.get("name")}),
            _ => with_common_names(state.input),
        },
        status,
        output,
        duration_ms: wire::millis_between(state.time.start, state.time.end),
    }
}

fn status(state: &CallState, output: &str) -> ToolStatus {
    let command_failed = state.metadata.get("exit").is_some_and(|code| code != 0);
    match state.status.as_str() {
        "completed" if command_failed => ToolStatus::Error,
        "completed" => ToolStatus::Ok,
        "error" if REFUSALS.iter().any(|refusal| output.starts_with(refusal)) => ToolStatus::Denied,
        "error" => ToolStatus::Error,
        _ => ToolStatus::Unfinished,
    }
}

/// The arguments by Claude Code's names for them.
fn with_common_names(input: Map<String, Value>) -> Value {
    let mut renamed = Map::new();
    for (name, value) in input {
        let common = match name.as_str() {
            "filePath" => "file_path",
            "oldString" => "old_string",
            "newString" => "new_string",
            "replaceAll" => "replace_all",
            same => same,
        };
        renamed.insert(common.to_owned(), value);
    }
    renamed.into()
}
