//! The keyword router in the place of a model.

use serde_json::json;
use skilltrial_core::{Cancel, Spend};
use skilltrial_keywords::route;

use crate::listing::listings_in;
use crate::{Block, Chat, ChatError, ChatReply, ChatRequest, Role, Stop};

/// Loads the listed skill that matches the first request, if any does, and does no other work.
#[derive(Clone, Copy, Debug)]
pub struct Offline;

impl Offline {
    /// The model name that selects it.
    pub const MODEL: &str = "offline";
}

impl Chat for Offline {
    fn complete(&self, request: &ChatRequest, _: &Cancel) -> Result<ChatReply, ChatError> {
        let block = match first_choice(request) {
            Some(skill) => Block::ToolUse {
                id: "offline_1".into(),
                name: "Skill".into(),
                input: json!({ "skill": skill }),
            },
            None => Block::Text(
                "The offline model matches keywords to skills, and does nothing else.".into(),
            ),
        };
        let spend = Spend {
            requests: 1,
            ..Spend::NOTHING
        };
        Ok(ChatReply {
            blocks: vec![block],
            stop: Stop::Finished,
            model: Self::MODEL.to_owned(),
            spend,
        })
    }
}

fn first_choice(request: &ChatRequest) -> Option<String> {
    if request
        .messages
        .iter()
        .any(|message| message.role == Role::Assistant)
    {
        return None;
    }
    let mut asked = Vec::new();
    for block in request.messages.iter().flat_map(|message| &message.blocks) {
        if let Block::Text(text) = block {
            asked.push(text.as_str());
        }
    }
    route(&asked.join("\n"), &listings_in(&request.system)).map(str::to_owned)
}
