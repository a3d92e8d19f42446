//! OpenAI's Responses protocol: the stand-in's answers, and the reading of a request.

use serde_json::{Value, json};

use super::http::Response;
use super::turn::{Turn, TurnContent};
use crate::json::{items, texts};

pub fn response(turn: &Turn) -> Value {
    let input = turn.input_tokens;
    let output = turn.output_tokens();
    let cut_by = match turn.content {
        TurnContent::Truncated(_) => Some("max_output_tokens"),
        TurnContent::Refused(_) => Some("content_filter"),
        _ => None,
    };
    json!({
        "id": format!("resp_standin_{}", turn.serial),
        "object": "response",
        "created_at": 0,
        "model": turn.model,
        "status": if cut_by.is_some() { "incomplete" } else { "completed" },
        "incomplete_details": cut_by.map(|reason| json!({ "reason": reason })),
        "output": output_items(turn),
        "usage": { "input_tokens": input, "output_tokens": output, "total_tokens": input + output },
    })
}

pub fn stream(turn: &Turn) -> Response {
    let whole = response(turn);
    let opening = json!({ "id": whole["id"], "created_at": 0, "model": turn.model });
    let mut events = vec![json!({ "type": "response.created", "response": opening })];
    for (index, item) in items(&whole["output"]).iter().enumerate() {
        let mut empty = item.clone();
        let text = empty
            .get_mut("content")
            .map(|content| std::mem::replace(content, json!([])));
        events.push(
            json!({ "type": "response.output_item.added", "output_index": index, "item": empty }),
        );
        if let Some(content) = text {
            events.push(json!({
                "type": "response.output_text.delta",
                "item_id": item["id"],
                "output_index": index,
                "delta": texts(&content).concat(),
            }));
        }
        events.push(
            json!({ "type": "response.output_item.done", "output_index": index, "item": item }),
        );
    }
    let end = format!("response.{}", whole["status"].as_str().unwrap_or_default());
    events.push(json!({ "type": end, "response": whole }));
    Response::named_events(&events)
}

/// A call whose input is a string goes to a free-form tool. `namespace.tool` names one in a
/// namespace.
fn output_items(turn: &Turn) -> Vec<Value> {
    let calls = match &turn.content {
        TurnContent::Calls(calls) => calls,
        TurnContent::Text(text) | TurnContent::Truncated(text) | TurnContent::Refused(text) => {
            let content = json!([{ "type": "output_text", "text": text, "annotations": [] }]);
            let id = format!("msg_standin_{}", turn.serial);
            return vec![
                json!({ "type": "message", "id": id, "role": "assistant", "content": content }),
            ];
        }
    };
    let item = |(index, (name, input)): (usize, &(String, Value))| {
        let mut item = match input {
            Value::String(_) => json!({ "type": "custom_tool_call", "name": name, "input": input }),
            _ => json!({ "type": "function_call", "name": name, "arguments": input.to_string() }),
        };
        if let Some((namespace, name)) = name.split_once('.') {
            item["namespace"] = json!(namespace);
            item["name"] = json!(name);
        }
        item["id"] = json!(format!("fc_standin_{}_{index}", turn.serial));
        item["call_id"] = json!(format!("call_standin_{}_{index}", turn.serial));
        item["status"] = json!("completed");
        item
    };
    calls.iter().enumerate().map(item).collect()
}

/// The request as Anthropic's protocol would put it.
pub fn as_messages(body: &Value) -> Value {
    let mut messages: Vec<Value> = Vec::new();
    if let Some(text) = body["input"].as_str() {
        messages.push(json!({ "role": "user", "content": text }));
    }
    for item in items(&body["input"]) {
        let kind = item["type"].as_str().unwrap_or("message");
        let message = match kind {
            "message" => json!({ "role": item["role"], "content": item["content"] }),
            "agent_message" => json!({ "role": "user", "content": item["content"] }),
            _ if kind.ends_with("_call") => json!({ "role": "assistant", "content": [] }),
            _ if kind.ends_with("_call_output") => {
                json!({ "role": "user", "content": [{ "type": "tool_result", "content": item["output"] }] })
            }
            _ => continue,
        };
        // One turn of the model's can be several items.
        let follows_model = messages
            .last()
            .is_some_and(|last| last["role"] == "assistant");
        if !(follows_model && kind.ends_with("_call")) {
            messages.push(message);
        }
    }
    // Codex declares its tools among the input, in namespaces.
    let declared = items(&body["input"])
        .iter()
        .chain([body])
        .flat_map(|holder| items(&holder["tools"]));
    let tools = declared.flat_map(|tool| match &tool["tools"] {
        Value::Array(members) => members.as_slice(),
        _ => std::slice::from_ref(tool),
    });
    json!({ "system": body["instructions"], "messages": messages, "tools": Vec::from_iter(tools) })
}
