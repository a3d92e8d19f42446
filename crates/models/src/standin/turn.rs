//! One turn of the scripted model, in no protocol.

use serde_json::Value;

/// A model's turn, before it is put into a protocol.
pub(super) struct Turn {
    /// Makes ids unique.
    pub serial: usize,
    pub model: String,
    pub input_tokens: usize,
    pub content: TurnContent,
}

pub(super) enum TurnContent {
    Text(String),
    Truncated(String),
    Refused(String),
    Calls(Vec<(String, Value)>),
}

impl Turn {
    pub fn output_tokens(&self) -> usize {
        estimate_tokens(match &self.content {
            TurnContent::Text(text) | TurnContent::Truncated(text) | TurnContent::Refused(text) => {
                text.len()
            }
            TurnContent::Calls(calls) => calls
                .iter()
                .map(|(name, input)| name.len() + input.to_string().len())
                .sum(),
        })
    }
}

/// About four bytes make a token.
pub(super) fn estimate_tokens(bytes: usize) -> usize {
    bytes.div_ceil(4).max(1)
}
