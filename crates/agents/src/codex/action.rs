//! What Codex's tool calls did, by Claude Code's names for the tools.

use serde_json::{Value, json};
use skilltrial_core::ToolStatus;

use super::wire::{EventMessage, FileChange, ItemKind};
use crate::event::{AgentEvent, FinishedCall, Speaker};
use crate::wire;

/// A command that Codex's sandbox stops leaves no item, only one of these in the call's output.
const REFUSALS: [&str; 2] = [
    "Read-only file system",
    "rejected by user approval settings",
];
/// This is a refusal too, unless a command used a network that the suite has switched off.
const NOT_PERMITTED: &str = "Operation not permitted";
/// These tools always get an item, if not by the time that they return.
const REPORTED_LATER: [&str; 2] = ["exec_command", "apply_patch"];

/// One thing that a call did.
pub(super) struct Action {
    pub tool: String,
    pub input: Value,
    pub status: ToolStatus,
    pub output: String,
    pub duration_ms: Option<u64>,
}

impl Action {
    pub fn into_event(self, speaker: Speaker) -> AgentEvent {
        AgentEvent::Called(FinishedCall {
            speaker,
            tool: self.tool,
            input: self.input,
            status: self.status,
            output: self.output,
            duration_ms: self.duration_ms,
        })
    }
}

/// What a completed item did.
pub(super) fn completed(event: EventMessage) -> Vec<Action> {
    let item = event.item;
    let status = match item.status.as_str() {
        "declined" => ToolStatus::Denied,
        "failed" => ToolStatus::Error,
        _ => ToolStatus::Ok,
    };
    let duration_ms = wire::millis_between(event.started_at_ms, event.completed_at_ms);
    let action = |tool: &str, input, output: &str| Action {
        tool: tool.to_owned(),
        input,
        status,
        output: output.to_owned(),
        duration_ms,
    };
    match item.kind {
        ItemKind::CommandExecution => {
            let command = item.command.last();
            let output = &item.aggregated_output;
            match item.parsed_cmd.as_slice() {
                [only] if only.kind == "read" => {
                    let input = json!({"file_path": only.path, "command": command});
                    vec![action("Read", input, output)]
                }
                _ => vec![action("Bash", json!({ "command": command }), output)],
            }
        }
        ItemKind::FileChange => {
            let mut actions = Vec::new();
            for (path, change) in &item.changes {
                let change: FileChange = wire::read(change);
                if change.kind == "add" && change.content.is_some() {
                    let input = json!({"file_path": path, "content": change.content});
                    actions.push(action("Write", input, ""));
                } else {
                    let input = json!({"file_path": path, "patch": change.unified_diff});
                    actions.push(action("Edit", input, ""));
                }
            }
            actions
        }
        ItemKind::McpToolCall => {
            let tool = format!("mcp__{}__{}", item.server, item.tool);
            let output = item.result.content.text() + &item.error.message;
            vec![action(&tool, item.arguments, &output)]
        }
        ItemKind::WebSearch => vec![action("WebSearch", json!({"query": item.query}), "")],
        ItemKind::ImageView => vec![action("Read", json!({"file_path": item.path}), "")],
        ItemKind::Other => Vec::new(),
    }
}

/// A call as the model made it.
pub(super) struct ModelCall {
    pub tool: String,
    pub input: Value,
}

impl ModelCall {
    /// What the call did that is not among `reported`, as far as its output tells.
    pub fn unreported_action(
        self,
        output: &str,
        reported: &[Action],
        has_network: bool,
    ) -> Option<Action> {
        let shows = |phrase: &str| {
            output.contains(phrase) && !reported.iter().any(|it| it.output.contains(phrase))
        };
        if REFUSALS.into_iter().any(shows) || (has_network && shows(NOT_PERMITTED)) {
            Some(self.by_plain_name().into_action(ToolStatus::Denied, output))
        } else if shows(NOT_PERMITTED) || shows("Permission denied") {
            Some(self.by_plain_name().into_action(ToolStatus::Error, output))
        } else if !reported.is_empty() || REPORTED_LATER.contains(&self.tool.as_str()) {
            None
        } else if self.tool == "exec" && self.shell_command().is_some() {
            // The command's item is still to come: it is running, or Codex is slow to write it.
            None
        } else if self.tool == "exec" {
            Some(self.into_action(ToolStatus::Ok, output))
        } else {
            Some(self.by_plain_name().into_action(ToolStatus::Ok, output))
        }
    }

    /// The call by Claude Code's name for it, as well as its own name and input tell.
    pub fn by_plain_name(self) -> Self {
        let (tool, input) = match (self.tool.as_str(), self.shell_command()) {
            ("exec" | "exec_command", Some(command)) => ("Bash", json!({ "command": command })),
            ("spawn_agent", _) => ("Agent", self.input),
            ("update_plan", _) => ("TodoWrite", self.input),
            _ => return self,
        };
        Self {
            tool: tool.to_owned(),
            input,
        }
    }

    pub fn into_action(self, status: ToolStatus, output: &str) -> Action {
        Action {
            tool: self.tool,
            input: self.input,
            status,
            output: output.to_owned(),
            duration_ms: None,
        }
    }

    /// The command is an argument, or stands in a script as `exec_command({"cmd": "…"})`.
    fn shell_command(&self) -> Option<String> {
        if let Some(command) = self.input["cmd"].as_str() {
            return Some(command.to_owned());
        }
        let script = self.input["input"].as_str()?;
        let (_, arguments) = script.split_once("exec_command(")?;
        let (_, after_key) = arguments.split_once("cmd")?;
        let (_, value) = after_key.split_once(':')?;
        let mut strings = serde_json::Deserializer::from_str(value).into_iter();
        strings.next()?.ok()
    }
}
