//! Google's `generateContent` protocol: the stand-in's answers, and the reading of a request.

use serde_json::{Value, json};

use super::http::Response;
use super::turn::{Turn, TurnContent};
use crate::json::{items, texts};

pub fn content(turn: &Turn) -> Value {
    let parts = match &turn.content {
        TurnContent::Text(text) | TurnContent::Truncated(text) | TurnContent::Refused(text) => {
            json!([{ "text": text }])
        }
        TurnContent::Calls(calls) => calls
            .iter()
            .map(|(name, input)| json!({ "functionCall": { "name": name, "args": input } }))
            .collect(),
    };
    let finish = match turn.content {
        TurnContent::Truncated(_) => "MAX_TOKENS",
        TurnContent::Refused(_) => "SAFETY",
        _ => "STOP",
    };
    let input = turn.input_tokens;
    let output = turn.output_tokens();
    json!({
        "responseId": format!("standin-{}", turn.serial),
        "modelVersion": turn.model,
        "candidates": [{ "content": { "role": "model", "parts": parts }, "finishReason": finish }],
        "usageMetadata": { "promptTokenCount": input, "candidatesTokenCount": output, "totalTokenCount": input + output },
    })
}

pub fn stream(turn: &Turn) -> Response {
    Response::ok("text/event-stream", format!("data: {}\n\n", content(turn)))
}

pub fn error(status: u16, message: &str) -> Response {
    Response::json(
        status,
        &json!({ "error": { "code": status, "message": message } }),
    )
}

/// Gemini CLI asks a small model for an object before a turn, to pick the model for it. That is no
/// part of any script, and a reply that is not such an object would be retried for a quarter of a
/// minute.
pub fn housekeeping(body: &Value) -> Option<String> {
    body["generationConfig"]
        .get("responseJsonSchema")
        .map(|schema| sample(schema).to_string())
}

fn sample(schema: &Value) -> Value {
    match schema["type"]
        .as_str()
        .unwrap_or_default()
        .to_lowercase()
        .as_str()
    {
        _ if !schema["enum"][0].is_null() => schema["enum"][0].clone(),
        "object" => {
            let properties = schema["properties"].as_object().into_iter().flatten();
            Value::Object(
                properties
                    .map(|(name, schema)| (name.clone(), sample(schema)))
                    .collect(),
            )
        }
        "array" => json!([]),
        "integer" | "number" => json!(1),
        "boolean" => json!(false),
        _ => json!("scripted"),
    }
}

/// The request as Anthropic's protocol would put it.
pub fn as_messages(body: &Value) -> Value {
    let block = |part: &Value| match part.get("functionResponse").map(|call| &call["response"]) {
        Some(response) => {
            let said = response
                .get("error")
                .or(response.get("output"))
                .unwrap_or(response);
            let text = said.as_str().map_or_else(|| said.to_string(), String::from);
            json!({ "type": "tool_result", "content": text, "is_error": response.get("error").is_some() })
        }
        None => json!({ "text": part["text"] }),
    };
    let messages = items(&body["contents"]).iter().map(|content| {
        let role = if content["role"] == "model" { "assistant" } else { "user" };
        json!({ "role": role, "content": Value::from_iter(items(&content["parts"]).iter().map(block)) })
    });
    let tools = items(&body["tools"])
        .iter()
        .flat_map(|group| items(&group["functionDeclarations"]));
    json!({
        "system": texts(&body["systemInstruction"]["parts"]).join("\n"),
        "messages": Value::from_iter(messages),
        "tools": Vec::from_iter(tools),
    })
}
