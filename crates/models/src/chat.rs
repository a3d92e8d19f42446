//! One model turn with tools, the same over every provider's API.

use std::time::Duration;

use serde_json::Value;
use skilltrial_core::{Cancel, Cause, Spend, Unmeasured};

use crate::Image;

pub trait Chat: Send + Sync {
    /// One request, never retried. Returns promptly once `cancel` is set.
    fn complete(&self, request: &ChatRequest, cancel: &Cancel) -> Result<ChatReply, ChatError>;
}

#[derive(Clone, Debug)]
pub struct ChatRequest {
    pub model: String,
    pub system: String,
    pub messages: Vec<Message>,
    pub tools: Vec<ToolSpec>,
    /// The tool that the model must call.
    pub force_tool: Option<String>,
    pub max_tokens: u32,
    /// Past this the request fails with the cause `Stalled`.
    pub timeout: Duration,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Message {
    pub role: Role,
    pub blocks: Vec<Block>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    User,
    Assistant,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Block {
    Text(String),
    Image(Image),
    ToolUse {
        id: String,
        name: String,
        input: Value,
    },
    ToolResult {
        id: String,
        output: String,
        is_error: bool,
    },
    /// Something the provider wants back unchanged, such as signed reasoning.
    Opaque(Value),
}

#[derive(Clone, Debug, PartialEq)]
pub struct ToolSpec {
    pub name: String,
    pub description: String,
    pub input_schema: Value,
}

#[derive(Clone, Debug)]
pub struct ChatReply {
    pub blocks: Vec<Block>,
    pub stop: Stop,
    pub model: String,
    pub spend: Spend,
}

impl ChatReply {
    /// Why nothing can be measured from this reply, if it is a refusal.
    pub fn refusal(&self) -> Option<Unmeasured> {
        if self.stop != Stop::Refused {
            return None;
        }
        let detail = format!("the provider of {} refused to answer", self.model);
        Some(Unmeasured::new(Cause::RequestRejected, detail))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    /// The turn is over; any tool calls are waiting for results.
    Finished,
    /// The reply was cut off at the request's `max_tokens`.
    OutputLimit,
    /// The reply was cut off because the model's context is full.
    ContextFull,
    /// The provider's filter, or the model, declined. That says nothing about a skill.
    Refused,
}

#[derive(Clone, Debug)]
pub struct ChatError {
    pub fault: Unmeasured,
    pub retry_after: Option<Duration>,
}
