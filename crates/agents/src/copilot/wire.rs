//! The parts of Copilot CLI's events that we read. Its standard output and its session file each
//! hold some of them, in the same form.

use serde_json::Value;
use skilltrial_core::Usage;

use crate::event::Speaker;
use crate::mcp_servers::McpServer;
use crate::wire::lenient_structs;

lenient_structs! {
    #[serde(rename_all = "camelCase")]
    pub(super) struct Event {
        #[serde(rename = "type")]
        pub kind: String,
        pub data: Value,
        pub timestamp: String,
        /// Only a sub-agent's events have this.
        agent_id: Option<String>,
        /// Only the closing `result` has this and the exit code.
        pub session_id: Option<String>,
        pub exit_code: Option<i32>,
    }

    pub(super) struct Message {
        pub content: String,
        pub model: Option<String>,
    }

    pub(super) struct UsageRecord {
        pub usage: RequestUsage,
    }

    #[serde(rename_all = "camelCase")]
    pub(super) struct RequestUsage {
        input_tokens: Option<u64>,
        output_tokens: u64,
        cache_read_tokens: u64,
        cache_write_tokens: u64,
        pub content_filter_triggered: bool,
    }

    #[serde(rename_all = "camelCase")]
    pub(super) struct CallStart {
        pub tool_call_id: String,
        pub tool_name: String,
        pub arguments: Value,
        pub mcp_server_name: Option<String>,
        pub mcp_tool_name: Option<String>,
    }

    #[serde(rename_all = "camelCase")]
    pub(super) struct CallResult {
        pub tool_call_id: String,
        pub success: bool,
        result: Message,
        pub error: CallError,
        pub shell_execution: ShellExecution,
        pub file_edits: Vec<FileEdit>,
    }

    pub(super) struct CallError {
        pub message: String,
        pub code: String,
    }

    #[serde(rename_all = "camelCase")]
    pub(super) struct ShellExecution {
        pub exit_code: Option<i64>,
    }

    pub(super) struct FileEdit {
        pub path: String,
        pub kind: String,
    }

    pub(super) struct HookStart {
        pub input: HookInput,
    }

    #[serde(rename_all = "camelCase")]
    pub(super) struct HookInput {
        pub tool_args: Value,
        pub tool_result: HookToolResult,
    }

    pub(super) struct HookToolResult {
        #[serde(rename = "textResultForLlm")]
        pub text: String,
    }

    pub(super) struct FoundSkills {
        pub skills: Vec<FoundSkill>,
    }

    pub(super) struct FoundSkill {
        pub name: String,
        pub source: String,
    }

    pub(super) struct McpServers {
        pub servers: Vec<McpServer>,
    }

    /// One failed request, or the error that ends the session.
    #[serde(rename_all = "camelCase")]
    pub(super) struct Failure {
        pub status_code: Option<u16>,
        #[serde(alias = "errorMessage")]
        pub message: String,
        pub error_type: String,
        pub error_code: String,
    }
}

impl Event {
    pub fn speaker(&self) -> Speaker {
        match self.agent_id {
            Some(_) => Speaker::Subagent,
            None => Speaker::Main,
        }
    }
}

impl RequestUsage {
    /// The input includes what was read from the cache and written to it.
    pub fn tokens(&self) -> Option<Usage> {
        let cached = self
            .cache_read_tokens
            .saturating_add(self.cache_write_tokens);
        Some(Usage {
            input: self.input_tokens?.saturating_sub(cached),
            output: self.output_tokens,
            cache_read: self.cache_read_tokens,
            cache_write: self.cache_write_tokens,
        })
    }
}

impl CallResult {
    pub fn succeeded_with(output: String) -> Self {
        Self {
            success: true,
            result: Message {
                content: output,
                model: None,
            },
            ..Self::default()
        }
    }

    pub fn output(&self) -> &str {
        if self.success {
            &self.result.content
        } else {
            &self.error.message
        }
    }
}
