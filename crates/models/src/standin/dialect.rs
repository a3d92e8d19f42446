//! Lets one script drive every agent. Scripts call tools by Claude Code's names; where a request
//! offers no tool of that name, the call goes to the one that does the same job.

use serde_json::{Value, json};

use super::ModelRequest;
use super::turn::TurnContent;
use crate::ANSWER_TOOL;
use crate::json::items;

/// For each of our tools: its argument, and other agents' names for it.
const EQUIVALENTS: [(&str, &str, &[&str]); 4] = [
    (
        "Skill",
        "skill",
        &["activate_skill", "skill", "load_skill", "use_skill"],
    ),
    (
        "Read",
        "file_path",
        &["read_file", "read", "view_file", "view"],
    ),
    (
        "Write",
        "file_path",
        &["write_file", "write", "create_file", "create"],
    ),
    (
        "Bash",
        "command",
        &[
            "run_shell_command",
            "bash",
            "exec_command",
            "shell",
            "run_command",
        ],
    ),
];
/// Codex's default models reach every tool through a script given to this one.
const SCRIPT_TOOL: &str = "exec";

pub(super) fn translate(calls: Vec<(String, Value)>, request: &ModelRequest) -> TurnContent {
    let tools = request.tool_schemas();
    match calls.as_slice() {
        [(name, answer)] if name == ANSWER_TOOL && !tools.iter().any(|(tool, _)| tool == name) => {
            TurnContent::Text(answer.to_string())
        }
        _ => TurnContent::Calls(
            calls
                .into_iter()
                .map(|call| equivalent(&call, &tools, request).unwrap_or(call))
                .collect(),
        ),
    }
}

/// Whether the model has some way to load a listed skill.
pub(super) fn can_load_skills(request: &ModelRequest) -> bool {
    let tools = request.tools();
    let (_, _, others) = EQUIVALENTS[0];
    let is_shell = |tool: &str| [SCRIPT_TOOL, "exec_command"].contains(&tool);
    tools
        .iter()
        .any(|tool| tool == "Skill" || others.contains(&tool.as_str()) || is_shell(tool))
}

fn equivalent(
    (name, input): &(String, Value),
    tools: &[(String, Value)],
    request: &ModelRequest,
) -> Option<(String, Value)> {
    let (_, argument, others) = EQUIVALENTS.iter().find(|(ours, ..)| ours == name)?;
    let subject = input[argument].as_str()?;
    let offered = |name: &str| tools.iter().find(|(tool, _)| tool == name);
    if offered(name).is_some() {
        return None;
    }
    if let Some((tool, schema)) = others.iter().find_map(|name| offered(name)) {
        let properties = schema["properties"]
            .as_object()
            .into_iter()
            .flatten()
            .map(|(name, _)| name.as_str());
        let mut parameters = items(&schema["required"])
            .iter()
            .filter_map(Value::as_str)
            .chain(properties);
        let content_name = match schema["properties"].get("file_text") {
            Some(_) => "file_text",
            None => "content",
        };
        let mut arguments = json!({ parameters.find(|name| *name != content_name)?: subject });
        if let Some(content) = input.get("content") {
            arguments[content_name] = content.clone();
        }
        return Some((tool.clone(), arguments));
    }
    // Claude Code withholds a tool on purpose, so a script must not get round that.
    if EQUIVALENTS.iter().any(|(ours, ..)| offered(ours).is_some()) {
        return None;
    }
    let by = |name: &str, input: Value| equivalent(&(name.to_owned(), input), tools, request);
    match name.as_str() {
        "Skill" => {
            let file = input["file_path"]
                .as_str()
                .map(String::from)
                .or_else(|| request.skill_file(subject))?;
            by("Read", json!({ "file_path": file }))
        }
        "Read" => by(
            "Bash",
            json!({ "command": format!("cat {}", quote(subject)) }),
        ),
        "Write" => {
            let command = format!(
                "printf %s {} > {}",
                quote(input["content"].as_str()?),
                quote(subject)
            );
            by("Bash", json!({ "command": command }))
        }
        _ => offered(SCRIPT_TOOL).map(|(tool, _)| {
            (
                tool.clone(),
                json!(format!(
                    "text(await tools.exec_command({}))",
                    json!({ "cmd": subject })
                )),
            )
        }),
    }
}

fn quote(word: &str) -> String {
    format!("'{}'", word.replace('\'', r"'\''"))
}
