//! The parts of Claude Code's `stream-json` output that we read.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;
use skilltrial_core::Usage;

use crate::mcp_servers::McpServer;
use crate::wire::{Content, lenient_structs};

/// One line of standard output.
#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(super) enum Line {
    System(SystemEvent),
    StreamEvent(PartialMessage),
    Assistant(AssistantEvent),
    User(UserEvent),
    Result(ResultEvent),
    ControlRequest(ControlRequest),
    RateLimitEvent(RateLimitEvent),
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
#[serde(tag = "subtype", rename_all = "snake_case")]
pub(super) enum SystemEvent {
    Init(Init),
    TaskStarted(TaskStarted),
    Status(Status),
    ApiRetry(ApiRetry),
    ModelFallback,
    PermissionDenied(PermissionDenied),
    #[serde(other)]
    Other,
}

/// An event of the provider's own stream.
#[derive(Default, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(super) enum ProviderEvent {
    MessageStart(MessageStart),
    MessageDelta(MessageDelta),
    MessageStop,
    #[default]
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(super) enum Block {
    Text(TextBlock),
    ToolUse(ToolUse),
    ToolResult(ToolResult),
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
#[serde(untagged)]
pub(super) enum UserContent {
    Text(String),
    Blocks(Vec<Block>),
}

lenient_structs! {
    pub(super) struct Init {
        pub model: Option<String>,
        pub skills: Vec<String>,
        pub slash_commands: Vec<String>,
        pub mcp_servers: Vec<McpServer>,
    }

    pub(super) struct TaskStarted {
        pub tool_use_id: Option<String>,
        pub task_type: String,
    }

    pub(super) struct Status {
        pub status: String,
    }

    pub(super) struct ApiRetry {
        pub attempt: u64,
        pub max_retries: u64,
        pub error_status: Option<u16>,
        pub retry_delay_ms: Option<f64>,
    }

    pub(super) struct RateLimitEvent {
        pub rate_limit_info: UsageLimit,
    }

    /// Where a subscription stands against its limit.
    #[serde(rename_all = "camelCase")]
    pub(super) struct UsageLimit {
        pub status: String,
        /// In seconds since 1970.
        pub resets_at: Option<u64>,
        pub is_using_overage: bool,
    }

    pub(super) struct PermissionDenied {
        pub tool_use_id: String,
    }

    pub(super) struct PartialMessage {
        pub event: ProviderEvent,
    }

    pub(super) struct MessageStart {
        pub message: AssistantMessage,
    }

    pub(super) struct MessageDelta {
        pub usage: MessageUsage,
    }

    /// One block of a message. Each repeats the message's id and usage.
    pub(super) struct AssistantEvent {
        pub message: AssistantMessage,
        /// The call that started the sub-agent whose message this is.
        pub parent_tool_use_id: Option<String>,
        /// The kind of an API error, such as `rate_limit`.
        pub error: Option<String>,
    }

    pub(super) struct AssistantMessage {
        pub id: String,
        pub model: Option<String>,
        pub content: Vec<Block>,
        pub usage: MessageUsage,
    }

    pub(super) struct MessageUsage {
        input_tokens: u64,
        pub output_tokens: u64,
        cache_read_input_tokens: u64,
        cache_creation_input_tokens: u64,
    }

    pub(super) struct TextBlock {
        pub text: String,
    }

    pub(super) struct ToolUse {
        pub id: String,
        pub name: String,
        pub input: Value,
    }

    pub(super) struct ToolResult {
        pub tool_use_id: String,
        pub content: Content,
        pub is_error: bool,
    }

    pub(super) struct UserEvent {
        pub message: UserMessage,
        /// This is our own message, as Claude Code understood it.
        #[serde(rename = "isReplay")]
        pub is_replay: bool,
        /// Claude Code wrote this message itself, as it does with the body of a skill.
        #[serde(rename = "isSynthetic")]
        pub is_synthetic: bool,
        pub tool_use_result: ToolOutcome,
    }

    pub(super) struct UserMessage {
        pub content: Option<UserContent>,
    }

    pub(super) struct ToolOutcome {
        pub success: Option<bool>,
    }

    /// The end of the work on one message. Its figures cover the whole session so far.
    pub(super) struct ResultEvent {
        pub subtype: String,
        pub terminal_reason: String,
        pub is_error: bool,
        pub result: Option<String>,
        pub errors: Content,
        pub api_error_status: Option<u16>,
        pub structured_output: Value,
        pub total_cost_usd: Option<f64>,
        /// Unlike the result's `usage`, this includes sub-agents.
        #[serde(rename = "modelUsage")]
        model_usage: Option<BTreeMap<String, ModelUsage>>,
    }

    #[serde(rename_all = "camelCase")]
    struct ModelUsage {
        input_tokens: u64,
        output_tokens: u64,
        cache_read_input_tokens: u64,
        cache_creation_input_tokens: u64,
    }

    pub(super) struct ControlRequest {
        pub request_id: Value,
        pub request: ControlQuestion,
    }

    pub(super) struct ControlQuestion {
        pub subtype: String,
        pub tool_name: String,
        pub tool_use_id: String,
        pub input: Value,
        /// Why it asks. With `rule` or `hook`, it is the suite or the skill that wants the question.
        pub decision_reason_type: String,
    }
}

impl MessageUsage {
    pub fn tokens(&self) -> Usage {
        Usage {
            input: self.input_tokens,
            output: self.output_tokens,
            cache_read: self.cache_read_input_tokens,
            cache_write: self.cache_creation_input_tokens,
        }
    }
}

impl ResultEvent {
    pub fn tokens(&self) -> Option<Usage> {
        let mut sum = Usage::default();
        for model in self.model_usage.as_ref()?.values() {
            let tokens = Usage {
                input: model.input_tokens,
                output: model.output_tokens,
                cache_read: model.cache_read_input_tokens,
                cache_write: model.cache_creation_input_tokens,
            };
            sum = sum + tokens;
        }
        Some(sum)
    }
}
