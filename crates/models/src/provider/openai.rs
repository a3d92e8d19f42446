//! OpenAI's chat completions, as OpenAI, gateways and local servers speak them.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use skilltrial_core::{Cancel, Code, Problem, Spend, Usage};

use super::endpoint::Endpoint;
use super::quirk::Quirk;
use super::{OPENAI_VARIABLES, Variables, spend};
use crate::json::{items, texts};
use crate::{Block, Chat, ChatError, ChatReply, ChatRequest, Message, Role, Stop};

/// Tool results have no error flag in this protocol, so a failure's text starts with this.
pub const TOOL_FAILED: &str = "The tool failed: ";
/// Where servers put the reasoning that they want back on the next turn.
const REASONING_KEYS: [&str; 2] = ["reasoning_content", "reasoning_details"];

pub struct OpenAi {
    endpoint: Endpoint,
    no_forced_tool: Quirk,
    /// Newer models refuse `max_tokens`, but some local servers silently ignore its successor.
    newer_limit: Quirk,
}

impl OpenAi {
    pub fn new(variables: Variables<'_>) -> Result<Self, Problem> {
        if variables.first(&OPENAI_VARIABLES).is_none() {
            return Err(Problem::error(
                Code::NoProvider,
                "this model needs an OpenAI-compatible API, and none is set",
            )
            .remedy("set OPENAI_API_KEY, or OPENAI_BASE_URL for a local server"));
        }
        let base = variables
            .get("OPENAI_BASE_URL")
            .unwrap_or("https://api.openai.com");
        let (base, query) = base.split_at(base.find('?').unwrap_or(base.len()));
        let base = base.trim_end_matches('/');
        let has_path = base.matches('/').count() > 2;
        let url = format!(
            "{base}{}/chat/completions{query}",
            if has_path { "" } else { "/v1" }
        );
        let mut endpoint = Endpoint::new(&url, "OPENAI_BASE_URL", variables)?;
        if let Some(key) = variables.get("OPENAI_API_KEY") {
            endpoint.header("authorization", &format!("Bearer {key}"), "OPENAI_API_KEY")?;
            endpoint.hide(key);
        }
        Ok(Self {
            endpoint,
            no_forced_tool: Quirk::named("tool_choice"),
            newer_limit: Quirk::named("max_completion_tokens"),
        })
    }

    fn body(&self, request: &ChatRequest) -> Value {
        let mut messages = Vec::new();
        if !request.system.is_empty() {
            messages.push(json!({ "role": "system", "content": request.system }));
        }
        for message in &request.messages {
            messages.extend(write_message(message));
        }
        let limit = if self.newer_limit.applies_to(&request.model) {
            "max_completion_tokens"
        } else {
            "max_tokens"
        };
        let mut body =
            json!({ "model": request.model, limit: request.max_tokens, "messages": messages });
        if !request.tools.is_empty() {
            body["tools"] = (request.tools.iter())
                .map(|tool| {
                    let function =
                        json!({ "name": tool.name, "description": tool.description, "parameters": tool.input_schema });
                    json!({ "type": "function", "function": function })
                })
                .collect();
        }
        if let Some(name) = &request.force_tool
            && !self.no_forced_tool.applies_to(&request.model)
        {
            // More servers understand `required`, which means the same when there is one tool.
            body["tool_choice"] = match request.tools.len() {
                1 => json!("required"),
                _ => json!({ "type": "function", "function": { "name": name } }),
            };
        }
        body
    }
}

impl Chat for OpenAi {
    fn complete(&self, request: &ChatRequest, cancel: &Cancel) -> Result<ChatReply, ChatError> {
        let reply = Quirk::adapt(
            &[&self.no_forced_tool, &self.newer_limit],
            &request.model,
            || {
                self.endpoint
                    .post(&self.body(request), request.timeout, cancel)
            },
        )?;
        let choice = &reply["choices"][0];
        if !choice["message"].is_object() || choice["finish_reason"] == "error" {
            return Err(self.endpoint.unreadable(&reply));
        }
        Ok(ChatReply {
            blocks: read_message(&choice["message"], request.messages.len()),
            stop: if choice["finish_reason"] == "length" {
                Stop::OutputLimit
            } else {
                Stop::Finished
            },
            model: reply["model"].as_str().unwrap_or(&request.model).to_owned(),
            spend: read_usage(&reply["usage"]),
        })
    }
}

/// Each tool result is a message of its own, and comes before the rest.
fn write_message(message: &Message) -> Vec<Value> {
    let role = if message.role == Role::User {
        "user"
    } else {
        "assistant"
    };
    let mut written = json!({ "role": role });
    let mut messages = Vec::new();
    let mut parts = Vec::new();
    let mut calls = Vec::new();
    for block in &message.blocks {
        match block {
            Block::Text(text) => parts.push(json!({ "type": "text", "text": text })),
            Block::Image(image) => {
                let url = format!(
                    "data:{};base64,{}",
                    image.media_type,
                    BASE64_STANDARD.encode(&image.bytes)
                );
                parts.push(json!({ "type": "image_url", "image_url": { "url": url } }));
            }
            Block::ToolUse { id, name, input } => {
                // Servers parse these again, and refuse a history that holds malformed ones.
                let arguments = if input.is_object() {
                    input.to_string()
                } else {
                    "{}".to_owned()
                };
                let function = json!({ "name": name, "arguments": arguments });
                calls.push(json!({ "id": id, "type": "function", "function": function }));
            }
            Block::ToolResult {
                id,
                output,
                is_error,
            } => {
                let content = format!("{}{output}", if *is_error { TOOL_FAILED } else { "" });
                messages.push(json!({ "role": "tool", "tool_call_id": id, "content": content }));
            }
            Block::Opaque(fields) => {
                for (key, value) in fields.as_object().into_iter().flatten() {
                    written[key] = value.clone();
                }
            }
        }
    }
    if message.role == Role::User && parts.is_empty() {
        return messages;
    }
    // Plain text is what every server takes.
    let has_image = message
        .blocks
        .iter()
        .any(|block| matches!(block, Block::Image(_)));
    let parts = Value::from(parts);
    written["content"] = if has_image {
        parts
    } else {
        texts(&parts).join("\n\n").into()
    };
    if !calls.is_empty() {
        written["tool_calls"] = calls.into();
    }
    messages.push(written);
    messages
}

/// `position` keeps apart the ids that we make up when a server gives none.
fn read_message(message: &Value, position: usize) -> Vec<Block> {
    let mut blocks = Vec::new();
    for key in REASONING_KEYS {
        if !message[key].is_null() {
            blocks.push(Block::Opaque(json!({ key: message[key] })));
        }
    }
    let mut said = texts(&message["content"]);
    said.extend(message["refusal"].as_str());
    for text in said {
        if !text.is_empty() {
            blocks.push(Block::Text(text.to_owned()));
        }
    }
    for (index, call) in items(&message["tool_calls"]).iter().enumerate() {
        let id = match call["id"].as_str() {
            Some(id) if !id.is_empty() => id.to_owned(),
            _ => format!("call_{position}_{index}"),
        };
        let function = &call["function"];
        blocks.push(Block::ToolUse {
            id,
            name: function["name"].as_str().unwrap_or_default().to_owned(),
            input: read_arguments(&function["arguments"]),
        });
    }
    blocks
}

/// Arguments that are not JSON stay a string: the tool then fails, and the model is told.
fn read_arguments(arguments: &Value) -> Value {
    match arguments.as_str().map(str::trim) {
        Some("") => json!({}),
        Some(text) => serde_json::from_str(text).unwrap_or_else(|_| arguments.clone()),
        None => arguments.clone(),
    }
}

fn read_usage(usage: &Value) -> Spend {
    let prompt = usage["prompt_tokens"].as_u64();
    let output = usage["completion_tokens"].as_u64();
    let cache_read = usage["prompt_tokens_details"]["cached_tokens"]
        .as_u64()
        .unwrap_or(0);
    let input = prompt.unwrap_or(0).saturating_sub(cache_read);
    let tokens = Usage {
        input,
        output: output.unwrap_or(0),
        cache_read,
        cache_write: 0,
    };
    spend(tokens, prompt.and(output).is_some(), usage["cost"].as_f64())
}
