//! Copilot CLI's tools, and what its calls of them are in a transcript.

use std::sync::LazyLock;

use serde_json::{Value, json};
use skilltrial_core::{COPILOT_ARGUMENTS, COPILOT_TOOLS, ToolStatus};

use super::wire::{CallResult, CallStart};
use crate::event::{FinishedCall, Speaker};
use crate::headless::ToolName;

pub(super) static TOOLS: LazyLock<[ToolName; COPILOT_TOOLS.len()]> =
    LazyLock::new(|| COPILOT_TOOLS.map(|(own, common)| ToolName::new(common, own)));

/// How the result of the `skill` tool begins when the skill has loaded.
pub(super) fn loaded_message(skill: &str) -> String {
    format!("Skill \"{skill}\" loaded successfully")
}

/// The skill that such a result names. The model may have written its name in other capitals.
pub(super) fn skill_loaded_in(output: &str) -> Option<&str> {
    let rest = output.strip_prefix("Skill \"")?;
    Some(rest.split_once("\" loaded successfully")?.0)
}

/// A patch gives a call for each file that it changed. Any other call gives one.
pub(super) fn translate(
    call: &CallStart,
    result: Option<&CallResult>,
    speaker: Speaker,
    duration_ms: Option<u64>,
) -> Vec<FinishedCall> {
    let common = ToolName::common_for(&call.tool_name, &*TOOLS);
    let output = result.map_or("", CallResult::output);
    let finished = |tool: &str, input: Value| FinishedCall {
        speaker,
        tool: tool.to_owned(),
        input,
        status: result.map_or(ToolStatus::Unfinished, |it| status(it, common)),
        output: output.to_owned(),
        duration_ms,
    };
    if let (Some(server), Some(tool)) = (&call.mcp_server_name, &call.mcp_tool_name) {
        let name = format!("mcp__{server}__{tool}");
        return vec![finished(&name, call.arguments.clone())];
    }
    if call.tool_name == "apply_patch" {
        let patch = &call.arguments;
        let mut calls = Vec::new();
        for edit in result.iter().flat_map(|result| &result.file_edits) {
            let tool = if edit.kind == "create" {
                "Write"
            } else {
                "Edit"
            };
            calls.push(finished(
                tool,
                json!({"file_path": edit.path, "patch": patch}),
            ));
        }
        if calls.is_empty() {
            calls.push(finished("Edit", json!({ "patch": patch })));
        }
        return calls;
    }
    let input = match (common, skill_loaded_in(output)) {
        (Some("Skill"), Some(skill)) => json!({ "skill": skill }),
        (Some(tool), _) => with_common_names(tool, call.arguments.clone()),
        (None, _) => call.arguments.clone(),
    };
    vec![finished(common.unwrap_or(&call.tool_name), input)]
}

fn status(result: &CallResult, common: Option<&str>) -> ToolStatus {
    if result.success {
        return match result.shell_execution.exit_code {
            None | Some(0) => ToolStatus::Ok,
            Some(_) => ToolStatus::Error,
        };
    }
    let message = &result.error.message;
    let is_withheld =
        common.is_some() && message.starts_with("Tool '") && message.ends_with("' does not exist.");
    if is_withheld || result.error.code == "denied" {
        ToolStatus::Denied
    } else {
        ToolStatus::Error
    }
}

fn with_common_names(tool: &str, mut input: Value) -> Value {
    if let Some(arguments) = input.as_object_mut() {
        for (tools, own, common) in COPILOT_ARGUMENTS {
            if tools.contains(&tool)
                && let Some(value) = arguments.remove(own)
            {
                arguments.insert(common.to_owned(), value);
            }
        }
    }
    input
}
