//! The parts of Gemini CLI's standard output and chat files that we read.

use serde::Deserialize;
use serde_json::Value;
use skilltrial_core::Usage;

use crate::wire::lenient_structs;

/// One line of standard output.
#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(super) enum StdoutEvent {
    Init(Init),
    Message(StreamedMessage),
    Error(ErrorMessage),
    Result(RunResult),
    #[serde(other)]
    Other,
}

lenient_structs! {
    pub(super) struct Init {
        pub session_id: Option<String>,
    }

    pub(super) struct StreamedMessage {
        pub role: String,
    }

    pub(super) struct ErrorMessage {
        pub message: Option<String>,
    }

    pub(super) struct RunResult {
        pub status: String,
        pub error: ErrorMessage,
        pub stats: TokenCounts,
    }

    /// One line of a chat file. A message is written again whenever it changes.
    pub(super) struct ChatEntry {
        /// Only the line that opens a file has this. It says whose chat the file holds.
        #[serde(rename = "kind")]
        pub chat_kind: Option<String>,
        #[serde(rename = "type")]
        pub author: String,
        pub id: String,
        pub model: String,
        pub content: String,
        pub tokens: Option<TokenCounts>,
        #[serde(rename = "toolCalls")]
        pub calls: Vec<ChatCall>,
    }

    pub(super) struct ChatCall {
        pub id: String,
        pub name: String,
        pub args: Value,
        pub status: CallStatus,
        /// When it got its present status.
        pub timestamp: String,
        result: Vec<ResultPart>,
    }

    struct ResultPart {
        #[serde(rename = "functionResponse")]
        function_response: FunctionResponse,
    }

    struct FunctionResponse {
        response: ToolResponse,
    }

    struct ToolResponse {
        output: Option<String>,
        error: Option<String>,
    }

    /// A message has the short names, and the result has the long ones. The result's `input` leaves
    /// out what was cached.
    pub(super) struct TokenCounts {
        input: u64,
        input_tokens: Option<u64>,
        cached: u64,
        total: u64,
        total_tokens: Option<u64>,
    }
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum CallStatus {
    Success,
    Error,
    Cancelled,
    #[default]
    #[serde(other)]
    Open,
}

impl ChatCall {
    pub fn output(&self) -> &str {
        let Some(part) = self.result.first() else {
            return "";
        };
        let ToolResponse { output, error } = &part.function_response.response;
        output.as_deref().or(error.as_deref()).unwrap_or_default()
    }
}

impl TokenCounts {
    /// The input includes what was cached, and only the total includes the model's thoughts.
    pub fn tokens(&self) -> Usage {
        let input = self.input_tokens.unwrap_or(self.input);
        let total = self.total_tokens.unwrap_or(self.total);
        Usage {
            input: input.saturating_sub(self.cached),
            output: total.saturating_sub(input),
            cache_read: self.cached,
            cache_write: 0,
        }
    }
}
