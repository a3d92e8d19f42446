//! The parts of Codex's standard output and rollout files that we read.

use serde::Deserialize;
use serde_json::{Map, Value};
use skilltrial_core::Usage;

use crate::wire::{Content, lenient_structs};

/// One line of standard output.
#[derive(Deserialize)]
#[serde(tag = "type")]
pub(super) enum StdoutEvent {
    #[serde(rename = "thread.started")]
    ThreadStarted { thread_id: String },
    #[serde(rename = "turn.completed")]
    TurnCompleted,
    #[serde(rename = "turn.failed")]
    TurnFailed(TurnFailure),
    #[serde(rename = "error")]
    Error(ErrorMessage),
    #[serde(other)]
    Other,
}

/// One line of a rollout file.
#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(super) enum RolloutEntry {
    SessionMeta {
        payload: SessionMeta,
    },
    ResponseItem {
        payload: ResponseItem,
    },
    EventMsg {
        payload: EventMessage,
    },
    TokenUsageRecord {
        payload: UsageRecord,
    },
    #[serde(other)]
    Other,
}

lenient_structs! {
    pub(super) struct TurnFailure {
        pub error: ErrorMessage,
    }

    pub(super) struct ErrorMessage {
        pub message: String,
    }

    pub(super) struct SessionMeta {
        /// A string for the main agent, and an object with the key `subagent` for a sub-agent.
        pub source: Value,
    }

    /// One item of the conversation as the model sees it.
    pub(super) struct ResponseItem {
        #[serde(rename = "type")]
        pub kind: String,
        pub id: Option<String>,
        pub role: String,
        pub content: Content,
        pub call_id: String,
        pub name: String,
        /// The input of a function, as JSON text.
        pub arguments: String,
        /// The input of a custom tool, such as the script of `exec`.
        pub input: Value,
        pub output: Content,
    }

    pub(super) struct EventMessage {
        #[serde(rename = "type")]
        pub kind: String,
        pub item: CompletedItem,
        pub started_at_ms: Option<u64>,
        pub completed_at_ms: Option<u64>,
    }

    /// Something that a tool did. Which fields it has depends on its kind.
    pub(super) struct CompletedItem {
        #[serde(rename = "type")]
        pub kind: ItemKind,
        pub id: Option<String>,
        pub status: String,
        /// The shell, its flag and the command.
        pub command: Vec<String>,
        pub parsed_cmd: Vec<ParsedCommand>,
        pub aggregated_output: String,
        /// A [`FileChange`] for each path.
        pub changes: Map<String, Value>,
        pub server: String,
        pub tool: String,
        pub arguments: Value,
        pub result: McpResult,
        pub error: ErrorMessage,
        pub query: Option<String>,
        pub path: Option<String>,
    }

    pub(super) struct ParsedCommand {
        #[serde(rename = "type")]
        pub kind: String,
        pub path: Option<String>,
    }

    pub(super) struct FileChange {
        #[serde(rename = "type")]
        pub kind: String,
        pub content: Option<String>,
        pub unified_diff: Option<String>,
    }

    pub(super) struct McpResult {
        pub content: Content,
    }

    pub(super) struct UsageRecord {
        pub response_id: Option<String>,
        pub model: String,
        usage: TokenCounts,
    }

    struct TokenCounts {
        /// This includes what was read from the cache and written to it.
        input_tokens: u64,
        cached_input_tokens: u64,
        cache_write_input_tokens: u64,
        output_tokens: u64,
    }
}

#[derive(Default, Deserialize)]
pub(super) enum ItemKind {
    CommandExecution,
    FileChange,
    McpToolCall,
    WebSearch,
    ImageView,
    #[default]
    #[serde(other)]
    Other,
}

impl RolloutEntry {
    pub fn id(&self) -> Option<&str> {
        match self {
            Self::ResponseItem { payload } => payload.id.as_deref(),
            Self::EventMsg { payload } => payload.item.id.as_deref(),
            Self::TokenUsageRecord { payload } => payload.response_id.as_deref(),
            Self::SessionMeta { .. } | Self::Other => None,
        }
    }
}

impl UsageRecord {
    /// `None` if the provider gave no counts.
    pub fn tokens(&self) -> Option<Usage> {
        let counts = &self.usage;
        let tokens = Usage {
            input: counts
                .input_tokens
                .saturating_sub(counts.cached_input_tokens)
                .saturating_sub(counts.cache_write_input_tokens),
            output: counts.output_tokens,
            cache_read: counts.cached_input_tokens,
            cache_write: counts.cache_write_input_tokens,
        };
        (tokens.total() > 0).then_some(tokens)
    }
}
