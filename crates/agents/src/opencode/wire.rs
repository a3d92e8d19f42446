//! The parts of OpenCode's standard output and exported sessions that we read.

use serde::Deserialize;
use serde_json::{Map, Value};
use skilltrial_core::Usage;

use crate::wire::lenient_structs;

lenient_structs! {
    /// One line of standard output.
    pub(super) struct StdoutEvent {
        #[serde(rename = "type")]
        pub kind: EventKind,
        #[serde(rename = "sessionID")]
        pub session_id: Option<String>,
        pub part: Part,
        pub error: ErrorEvent,
    }

    /// A piece of a message. Which fields it has depends on its kind.
    pub(super) struct Part {
        #[serde(rename = "type")]
        pub kind: String,
        pub text: String,
        pub tool: String,
        pub state: CallState,
        /// Why a step ended.
        pub reason: String,
        tokens: TokenCounts,
        cost: f64,
    }

    pub(super) struct CallState {
        pub status: String,
        pub input: Map<String, Value>,
        pub output: Option<String>,
        pub error: Option<String>,
        /// A command's `exit` is here, and is null if it was killed. So is a sub-agent's `sessionId`.
        pub metadata: Map<String, Value>,
        pub time: CallTime,
    }

    pub(super) struct CallTime {
        pub start: Option<u64>,
        pub end: Option<u64>,
    }

    struct TokenCounts {
        input: u64,
        output: u64,
        reasoning: u64,
        cache: CacheCounts,
    }

    struct CacheCounts {
        read: u64,
        write: u64,
    }

    pub(super) struct ErrorEvent {
        pub name: String,
        pub data: ErrorData,
    }

    #[serde(rename_all = "camelCase")]
    pub(super) struct ErrorData {
        pub message: String,
        pub status_code: Option<u16>,
        pub response_body: String,
        pub response_headers: ResponseHeaders,
    }

    pub(super) struct ResponseHeaders {
        #[serde(rename = "retry-after")]
        pub retry_after: String,
    }

    pub(super) struct ExportedMessage {
        pub parts: Vec<Part>,
    }
}

/// What `opencode export` prints. Without its messages, nothing is known of the sub-agent.
#[derive(Deserialize)]
pub(super) struct ExportedSession {
    pub messages: Vec<ExportedMessage>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum EventKind {
    StepStart,
    Text,
    ToolUse,
    StepFinish,
    Error,
    #[default]
    #[serde(other)]
    Other,
}

impl Part {
    /// OpenCode reports 0 for counts that the provider left out.
    pub fn tokens(&self) -> Option<Usage> {
        let counts = &self.tokens;
        let tokens = Usage {
            input: counts.input,
            output: counts.output.saturating_add(counts.reasoning),
            cache_read: counts.cache.read,
            cache_write: counts.cache.write,
        };
        (tokens.total() > 0).then_some(tokens)
    }

    /// OpenCode reports 0 for a price that it does not know.
    pub fn usd(&self) -> Option<f64> {
        (self.cost > 0.0).then_some(self.cost)
    }
}
