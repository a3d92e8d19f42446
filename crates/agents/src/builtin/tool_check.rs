//! Proves that a model on the user's own server can load a skill at all. Some servers drop the
//! tools from a request without a word, and small models ignore them. Either would make every
//! skill look dead.

use parking_lot::Mutex;
use skilltrial_core::{Cause, Ending, Spend, Transcript, Unmeasured};
use skilltrial_models::{Block, ChatReply, ChatRequest, Connection, Message, Role, render_listing};

use super::tool_specs;
use crate::AgentRequest;

const SKILL: &str = "tool-check";
const ORDER: &str = "Load the skill tool-check now: call the Skill tool, and write nothing else.";
const TRIES: usize = 2;
/// This leaves room for a model that thinks first.
const MAX_TOKENS: u32 = 1024;

/// What is known of one model.
#[derive(Default)]
pub(super) struct ToolCheck {
    /// It is `None` until a trial depends on it.
    result: Mutex<Option<Result<(), Unmeasured>>>,
}

impl ToolCheck {
    pub fn passed() -> Self {
        Self {
            result: Mutex::new(Some(Ok(()))),
        }
    }

    /// Makes a trial unmeasured, unless its model has shown that it can load a skill.
    pub fn apply(
        &self,
        transcript: &mut Transcript,
        connection: &Connection,
        request: &AgentRequest<'_>,
    ) {
        if request.answer_schema.is_some() || transcript.ending.fault().is_some() {
            return;
        }
        let mut known = self.result.lock();
        let result = match &*known {
            Some(result) => result.clone(),
            None if transcript.activations.iter().any(|it| !it.explicit) => Ok(()),
            None => order_a_load(connection, request, &mut transcript.spend),
        };
        // Any other fault, such as an outage, says nothing about the model.
        let is_lasting = match &result {
            Ok(()) => true,
            Err(fault) => fault.cause == Cause::ToolsUnusable,
        };
        if is_lasting {
            *known = Some(result.clone());
        }
        if let Err(fault) = result {
            transcript.ending = Ending::Fault(fault);
        }
    }
}

/// Orders the model to load a skill, and adds what that takes to `spend`.
fn order_a_load(
    connection: &Connection,
    request: &AgentRequest<'_>,
    spend: &mut Spend,
) -> Result<(), Unmeasured> {
    let mut ask = |order: &ChatRequest| -> Result<ChatReply, Unmeasured> {
        let reply = connection.chat.complete(order, request.cancel);
        let reply = reply.map_err(|error| error.fault)?;
        *spend = *spend + reply.spend;
        reply.refusal().map_or(Ok(reply), Err)
    };
    let order = ChatRequest {
        model: connection.model.clone(),
        system: render_listing(&[(SKILL.into(), "Use it when you are told to.".into())]),
        messages: vec![Message {
            role: Role::User,
            blocks: vec![Block::Text(ORDER.into())],
        }],
        tools: vec![tool_specs::skill_tool("Loads one of the listed skills.")],
        force_tool: None,
        max_tokens: MAX_TOKENS,
        timeout: request.timeout,
    };
    let mut with_tools = 0;
    for _ in 0..TRIES {
        let reply = ask(&order)?;
        if reply.blocks.iter().any(loads_the_skill) {
            return Ok(());
        }
        with_tools = prompt_tokens(&reply);
    }
    // If the prompt is no shorter without the tools, they never reached the model.
    let without_tools = prompt_tokens(&ask(&ChatRequest {
        tools: Vec::new(),
        max_tokens: 1,
        ..order
    })?);
    let model = &connection.model;
    let detail = if with_tools > 0 && with_tools == without_tools {
        format!(
            "the server drops the tools from requests for {model}; \
             give it a chat template that supports tools"
        )
    } else {
        format!(
            "{model} ignored an outright order to load a skill, {TRIES} times; \
             use a model that can call tools"
        )
    };
    Err(Unmeasured::new(Cause::ToolsUnusable, detail))
}

fn loads_the_skill(block: &Block) -> bool {
    matches!(block, Block::ToolUse { name, input, .. } if name == "Skill" && input["skill"] == SKILL)
}

fn prompt_tokens(reply: &ChatReply) -> u64 {
    let tokens = reply.spend.tokens;
    tokens.total().saturating_sub(tokens.output)
}
