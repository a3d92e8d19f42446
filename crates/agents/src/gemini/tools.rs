//! Gemini CLI's tools, and what its calls of them are in a transcript.

use serde_json::json;
use skilltrial_core::ToolStatus;

use super::wire::{CallStatus, ChatCall};
use crate::event::{FinishedCall, Speaker};
use crate::headless::ToolName;

pub(super) const TOOLS: [ToolName; 13] = [
    ToolName::new("Skill", "activate_skill"),
    ToolName::new("Bash", "run_shell_command"),
    ToolName::new("Read", "read_file"),
    ToolName::new("Read", "read_many_files"),
    ToolName::new("Write", "write_file"),
    ToolName::new("Edit", "replace"),
    ToolName::new("Glob", "glob"),
    ToolName::new("Glob", "list_directory"),
    ToolName::new("Grep", "grep_search"),
    ToolName::new("WebFetch", "web_fetch"),
    ToolName::new("WebSearch", "google_web_search"),
    ToolName::new("Agent", "invoke_agent"),
    ToolName::new("TodoWrite", "write_todos"),
];
/// What our hook gives as its reason for ending the session. The skill's call then fails with it.
pub(super) const STOP_REASON: &str = "The skill has loaded, which ends this trial.";
const REFUSALS: [&str; 2] = ["denied by policy", "not found. Did you mean"];

pub(super) fn translate(
    call: ChatCall,
    speaker: Speaker,
    duration_ms: Option<u64>,
) -> FinishedCall {
    let tool = ToolName::common_for(&call.name, &TOOLS);
    let output = call.output().to_owned();
    let input = match tool {
        Some("Skill") => json!({"skill": call.args["name"]}),
        Some("Agent") => {
            json!({"subagent_type": call.args["agent_name"], "prompt": call.args["prompt"]})
        }
        _ => call.args,
    };
    FinishedCall {
        speaker,
        tool: tool.map_or(call.name, String::from),
        input,
        status: status(call.status, tool, &output),
        output,
        duration_ms,
    }
}

fn status(reported: CallStatus, tool: Option<&str>, output: &str) -> ToolStatus {
    let has_exit_code = || output.lines().any(|line| line.starts_with("Exit Code: "));
    let is_refusal = || REFUSALS.iter().any(|refusal| output.contains(refusal));
    match (reported, tool) {
        (CallStatus::Success, Some("Bash")) if has_exit_code() => ToolStatus::Error,
        (CallStatus::Success, _) => ToolStatus::Ok,
        (CallStatus::Error, Some("Skill")) if output.contains(STOP_REASON) => ToolStatus::Ok,
        (CallStatus::Error, Some(_)) if is_refusal() => ToolStatus::Denied,
        (CallStatus::Error, _) => ToolStatus::Error,
        (CallStatus::Cancelled | CallStatus::Open, _) => ToolStatus::Unfinished,
    }
}
