//! Model providers, the scripted stand-in and the keyword router. Knows nothing of cases or checks.

mod ask;
mod chat;
mod shell;

pub use ask::{Answer, Exploration, Image, Model, Question};
pub use chat::{Block, Chat, ChatError, ChatReply, ChatRequest, Message, Role, Stop, ToolSpec};
pub use shell::{Shell, ShellCommand, ShellOutput};
