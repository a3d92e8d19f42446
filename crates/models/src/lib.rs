//! Model providers, the scripted stand-in and the offline model. Knows nothing of cases or checks.

mod ask;
pub mod catalog;
mod chat;
mod classify;
mod json;
mod listing;
pub mod mock_mcp;
mod offline;
mod protocol;
mod provider;
mod shell;
pub mod standin;

pub use ask::{ANSWER_TOOL, ASK_FOR_OBJECT, Answer, Exploration, Image, Model, Question};
pub use chat::{Block, Chat, ChatError, ChatReply, ChatRequest, Message, Role, Stop, ToolSpec};
pub use classify::classify;
pub use json::last_object;
pub use listing::{parse_listing, render_listing, subagents_in};
pub use offline::Offline;
pub use protocol::Protocol;
pub use provider::{Connection, connect};
pub use shell::{Shell, ShellCommand, ShellOutput};
