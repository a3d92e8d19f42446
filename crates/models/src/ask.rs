//! The one interface through which every model role, such as the judge, asks a model.

use std::path::PathBuf;
use std::time::Duration;

use serde_json::Value;
use skilltrial_core::{Spend, Unmeasured};

/// The tool that carries the answer. Claude Code gives its own the same name.
pub const ANSWER_TOOL: &str = "StructuredOutput";

/// Comes before the schema, for an agent that cannot be made to keep to one.
pub const ASK_FOR_OBJECT: &str = include_str!("ask_for_object.txt");

/// Served by a provider's API or by a signed-in agent program.
pub trait Model: Send + Sync {
    /// Whoever hands out a `Model` has it retry transient outages, so callers retry only unusable
    /// replies.
    fn ask(&self, question: &Question) -> Answer;
}

#[derive(Clone, Debug, Default)]
pub struct Question {
    pub system: String,
    pub prompt: String,
    pub images: Vec<Image>,
    /// The JSON Schema of the object to answer with.
    pub schema: Value,
    /// Another model than the role's own.
    pub model: Option<String>,
    pub explore: Option<Exploration>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Image {
    /// Such as `image/png`.
    pub media_type: String,
    pub bytes: Vec<u8>,
}

/// Lets the model look around a private copy of a folder before it answers.
#[derive(Clone, Debug)]
pub struct Exploration {
    pub folder: PathBuf,
    /// A file or folder that appears in the copy under `_reference/`.
    pub reference: Option<PathBuf>,
    pub max_turns: u32,
    pub timeout: Duration,
}

#[derive(Clone, Debug)]
pub struct Answer {
    /// Not yet checked against the schema. A reply without an object has the cause `JudgeUnusable`.
    pub value: Result<Value, Unmeasured>,
    /// The model that answered, as exactly as is known.
    pub model: String,
    pub spend: Spend,
    /// How long the provider asked us to wait.
    pub retry_after: Option<Duration>,
}
