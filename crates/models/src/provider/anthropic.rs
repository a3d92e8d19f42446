//! Anthropic's Messages API.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use skilltrial_core::{Cancel, Code, Problem, Usage};

use super::endpoint::Endpoint;
use super::quirk::Quirk;
use super::{ANTHROPIC_VARIABLES, Variables, spend};
use crate::{Block, Chat, ChatError, ChatReply, ChatRequest, Message, Role, Stop};

pub struct Anthropic {
    endpoint: Endpoint,
    no_forced_tool: Quirk,
}

impl Anthropic {
    pub fn new(variables: Variables<'_>) -> Result<Self, Problem> {
        if variables.first(&ANTHROPIC_VARIABLES).is_none() {
            return Err(Problem::error(Code::NoProvider, "this model needs Anthropic's API, and no key is set")
                .remedy(
                    "set ANTHROPIC_API_KEY, or ANTHROPIC_BASE_URL and ANTHROPIC_AUTH_TOKEN for a gateway",
                ));
        }
        let base = variables
            .get("ANTHROPIC_BASE_URL")
            .unwrap_or("https://api.anthropic.com");
        let base = base.trim_end_matches('/');
        let url = format!("{}/v1/messages", base.strip_suffix("/v1").unwrap_or(base));
        let mut endpoint = Endpoint::new(&url, "ANTHROPIC_BASE_URL", variables)?;
        endpoint.header("anthropic-version", "2023-06-01", "the API version")?;
        for (variable, header, scheme) in [
            ("ANTHROPIC_API_KEY", "x-api-key", ""),
            ("ANTHROPIC_AUTH_TOKEN", "authorization", "Bearer "),
        ] {
            if let Some(secret) = variables.get(variable) {
                endpoint.header(header, &format!("{scheme}{secret}"), variable)?;
                endpoint.hide(secret);
            }
        }
        let custom = variables
            .get("ANTHROPIC_CUSTOM_HEADERS")
            .unwrap_or_default();
        for line in custom.lines().filter(|line| !line.trim().is_empty()) {
            let (name, value) = line.split_once(':').unwrap_or_default();
            endpoint.header(name.trim(), value.trim(), "ANTHROPIC_CUSTOM_HEADERS")?;
            endpoint.hide(value.trim());
        }
        Ok(Self {
            endpoint,
            no_forced_tool: Quirk::named("tool_choice"),
        })
    }

    fn body(&self, request: &ChatRequest) -> Value {
        let mut messages: Vec<Value> = request.messages.iter().map(write_message).collect();
        // Writing to the cache costs extra, and a forced answer is never continued.
        if request.force_tool.is_none()
            && let Some(last) = messages
                .last_mut()
                .and_then(|message| message["content"].as_array_mut()?.last_mut())
            && last.is_object()
        {
            last["cache_control"] = cache_marker();
        }
        let mut body = json!({ "model": request.model, "max_tokens": request.max_tokens });
        if !request.tools.is_empty() {
            body["tools"] = (request.tools.iter())
                .map(|tool| {
                    json!({ "name": tool.name, "description": tool.description, "input_schema": tool.input_schema })
                })
                .collect();
        }
        if let Some(name) = &request.force_tool
            && !self.no_forced_tool.applies_to(&request.model)
        {
            body["tool_choice"] = json!({ "type": "tool", "name": name });
        }
        if !request.system.trim().is_empty() {
            // The tools and the system prompt are the same in every trial.
            body["system"] = json!([{ "type": "text", "text": request.system, "cache_control": cache_marker() }]);
        }
        body["messages"] = messages.into();
        body
    }
}

impl Chat for Anthropic {
    fn complete(&self, request: &ChatRequest, cancel: &Cancel) -> Result<ChatReply, ChatError> {
        let reply = Quirk::adapt(&[&self.no_forced_tool], &request.model, || {
            self.endpoint
                .post(&self.body(request), request.timeout, cancel)
        })?;
        let content = reply["content"]
            .as_array()
            .ok_or_else(|| self.endpoint.unreadable(&reply))?;
        let usage = &reply["usage"];
        let input = usage["input_tokens"].as_u64();
        let output = usage["output_tokens"].as_u64();
        let tokens = Usage {
            input: input.unwrap_or(0),
            output: output.unwrap_or(0),
            cache_read: usage["cache_read_input_tokens"].as_u64().unwrap_or(0),
            cache_write: usage["cache_creation_input_tokens"].as_u64().unwrap_or(0),
        };
        Ok(ChatReply {
            blocks: content.iter().map(read_block).collect(),
            stop: match reply["stop_reason"].as_str() {
                Some("max_tokens") => Stop::OutputLimit,
                Some("model_context_window_exceeded") => Stop::ContextFull,
                Some("refusal") => Stop::Refused,
                _ => Stop::Finished,
            },
            model: reply["model"].as_str().unwrap_or(&request.model).to_owned(),
            spend: spend(tokens, input.and(output).is_some(), usage["cost"].as_f64()),
        })
    }
}

fn cache_marker() -> Value {
    json!({ "type": "ephemeral" })
}

fn write_message(message: &Message) -> Value {
    let role = match message.role {
        Role::User => "user",
        Role::Assistant => "assistant",
    };
    json!({ "role": role, "content": message.blocks.iter().filter_map(write_block).collect::<Value>() })
}

fn write_block(block: &Block) -> Option<Value> {
    Some(match block {
        // Models write blank blocks, which the API then refuses to take back.
        Block::Text(text) if text.trim().is_empty() => return None,
        Block::Text(text) => json!({ "type": "text", "text": text }),
        Block::Image(image) => json!({
            "type": "image",
            "source": { "type": "base64", "media_type": image.media_type, "data": BASE64_STANDARD.encode(&image.bytes) },
        }),
        Block::ToolUse { id, name, input } => {
            let input = if input.is_object() { input } else { &json!({}) };
            json!({ "type": "tool_use", "id": id, "name": name, "input": input })
        }
        Block::ToolResult {
            id,
            output,
            is_error,
        } => {
            // The API refuses an error that says nothing.
            let output = if *is_error && output.is_empty() {
                "failed"
            } else {
                output
            };
            json!({ "type": "tool_result", "tool_use_id": id, "content": output, "is_error": is_error })
        }
        Block::Opaque(value) => value.clone(),
    })
}

fn read_block(block: &Value) -> Block {
    let text = |key: &str| block[key].as_str().unwrap_or_default().to_owned();
    match block["type"].as_str() {
        Some("text") => Block::Text(text("text")),
        Some("tool_use") => Block::ToolUse {
            id: text("id"),
            name: text("name"),
            input: block["input"].clone(),
        },
        _ => Block::Opaque(block.clone()),
    }
}
