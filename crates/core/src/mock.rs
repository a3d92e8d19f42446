//! MCP servers that give fixed answers. Each holds all that it needs, so it can run anywhere.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MockServer {
    /// The name in `mcp__<name>__<tool>`.
    pub name: String,
    pub tools: Vec<MockTool>,
}

impl MockServer {
    /// The names by which an agent calls the tools.
    pub fn tool_names(&self) -> impl Iterator<Item = String> {
        self.tools
            .iter()
            .map(|tool| format!("mcp__{}__{}", self.name, tool.name))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MockTool {
    pub name: String,
    pub description: String,
    pub input_schema: Value,
    /// `{{input.FIELD}}` and `{{file:NAME}}` are filled in, and NAME may hold `{input.FIELD}`.
    pub reply: String,
    /// The reply is a tool error.
    pub error: bool,
    /// What a call's input must hold, by dotted path.
    pub expect: BTreeMap<String, Expected>,
    /// The text of each file that the reply can name.
    pub files: BTreeMap<String, String>,
}

/// What one field of a call's input must be.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Expected {
    /// A JSON type, such as `string`.
    Type(String),
    /// A regular expression in the syntax of [`crate::Pattern`].
    Matches(String),
    OneOf(Vec<Value>),
}
