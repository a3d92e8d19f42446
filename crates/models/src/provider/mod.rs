//! Clients for the providers' APIs.

/// OpenAI's tool results have no error flag, so a failure's text starts with this.
pub const OPENAI_TOOL_FAILED: &str = "The tool failed: ";
