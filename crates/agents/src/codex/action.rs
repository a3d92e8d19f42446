//! What Codex's tool calls did, by Claude Code's names for the tools.

use serde_json::{Value, json};
use skilltrial_core::ToolStatus;

use super::skill_reads;
use crate::headless::{items, text};

/// A command that Codex's sandbox stops leaves no item, only one of these in the call's output.
const REFUSALS: [&str; 2] = [
    "Read-only file system",
    "rejected by user approval settings",
];
/// The same, but also what a command gets for using a network that the suite has switched off.
const NOT_PERMITTED: &str = "Operation not permitted";
/// These always get an item, if not by the time that they return.
const REPORTED_LATER: [&str; 2] = ["exec_command", "apply_patch"];

pub(super) struct Action {
    pub tool: String,
    pub input: Value,
    pub status: ToolStatus,
    pub output: String,
    pub duration_ms: Option<u64>,
}

impl Action {
    /// What a call did that is not among `reported`, as far as its output tells.
    pub fn unreported(
        tool: String,
        input: Value,
        output: &str,
        reported: &[Self],
        has_network: bool,
    ) -> Option<Self> {
        let shows = |phrase: &str| {
            output.contains(phrase) && !reported.iter().any(|it| it.output.contains(phrase))
        };
        let status = if REFUSALS.into_iter().any(shows) || (has_network && shows(NOT_PERMITTED)) {
            ToolStatus::Denied
        } else if shows(NOT_PERMITTED) || shows("Permission denied") {
            ToolStatus::Error
        } else if reported.is_empty() && !REPORTED_LATER.contains(&tool.as_str()) {
            // Not as `Bash`: a command that is still running gets an item when it ends.
            let (tool, input) = if tool == "exec" {
                (tool, input)
            } else {
                plain_call(tool, input)
            };
            return Some(Self {
                tool,
                input,
                status: ToolStatus::Ok,
                output: output.to_owned(),
                duration_ms: None,
            });
        } else {
            return None;
        };
        let (tool, input) = plain_call(tool, input);
        Some(Self {
            tool,
            input,
            status,
            output: output.to_owned(),
            duration_ms: None,
        })
    }

    pub fn skill_folder(&self) -> Option<&str> {
        self.input["file_path"]
            .as_str()
            .filter(|_| self.tool == "Read")
            .and_then(skill_reads::folder_of)
    }
}

/// What a completed item did.
pub(super) fn actions(event: &Value) -> Vec<Action> {
    let item = &event["item"];
    let status = match text(&item["status"]) {
        "declined" => ToolStatus::Denied,
        "failed" => ToolStatus::Error,
        _ => ToolStatus::Ok,
    };
    let duration_ms = event["completed_at_ms"]
        .as_u64()
        .zip(event["started_at_ms"].as_u64())
        .map(|(end, start)| end.saturating_sub(start));
    let action = |tool: &str, input, output: &str| Action {
        tool: tool.to_owned(),
        input,
        status,
        output: output.to_owned(),
        duration_ms,
    };
    match text(&item["type"]) {
        "CommandExecution" => {
            let (command, output) = (
                items(&item["command"]).last(),
                text(&item["aggregated_output"]),
            );
            match items(&item["parsed_cmd"]) {
                [only] if only["type"] == "read" => {
                    vec![action(
                        "Read",
                        json!({"file_path": only["path"], "command": command}),
                        output,
                    )]
                }
                _ => vec![action("Bash", json!({ "command": command }), output)],
            }
        }
        "FileChange" => {
            let change = |(path, change): (&String, &Value)| match change
                .get("content")
                .filter(|_| change["type"] == "add")
            {
                Some(content) => {
                    action("Write", json!({"file_path": path, "content": content}), "")
                }
                None => action(
                    "Edit",
                    json!({"file_path": path, "patch": change["unified_diff"]}),
                    "",
                ),
            };
            item["changes"]
                .as_object()
                .into_iter()
                .flatten()
                .map(change)
                .collect()
        }
        "McpToolCall" => {
            let tool = format!("mcp__{}__{}", text(&item["server"]), text(&item["tool"]));
            let output = joined(&item["result"]["content"]) + text(&item["error"]["message"]);
            vec![action(&tool, item["arguments"].clone(), &output)]
        }
        "WebSearch" => vec![action("WebSearch", json!({"query": item["query"]}), "")],
        "ImageView" => vec![action("Read", json!({"file_path": item["path"]}), "")],
        _ => Vec::new(),
    }
}

/// A call that left no item, as well as its own name and input describe it.
pub(super) fn plain_call(tool: String, input: Value) -> (String, Value) {
    let script = text(&input["input"]);
    let command = || {
        let after = script
            .split_once("exec_command(")?
            .1
            .split_once("cmd")?
            .1
            .split_once(':')?
            .1;
        serde_json::Deserializer::from_str(after)
            .into_iter::<String>()
            .next()?
            .ok()
    };
    match (
        tool.as_str(),
        input["cmd"].as_str().map(String::from).or_else(command),
    ) {
        ("exec" | "exec_command", Some(command)) => ("Bash".into(), json!({ "command": command })),
        ("spawn_agent", _) => ("Agent".into(), input),
        ("update_plan", _) => ("TodoWrite".into(), input),
        _ => (tool, input),
    }
}

/// Content is a string or a list of blocks.
pub(super) fn joined(content: &Value) -> String {
    let blocks = items(content)
        .iter()
        .filter_map(|block| block["text"].as_str());
    Vec::from_iter(content.as_str().into_iter().chain(blocks)).join("\n")
}
