//! The tools that the builtin agent offers its model.

use serde_json::{Map, Value, json};
use skilltrial_core::MockTool;
use skilltrial_models::{ANSWER_TOOL, ToolSpec};

use crate::{AgentRequest, Inquiry};

/// A trial is offered every tool, granted or not, so that its choices do not depend on the
/// isolation. A model role is offered only the granted ones.
pub(super) fn offered(request: &AgentRequest<'_>) -> Vec<ToolSpec> {
    let mut tools = vec![
        skill_tool("Loads the instructions of one of the listed skills."),
        with_text_arguments(
            "Read",
            "Returns the text of a file, or the names in a folder.",
            &["file_path"],
        ),
        with_text_arguments(
            "Write",
            "Creates or replaces a text file.",
            &["file_path", "content"],
        ),
        with_text_arguments(
            "Edit",
            "Replaces the one place in a file where old_string occurs.",
            &["file_path", "old_string", "new_string"],
        ),
        with_text_arguments(
            "Bash",
            "Runs a shell command in the working directory and returns its output.",
            &["command"],
        ),
    ];
    if request.user.is_some() {
        tools.push(question_tool());
    }
    for (name, mock) in mocked(request) {
        tools.push(ToolSpec {
            name,
            description: mock.description.clone(),
            input_schema: mock.input_schema.clone(),
        });
    }
    tools.retain(|tool| match request.answer_schema {
        Some(_) => request.grants.allows(&tool.name),
        None => !request.grants.disallowed.contains(&tool.name),
    });
    tools
}

/// The tools of the suite's mock servers, by their full names.
pub(super) fn mocked<'a>(
    request: &AgentRequest<'a>,
) -> impl Iterator<Item = (String, &'a MockTool)> {
    let servers = request.settings.mocks.iter();
    servers.flat_map(|server| server.tool_names().zip(&server.tools))
}

pub(super) fn skill_tool(description: &str) -> ToolSpec {
    with_text_arguments("Skill", description, &["skill"])
}

pub(super) fn answer_tool(schema: &Value) -> ToolSpec {
    ToolSpec {
        name: ANSWER_TOOL.to_owned(),
        description: "Gives your answer and ends the conversation.".to_owned(),
        input_schema: schema.clone(),
    }
}

fn question_tool() -> ToolSpec {
    let text = json!({"type": "string"});
    let option = json!({
        "type": "object",
        "properties": {"label": text, "description": text},
        "required": ["label"],
    });
    let question = json!({
        "type": "object",
        "properties": {
            "question": text,
            "options": {"type": "array", "items": option},
            "multiSelect": {"type": "boolean"},
        },
        "required": ["question"],
    });
    ToolSpec {
        name: Inquiry::TOOL.to_owned(),
        description: "Asks the user questions and returns the answers.".to_owned(),
        input_schema: json!({
            "type": "object",
            "properties": {"questions": {"type": "array", "items": question}},
            "required": ["questions"],
        }),
    }
}

fn with_text_arguments(name: &str, description: &str, arguments: &[&str]) -> ToolSpec {
    let mut properties = Map::new();
    for &argument in arguments {
        properties.insert(argument.to_owned(), json!({"type": "string"}));
    }
    ToolSpec {
        name: name.to_owned(),
        description: description.to_owned(),
        input_schema: json!({"type": "object", "properties": properties, "required": arguments}),
    }
}
