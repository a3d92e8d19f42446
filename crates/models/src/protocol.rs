//! The providers' wire protocols.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Protocol {
    /// Anthropic's Messages API.
    Anthropic,
    /// Messages, as Google's Vertex AI serves them.
    Vertex,
    /// Messages, as Amazon Bedrock serves them.
    Bedrock,
    /// OpenAI's chat completions, which most local servers speak too.
    OpenAi,
    /// OpenAI's Responses API.
    Responses,
    /// Google's `generateContent`, on its own API or on Vertex AI.
    Gemini,
}
