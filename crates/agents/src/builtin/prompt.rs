//! The builtin agent's first request to its model.

use skilltrial_models::{ANSWER_TOOL, Block, ChatRequest, Message, Role, render_listing};

use super::{tool_specs, tools};
use crate::{AgentRequest, Installed};

/// Nearly every model and server accepts this limit on a reply, which includes its thinking.
const MAX_TOKENS: u32 = 8192;
const SYSTEM: &str = include_str!("system.txt");
/// This is added to the system prompt of a trial without a user.
const ALONE: &str =
    "Nobody can answer questions, so make a sensible choice where the request leaves one open.\n";

/// `explicit` is the skill that the prompt calls by name.
pub(super) fn first_request(
    model: &str,
    request: &AgentRequest<'_>,
    listing: &[(String, String)],
    explicit: Option<&Installed>,
) -> ChatRequest {
    let mut blocks: Vec<_> = request.images.iter().cloned().map(Block::Image).collect();
    blocks.push(Block::Text(request.prompt.to_owned()));
    if let Some(skill) = explicit {
        blocks.push(Block::Text(tools::instructions(skill)));
    }
    let mut tools = tool_specs::offered(request);
    let mut force_tool = None;
    if let Some(schema) = request.answer_schema {
        if tools.is_empty() {
            force_tool = Some(ANSWER_TOOL.to_owned());
        }
        tools.push(tool_specs::answer_tool(schema));
    }
    ChatRequest {
        model: model.to_owned(),
        system: system_prompt(request, listing),
        messages: vec![Message {
            role: Role::User,
            blocks,
        }],
        tools,
        force_tool,
        max_tokens: MAX_TOKENS,
        timeout: request.timeout,
    }
}

/// Some models cannot be forced to call a tool, so a role is also told to.
pub(super) fn ask_for_answer() -> String {
    format!("Give your answer by calling the {ANSWER_TOOL} tool.")
}

fn system_prompt(request: &AgentRequest<'_>, listing: &[(String, String)]) -> String {
    let given = request.settings.system_prompt.as_deref();
    let mut system = String::new();
    if given.is_none() || !request.settings.replace_system_prompt {
        system += SYSTEM;
        if request.user.is_none() {
            system += ALONE;
        }
    }
    system += given.unwrap_or_default();
    if request.answer_schema.is_some() {
        system += &format!("\n\n{}", ask_for_answer());
    }
    if !listing.is_empty() {
        system += &format!("\n{}", render_listing(listing));
    }
    system
}
