//! The stand-in's answers in Anthropic's Messages protocol, which Vertex and Bedrock wrap.

use serde_json::{Value, json};

use super::http::Response;
use super::turn::{Turn, TurnContent};

pub fn message(turn: &Turn) -> Value {
    json!({
        "id": format!("msg_standin_{}", turn.serial),
        "type": "message",
        "role": "assistant",
        "model": turn.model,
        "content": blocks(turn),
        "stop_reason": stop_reason(turn),
        "stop_sequence": null,
        "usage": { "input_tokens": turn.input_tokens, "output_tokens": turn.output_tokens() },
    })
}

pub fn stream(turn: &Turn) -> Response {
    Response::named_events(&events(turn))
}

pub fn events(turn: &Turn) -> Vec<Value> {
    let mut opening = message(turn);
    opening["content"] = json!([]);
    opening["stop_reason"] = Value::Null;
    opening["usage"]["output_tokens"] = json!(1);
    let mut events = vec![json!({ "type": "message_start", "message": opening })];
    for (index, mut block) in blocks(turn).into_iter().enumerate() {
        let delta = if block["type"] == "text" {
            json!({ "type": "text_delta", "text": std::mem::replace(&mut block["text"], json!("")) })
        } else {
            let input = std::mem::replace(&mut block["input"], json!({}));
            json!({ "type": "input_json_delta", "partial_json": input.to_string() })
        };
        events
            .push(json!({ "type": "content_block_start", "index": index, "content_block": block }));
        events.push(json!({ "type": "content_block_delta", "index": index, "delta": delta }));
        events.push(json!({ "type": "content_block_stop", "index": index }));
    }
    events.push(json!({
        "type": "message_delta",
        "delta": { "stop_reason": stop_reason(turn), "stop_sequence": null },
        "usage": { "output_tokens": turn.output_tokens() },
    }));
    events.push(json!({ "type": "message_stop" }));
    events
}

pub fn error(status: u16, message: &str) -> Response {
    let kind = match status {
        401 => "authentication_error",
        402 => "billing_error",
        403 => "permission_error",
        404 => "not_found_error",
        413 => "request_too_large",
        429 => "rate_limit_error",
        529 => "overloaded_error",
        500.. => "api_error",
        _ => "invalid_request_error",
    };
    Response::json(
        status,
        &json!({ "type": "error", "error": { "type": kind, "message": message } }),
    )
}

fn blocks(turn: &Turn) -> Vec<Value> {
    match &turn.content {
        TurnContent::Text(text) | TurnContent::Truncated(text) | TurnContent::Refused(text) => {
            vec![json!({ "type": "text", "text": text })]
        }
        TurnContent::Calls(calls) => (calls.iter().enumerate())
            .map(|(index, (name, input))| {
                let id = format!("toolu_standin_{}_{index}", turn.serial);
                json!({ "type": "tool_use", "id": id, "name": name, "input": input })
            })
            .collect(),
    }
}

fn stop_reason(turn: &Turn) -> &'static str {
    match &turn.content {
        TurnContent::Calls(calls) if !calls.is_empty() => "tool_use",
        TurnContent::Truncated(_) => "max_tokens",
        TurnContent::Refused(_) => "refusal",
        _ => "end_turn",
    }
}
