//! Answers a model role's questions over a provider's API.

use std::time::Duration;

use serde_json::Value;
use skilltrial_core::text::{one_line, shorten};
use skilltrial_core::{Cancel, Cause, Cost, Spend, Unmeasured};

use crate::json::{items, last_object};
use crate::offline::Offline;
use crate::provider::model_id;
use crate::{
    ANSWER_TOOL, Answer, Block, ChatReply, ChatRequest, Connection, Message, Model, Question, Role,
    Stop, ToolSpec,
};

const MAX_TOKENS: u32 = 16_000;
const TIMEOUT: Duration = Duration::from_secs(300);

/// Asks each question once, and leaves retries to the caller.
pub struct ChatModel {
    connection: Connection,
    cancel: Cancel,
}

impl ChatModel {
    pub fn new(connection: Connection, cancel: Cancel) -> Self {
        Self { connection, cancel }
    }

    fn request(&self, question: &Question) -> ChatRequest {
        let Connection {
            model, protocol, ..
        } = &self.connection;
        let images = question.images.iter().cloned().map(Block::Image);
        ChatRequest {
            model: question
                .model
                .as_ref()
                .map_or_else(|| model.clone(), |other| model_id(*protocol, other)),
            system: question.system.clone(),
            messages: vec![Message {
                role: Role::User,
                blocks: images
                    .chain([Block::Text(question.prompt.clone())])
                    .collect(),
            }],
            tools: vec![ToolSpec {
                name: ANSWER_TOOL.to_owned(),
                description: "Give your answer by calling this tool, once.".to_owned(),
                input_schema: question.schema.clone(),
            }],
            force_tool: Some(ANSWER_TOOL.to_owned()),
            max_tokens: MAX_TOKENS,
            timeout: TIMEOUT,
        }
    }
}

impl Model for ChatModel {
    fn ask(&self, question: &Question) -> Answer {
        let request = self.request(question);
        let unanswered = |fault, spend| Answer {
            value: Err(fault),
            model: request.model.clone(),
            spend,
            retry_after: None,
        };
        let cannot = |why| unanswered(Unmeasured::new(Cause::CheckBroken, why), Spend::NOTHING);
        if question.explore.is_some() {
            return cannot("this model has no tools with which to explore a workspace");
        }
        if self.connection.model == Offline::MODEL {
            return cannot(
                "the offline model only matches keywords; name another with --judge-model",
            );
        }
        match self.connection.chat.complete(&request, &self.cancel) {
            Ok(reply) => Answer {
                value: object_in(&reply, &question.schema),
                model: reply.model,
                spend: reply.spend,
                retry_after: None,
            },
            // The provider may bill a request that we stopped waiting for.
            Err(error) if matches!(error.fault.cause, Cause::Stalled | Cause::Interrupted) => {
                unanswered(
                    error.fault,
                    Spend {
                        tokens_complete: false,
                        cost: Cost::Unknown,
                        ..Spend::NOTHING
                    },
                )
            }
            Err(error) => Answer {
                retry_after: error.retry_after,
                ..unanswered(error.fault, Spend::NOTHING)
            },
        }
    }
}

fn object_in(reply: &ChatReply, schema: &Value) -> Result<Value, Unmeasured> {
    if reply.stop == Stop::OutputLimit {
        return Err(Unmeasured::new(
            Cause::JudgeUnusable,
            "the reply was cut off at the output limit",
        ));
    }
    let mut said = String::new();
    for block in &reply.blocks {
        match block {
            Block::ToolUse { name, input, .. } if name == ANSWER_TOOL && input.is_object() => {
                return Ok(input.clone());
            }
            Block::Text(text)
            | Block::ToolUse {
                input: Value::String(text),
                ..
            } => said.push_str(text),
            _ => {}
        }
    }
    let required: Vec<&str> = items(&schema["required"])
        .iter()
        .filter_map(Value::as_str)
        .collect();
    last_object(&said, &required).ok_or_else(|| {
        let detail = format!(
            "the reply holds no answer in JSON: \"{}\"",
            shorten(&one_line(&said), 200)
        );
        Unmeasured::new(Cause::JudgeUnusable, detail)
    })
}
