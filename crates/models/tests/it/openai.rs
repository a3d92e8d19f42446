//! What OpenAI's newer models, and the servers that imitate its API, want back on the next turn.

use serde_json::{Value, json};
use skilltrial_core::{Cancel, Usage};
use skilltrial_models::standin::{ScriptedReply, StandIn};
use skilltrial_models::{Block, ChatReply, Message, Protocol, Role, Stop};

use crate::support::{always, canned, client, error, request, say_hello};

/// A model that takes tools only over the Responses API.
fn responses_only(reply: ScriptedReply) -> StandIn {
    StandIn::start(move |seen| match seen.protocol {
        Protocol::Responses => reply.clone(),
        _ => error(400, "To use function tools, use /v1/responses."),
    })
    .unwrap()
}

/// Answers the call `c1`. Gives the first reply and the body of the last request.
fn two_turns(server: &StandIn) -> (ChatReply, Value) {
    let chat = client("openai", &server.url()).chat;
    let mut request = request("hello");
    let first = chat.complete(&request, &Cancel::default()).unwrap();
    let result = Block::ToolResult {
        id: "c1".into(),
        output: "loaded".into(),
        is_error: false,
    };
    request.messages.extend([
        Message {
            role: Role::Assistant,
            blocks: first.blocks.clone(),
        },
        Message {
            role: Role::User,
            blocks: vec![result],
        },
    ]);
    chat.complete(&request, &Cancel::default()).unwrap();
    (first, server.requests().pop().unwrap().body)
}

#[test]
fn a_model_that_needs_responses_gets_them_with_its_reasoning_back() {
    let reasoning = json!({"type": "reasoning", "id": "rs_1", "encrypted_content": "sealed"});
    let call =
        json!({"type": "function_call", "call_id": "c1", "name": "Skill", "arguments": "{}"});
    let details = json!({"cached_tokens": 60, "cache_write_tokens": 30});
    let server = responses_only(ScriptedReply::Body(json!({
        "status": "completed",
        "output": [reasoning, call],
        "usage": {"input_tokens": 100, "output_tokens": 5, "input_tokens_details": details},
    })));
    let (first, body) = two_turns(&server);

    let tokens = Usage {
        input: 10,
        output: 5,
        cache_read: 60,
        cache_write: 30,
    };
    assert_eq!(first.spend.tokens, tokens);
    assert!(matches!(first.blocks.last(), Some(Block::ToolUse { id, .. }) if id == "c1"));
    let result = json!({"type": "function_call_output", "call_id": "c1", "output": "loaded"});
    assert_eq!(
        body["input"].as_array().unwrap()[1..],
        [reasoning, call, result]
    );
    assert_eq!(body["store"], false);
    assert_eq!(server.requests().len(), 3, "only one request is refused");
}

#[test]
fn the_unknown_parts_of_a_call_go_back_with_it() {
    let call = json!({
        "id": "c1",
        "type": "function",
        "function": {"name": "Skill", "arguments": "{}"},
        "extra_content": {"google": {"thought_signature": "signed"}},
    });
    let reply = json!({"choices": [{"message": {"tool_calls": [call]}}]});
    let (_, body) = two_turns(&always(ScriptedReply::Body(reply)));
    assert_eq!(body["messages"][2]["tool_calls"], json!([call]));
}

#[test]
fn every_form_of_a_refusal_is_one() {
    let filtered = ScriptedReply::Refused("I".into());
    let declined = json!({"type": "message", "content": [{"type": "refusal", "refusal": "No."}]});
    let declined = ScriptedReply::Body(json!({"status": "completed", "output": [declined]}));
    let servers = [
        always(filtered.clone()),
        responses_only(filtered),
        responses_only(declined),
    ];
    let in_message = canned(json!({"choices": [{"message": {"refusal": "No."}}]}));
    for url in servers.iter().map(StandIn::url).chain([in_message]) {
        assert_eq!(say_hello("openai", &url).unwrap().stop, Stop::Refused);
    }
}
