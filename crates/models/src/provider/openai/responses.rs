//! OpenAI's Responses API, used so that the server stores nothing.

use serde_json::{Value, json};

use super::{image_url, read_arguments, read_usage, write_arguments, write_result};
use crate::json::{items, texts};
use crate::{Block, ChatReply, ChatRequest, Message, Role, Stop};

/// The API refuses a lower limit on the output.
const MIN_OUTPUT_TOKENS: u32 = 16;

pub fn body(request: &ChatRequest, forced_tool: Option<&str>) -> Value {
    let mut tools = Vec::new();
    for tool in &request.tools {
        // Strict mode, the default here, would make every optional property a required one.
        tools.push(json!({
            "type": "function",
            "name": tool.name,
            "description": tool.description,
            "parameters": tool.input_schema,
            "strict": false,
        }));
    }
    let input: Vec<Value> = request.messages.iter().flat_map(write_message).collect();
    let mut body = json!({
        "model": request.model,
        "instructions": request.system,
        "input": input,
        "tools": tools,
        "max_output_tokens": request.max_tokens.max(MIN_OUTPUT_TOKENS),
        "store": false,
        "include": ["reasoning.encrypted_content"],
    });
    if let Some(name) = forced_tool {
        body["tool_choice"] = json!({ "type": "function", "name": name });
    }
    body
}

fn write_message(message: &Message) -> Vec<Value> {
    // A reasoning item is valid only with the items that came with it, so all go back unchanged.
    if let Some(Block::Opaque(Value::Array(output))) = message.blocks.first() {
        return output.clone();
    }
    let mut written = Vec::new();
    let mut parts = Vec::new();
    for block in &message.blocks {
        match block {
            Block::Text(text) if message.role == Role::Assistant => {
                written.push(json!({ "role": "assistant", "content": text }));
            }
            Block::Text(text) => parts.push(json!({ "type": "input_text", "text": text })),
            Block::Image(image) => {
                parts.push(json!({ "type": "input_image", "image_url": image_url(image) }));
            }
            Block::ToolUse { id, name, input } => written.push(json!({
                "type": "function_call",
                "call_id": id,
                "name": name,
                "arguments": write_arguments(input),
            })),
            Block::ToolResult {
                id,
                output,
                is_error,
            } => written.push(json!({
                "type": "function_call_output",
                "call_id": id,
                "output": write_result(output, *is_error),
            })),
            Block::Opaque(_) => {}
        }
    }
    if !parts.is_empty() {
        written.push(json!({ "role": "user", "content": parts }));
    }
    written
}

pub fn read(reply: &Value, request: &ChatRequest) -> Option<ChatReply> {
    let output = reply["output"].as_array()?;
    let mut stop = match reply["incomplete_details"]["reason"].as_str() {
        Some("content_filter") => Stop::Refused,
        Some("max_output_tokens") => Stop::OutputLimit,
        _ if reply["status"] == "completed" => Stop::Finished,
        _ => return None,
    };
    let mut blocks = vec![Block::Opaque(reply["output"].clone())];
    for item in output {
        let text = |key: &str| item[key].as_str().unwrap_or_default().to_owned();
        if item["type"] == "function_call" {
            blocks.push(Block::ToolUse {
                id: text("call_id"),
                name: text("name"),
                input: read_arguments(&item["arguments"]),
            });
        } else if item["type"] == "message" {
            let content = &item["content"];
            blocks.extend(texts(content).into_iter().map(|it| Block::Text(it.into())));
            if items(content).iter().any(|part| part["type"] == "refusal") {
                stop = Stop::Refused;
            }
        }
    }
    Some(ChatReply {
        blocks,
        stop,
        model: reply["model"].as_str().unwrap_or(&request.model).to_owned(),
        spend: read_usage(&reply["usage"], "input_tokens", "output_tokens"),
    })
}
