//! OpenAI's chat completions, as OpenAI, gateways and local servers speak them.

use serde_json::{Value, json};

use super::{image_url, read_arguments, read_usage, write_arguments, write_result};
use crate::json::{items, texts};
use crate::{Block, ChatReply, ChatRequest, Message, Role, Stop};

/// Where servers put the reasoning that they want back on the next turn.
const REASONING_KEYS: [&str; 3] = ["reasoning_content", "reasoning_details", "extra_content"];
/// The keys of a call that we read. Any other, such as Gemini's signature, is sent back as it came.
const CALL_KEYS: [&str; 4] = ["id", "index", "type", "function"];

/// `limit` is the name of the parameter that limits the output.
pub fn body(request: &ChatRequest, forced_tool: Option<&str>, limit: &str) -> Value {
    let mut messages = Vec::new();
    if !request.system.is_empty() {
        messages.push(json!({ "role": "system", "content": request.system }));
    }
    for message in &request.messages {
        messages.extend(write_message(message));
    }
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
    if let Some(name) = forced_tool {
        // More servers understand `required`, which means the same when there is one tool.
        body["tool_choice"] = match request.tools.len() {
            1 => json!("required"),
            _ => json!({ "type": "function", "function": { "name": name } }),
        };
    }
    body
}

pub fn read(reply: &Value, request: &ChatRequest) -> Option<ChatReply> {
    let choice = &reply["choices"][0];
    let message = &choice["message"];
    let has_refusal = message["refusal"]
        .as_str()
        .is_some_and(|text| !text.is_empty());
    let stop = match choice["finish_reason"].as_str() {
        Some("content_filter" | "refusal") => Stop::Refused,
        Some("error") => return None,
        _ if !message.is_object() => return None,
        _ if has_refusal => Stop::Refused,
        Some("length") => Stop::OutputLimit,
        _ => Stop::Finished,
    };
    Some(ChatReply {
        blocks: read_message(message, request.messages.len()),
        stop,
        model: reply["model"].as_str().unwrap_or(&request.model).to_owned(),
        spend: read_usage(&reply["usage"], "prompt_tokens", "completion_tokens"),
    })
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
                let url = image_url(image);
                parts.push(json!({ "type": "image_url", "image_url": { "url": url } }));
            }
            Block::ToolUse { id, name, input } => {
                let arguments = write_arguments(input);
                let function = json!({ "name": name, "arguments": arguments });
                calls.push(json!({ "id": id, "type": "function", "function": function }));
            }
            Block::ToolResult {
                id,
                output,
                is_error,
            } => {
                let content = write_result(output, *is_error);
                messages.push(json!({ "role": "tool", "tool_call_id": id, "content": content }));
            }
            Block::Opaque(fields) => {
                // What follows a call belongs to that call.
                let owner = calls.last_mut().unwrap_or(&mut written);
                for (key, value) in fields.as_object().into_iter().flatten() {
                    owner[key] = value.clone();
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
        for (key, value) in call.as_object().into_iter().flatten() {
            if !CALL_KEYS.contains(&key.as_str()) && !value.is_null() {
                blocks.push(Block::Opaque(json!({ key: value })));
            }
        }
    }
    blocks
}
