//! The stand-in's answers in OpenAI's chat completions protocol.

use serde_json::{Value, json};

use super::http::Response;
use super::turn::{Turn, TurnContent};

pub fn completion(turn: &Turn) -> Response {
    let (message, finish) = message(turn);
    let choices = json!([{ "index": 0, "message": message, "finish_reason": finish }]);
    Response::json(
        200,
        &envelope(turn, "chat.completion", choices, usage(turn)),
    )
}

pub fn stream(turn: &Turn) -> Response {
    let (message, finish) = message(turn);
    let chunks = [
        (
            json!([{ "index": 0, "delta": message, "finish_reason": null }]),
            Value::Null,
        ),
        (
            json!([{ "index": 0, "delta": {}, "finish_reason": finish }]),
            Value::Null,
        ),
        (json!([]), usage(turn)),
    ]
    .map(|(choices, usage)| {
        format!(
            "data: {}\n\n",
            envelope(turn, "chat.completion.chunk", choices, usage)
        )
    });
    Response::ok("text/event-stream", chunks.concat() + "data: [DONE]\n\n")
}

fn envelope(turn: &Turn, object: &str, choices: Value, usage: Value) -> Value {
    let id = format!("chatcmpl-standin-{}", turn.serial);
    json!({ "id": id, "object": object, "created": 0, "model": turn.model, "choices": choices, "usage": usage })
}

fn message(turn: &Turn) -> (Value, &'static str) {
    match &turn.content {
        TurnContent::Text(text) => (json!({ "role": "assistant", "content": text }), "stop"),
        TurnContent::Truncated(text) => (json!({ "role": "assistant", "content": text }), "length"),
        TurnContent::Refused(text) => (
            json!({ "role": "assistant", "content": text }),
            "content_filter",
        ),
        TurnContent::Calls(calls) => {
            let calls: Vec<Value> = (calls.iter().enumerate())
                .map(|(index, (name, input))| {
                    json!({
                        "index": index,
                        "id": format!("call_standin_{}_{index}", turn.serial),
                        "type": "function",
                        "function": { "name": name, "arguments": input.to_string() },
                    })
                })
                .collect();
            (
                json!({ "role": "assistant", "content": null, "tool_calls": calls }),
                "tool_calls",
            )
        }
    }
}

fn usage(turn: &Turn) -> Value {
    let input = turn.input_tokens;
    let output = turn.output_tokens();
    json!({ "prompt_tokens": input, "completion_tokens": output, "total_tokens": input + output })
}
