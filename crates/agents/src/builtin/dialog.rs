//! The builtin agent's side of a conversation.

use std::time::Instant;

use serde_json::{Value, json};
use skilltrial_core::{Ending, Step, ToolStatus, Unmeasured};
use skilltrial_models::{Block, Message, Role, ToolSpec};

use super::Session;
use crate::{Inquiry, Respondent};

/// For the system prompt of a trial without a user.
pub(super) const ALONE: &str =
    "Nobody can answer questions, so make a sensible choice where the request leaves one open.\n";

pub(super) fn question_tool() -> ToolSpec {
    let text = json!({"type": "string"});
    let option = json!({"type": "object", "properties": {"label": text, "description": text}, "required": ["label"]});
    let properties = json!({"question": text, "options": {"type": "array", "items": option}, "multiSelect": {"type": "boolean"}});
    let question = json!({"type": "object", "properties": properties, "required": ["question"]});
    ToolSpec {
        name: Inquiry::TOOL.to_owned(),
        description: "Asks the user questions and returns the answers.".to_owned(),
        input_schema: json!({
            "type": "object",
            "properties": {"questions": {"type": "array", "items": question}},
            "required": ["questions"],
        }),
    }
}

impl Session<'_> {
    /// The model has ended its turn with these blocks. Gives the ending, unless the user goes on.
    pub(super) fn follow_up(&mut self, mut blocks: Vec<Block>) -> Option<Ending> {
        let Some(user) = self.tools.brief.user else {
            return Some(Ending::Completed);
        };
        let asked = Instant::now();
        let said = user.reply(&self.ran.transcript);
        self.tools.started += asked.elapsed();
        let text = match said {
            Ok(Some(text)) => text,
            Ok(None) => return Some(Ending::Completed),
            Err(fault) => return Some(Ending::Fault(fault)),
        };
        self.ran
            .log
            .push_str(&format!("{}\n", json!({ "user": text })));
        self.ran.transcript.steps.push(Step::User {
            turn: self.ran.transcript.turns,
            text: text.clone(),
        });
        // A provider refuses an empty message.
        blocks.retain(|block| matches!(block, Block::Text(text) if !text.trim().is_empty()));
        self.request
            .messages
            .extend((!blocks.is_empty()).then_some(Message {
                role: Role::Assistant,
                blocks,
            }));
        self.request.messages.push(Message {
            role: Role::User,
            blocks: vec![Block::Text(text)],
        });
        None
    }

    /// Adds the answers to `input`, and gives the call's result.
    pub(super) fn ask(
        &mut self,
        user: &dyn Respondent,
        input: &mut Value,
    ) -> Result<(ToolStatus, String), Unmeasured> {
        let asked = Instant::now();
        let answered = Inquiry::put_all(input, user, &self.ran.transcript);
        self.tools.started += asked.elapsed();
        let Some(answered) = answered? else {
            return Ok((ToolStatus::Error, Inquiry::UNANSWERED.to_owned()));
        };
        *input = answered;
        Ok((
            ToolStatus::Ok,
            format!("The user answered: {}", input["answers"]),
        ))
    }
}
