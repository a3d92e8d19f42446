//! Proves that a model on the user's own server can load a skill at all. Some servers drop the tools from a
//! request without a word, and small models ignore them. Either would make every skill look dead.

use std::sync::{Mutex, PoisonError};

use serde_json::json;
use skilltrial_core::{Cause, Ending, Spend, Unmeasured};
use skilltrial_models::{
    Block, ChatReply, ChatRequest, Connection, Message, Role, ToolSpec, render_listing,
};

use crate::{AgentOutput, AgentRequest};

const SKILL: &str = "tool-check";
const ORDER: &str = "Load the skill tool-check now: call the Skill tool, and write nothing else.";
const TRIES: usize = 2;
/// Room for a model that thinks first.
const MAX_TOKENS: u32 = 1024;

/// What is known of one model. `None` until a trial depends on it.
#[derive(Default)]
pub(super) struct Control(Mutex<Option<Result<(), Unmeasured>>>);

impl Control {
    pub fn passed() -> Self {
        Self(Mutex::new(Some(Ok(()))))
    }

    /// Takes the result from a trial in which no skill loaded, unless the model has shown that it can load one.
    pub fn vet(&self, ran: &mut AgentOutput, connection: &Connection, brief: &AgentRequest<'_>) {
        let transcript = &mut ran.transcript;
        if brief.answer_schema.is_some() || transcript.ending.fault().is_some() {
            return;
        }
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if transcript.activations.iter().any(|it| !it.explicit) {
            known.get_or_insert(Ok(()));
        }
        let verdict = known
            .clone()
            .unwrap_or_else(|| order(connection, brief, &mut transcript.spend));
        if verdict
            .as_ref()
            .err()
            .is_none_or(|fault| fault.cause == Cause::ToolsUnusable)
        {
            *known = Some(verdict.clone());
        }
        if let Err(fault) = verdict {
            transcript.ending = Ending::Fault(fault);
        }
    }
}

fn order(
    connection: &Connection,
    brief: &AgentRequest<'_>,
    spend: &mut Spend,
) -> Result<(), Unmeasured> {
    let input_schema = json!({"type": "object", "properties": {"skill": {"type": "string"}}, "required": ["skill"]});
    let request = ChatRequest {
        model: connection.model.clone(),
        system: render_listing(&[(SKILL.into(), "Use it when you are told to.".into())]),
        messages: vec![Message {
            role: Role::User,
            blocks: vec![Block::Text(ORDER.into())],
        }],
        tools: vec![ToolSpec {
            name: "Skill".into(),
            description: "Loads one of the listed skills.".into(),
            input_schema,
        }],
        force_tool: None,
        max_tokens: MAX_TOKENS,
        timeout: brief.timeout,
    };
    let mut ask = |request: &ChatRequest| -> Result<ChatReply, Unmeasured> {
        let reply = connection
            .chat
            .complete(request, brief.cancel)
            .map_err(|error| error.fault)?;
        *spend = *spend + reply.spend;
        Ok(reply)
    };
    let prompt_tokens = |reply: &ChatReply| {
        reply
            .spend
            .tokens
            .total()
            .saturating_sub(reply.spend.tokens.output)
    };
    let obeys = |block: &Block| matches!(block, Block::ToolUse { name, input, .. } if name == "Skill" && input["skill"] == SKILL);
    let mut with_tools = 0;
    for _ in 0..TRIES {
        let reply = ask(&request)?;
        if reply.blocks.iter().any(obeys) {
            return Ok(());
        }
        with_tools = prompt_tokens(&reply);
    }
    let without_tools = prompt_tokens(&ask(&ChatRequest {
        tools: Vec::new(),
        max_tokens: 1,
        ..request
    })?);
    let model = &connection.model;
    let detail = if with_tools > 0 && with_tools == without_tools {
        format!(
            "the server drops the tools from requests for {model}; give it a chat template that supports tools"
        )
    } else {
        format!(
            "{model} ignored an outright order to load a skill, {TRIES} times; use a model that can call tools"
        )
    };
    Err(Unmeasured::new(Cause::ToolsUnusable, detail))
}
