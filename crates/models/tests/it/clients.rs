//! The providers' clients, against the stand-in.

use std::time::Duration;

use serde_json::{Value, json};
use skilltrial_core::{Cancel, Cause, Cost, Usage};
use skilltrial_models::standin::{ScriptedReply, StandIn};
use skilltrial_models::{Block, ChatRequest, Message, Role, Stop, connect, render_listing};

use crate::support::{KEY, PROVIDERS, always, canned, client, error, pairs, request, say_hello};

#[test]
fn a_conversation_with_tools_reads_the_same_in_both_protocols() {
    for provider in PROVIDERS {
        let server = StandIn::start(|seen| match seen.turn() {
            0 => ScriptedReply::Tools(vec![
                ("Skill".into(), json!({ "skill": "a" })),
                ("Skill".into(), json!({})),
            ]),
            _ => ScriptedReply::Text("готово".into()),
        })
        .unwrap();
        let chat = client(provider, &server.url()).chat;
        let skills: Vec<_> = pairs(&[("a", "Does \"a\".")]);
        let mut request = ChatRequest {
            system: render_listing(&skills) + "- Be brief.",
            ..request("- a\n- b")
        };

        let first = chat.complete(&request, &Cancel::default()).unwrap();
        let [
            Block::ToolUse { id: one, input, .. },
            Block::ToolUse { id: two, .. },
        ] = &first.blocks[..]
        else {
            panic!("{first:?}")
        };
        assert_eq!(input["skill"], "a");
        assert!(first.spend.tokens_complete && first.spend.tokens.input > 0);
        assert_eq!(first.spend.cost, Cost::Unknown);
        let results = vec![
            Block::ToolResult {
                id: one.clone(),
                output: "loaded \"a\"".into(),
                is_error: false,
            },
            Block::ToolResult {
                id: two.clone(),
                output: "no name".into(),
                is_error: true,
            },
        ];
        request.messages.push(Message {
            role: Role::Assistant,
            blocks: first.blocks,
        });
        request.messages.push(Message {
            role: Role::User,
            blocks: results,
        });
        let second = chat.complete(&request, &Cancel::default()).unwrap();

        assert_eq!(second.blocks, [Block::Text("готово".into())]);
        let seen = &server.requests()[1];
        assert_eq!(
            (seen.model.as_str(), seen.tools(), seen.listing()),
            ("m", vec!["Skill".into()], skills)
        );
        assert_eq!(seen.user_texts(), ["- a\n- b"]);
        assert_eq!(
            seen.tool_results(),
            [("loaded \"a\"".into(), false), ("no name".into(), true)]
        );
        assert!(
            seen.text().contains("Be brief.\n- a\n- b\n") && seen.text().contains("loaded \"a\"")
        );
        assert!(seen.headers.values().any(|value| value.ends_with(KEY)));
    }
}

#[test]
fn a_gateway_gets_its_token_headers_and_cache_markers_and_is_not_proxied_on_loopback() {
    let server = always(ScriptedReply::Text("hi".into()));
    let proxy = always(ScriptedReply::Hangup);
    let variables = pairs(&[
        ("ANTHROPIC_BASE_URL", &format!("{}/team/v1/", server.url())),
        ("ANTHROPIC_AUTH_TOKEN", "token"),
        ("ANTHROPIC_CUSTOM_HEADERS", "X-Team: blue"),
        ("HTTP_PROXY", &proxy.url()),
    ]);
    connect(None, &variables)
        .unwrap()
        .chat
        .complete(&request("hello"), &Cancel::default())
        .unwrap();

    let seen = &server.requests()[0];
    assert_eq!(seen.path, "/team/v1/messages");
    assert_eq!(
        (&*seen.headers["authorization"], &*seen.headers["x-team"]),
        ("Bearer token", "blue")
    );
    assert!(seen.body["system"][0]["cache_control"].is_object());
    assert!(seen.body["messages"][0]["content"][0]["cache_control"].is_object());
    assert!(proxy.refused().is_empty());
}

#[test]
fn failures_get_a_cause_and_are_not_retried() {
    for provider in PROVIDERS {
        for (reply, cause) in [
            (error(401, &format!("{KEY} is wrong")), Cause::LoginRefused),
            (error(400, "bad"), Cause::RequestRejected),
            (error(529, "busy"), Cause::Outage),
            (ScriptedReply::Hangup, Cause::Outage),
        ] {
            let server = always(reply);
            let fault = say_hello(provider, &server.url()).unwrap_err().fault;
            assert_eq!(
                (fault.cause, server.requests().len()),
                (cause, 1),
                "{fault}"
            );
            assert!(!fault.detail.contains(KEY));
        }
        let server = always(ScriptedReply::Error {
            status: 429,
            message: "slow down".into(),
            retry_after: Some(7),
        });
        let error = say_hello(provider, &server.url()).unwrap_err();
        assert_eq!(
            (error.fault.cause, error.retry_after),
            (Cause::RateLimited, Some(Duration::from_secs(7)))
        );
    }
}

#[test]
fn a_reply_that_is_no_message_is_an_error() {
    for provider in PROVIDERS {
        for (body, cause) in [
            ("<html>".to_owned(), Cause::Outage),
            ("{}".to_owned(), Cause::Outage),
            (
                json!({ "error": { "code": 429, "message": "later" } }).to_string(),
                Cause::RateLimited,
            ),
            (" ".repeat(17 << 20), Cause::RequestRejected),
        ] {
            assert_eq!(
                say_hello(provider, &canned(body)).unwrap_err().fault.cause,
                cause
            );
        }
    }
}

#[test]
fn a_silent_server_is_left_on_timeout_or_cancel() {
    let forever =
        || ScriptedReply::After(Duration::from_secs(3600), Box::new(ScriptedReply::Hangup));
    let server = always(forever());
    let hurried = ChatRequest {
        timeout: Duration::from_millis(50),
        ..request("hello")
    };
    let error = client("anthropic", &server.url())
        .chat
        .complete(&hurried, &Cancel::default())
        .unwrap_err();
    assert_eq!(error.fault.cause, Cause::Stalled);

    let cancel = Cancel::default();
    let on_arrival = cancel.clone();
    let server = StandIn::start(move |_| {
        on_arrival.cancel();
        forever()
    })
    .unwrap();
    let error = client("openai", &server.url())
        .chat
        .complete(&request("hello"), &cancel)
        .unwrap_err();
    assert_eq!(error.fault.cause, Cause::Interrupted);
}

#[test]
fn a_refused_parameter_is_given_up_once_and_for_all() {
    for (provider, refusals) in [("anthropic", 1), ("openai", 2)] {
        let server = StandIn::start(move |seen| {
            match (&seen.body["tool_choice"], &seen.body["max_tokens"]) {
                (Value::Null, Value::Number(_)) if provider == "openai" => {
                    error(400, "use 'max_completion_tokens'")
                }
                (Value::Null, _) => ScriptedReply::Text("fine".into()),
                _ => error(400, "tool_choice is not supported"),
            }
        })
        .unwrap();
        let chat = client(provider, &server.url()).chat;
        let forced = ChatRequest {
            force_tool: Some("Skill".into()),
            ..request("hello")
        };
        for _ in 0..2 {
            assert_eq!(
                chat.complete(&forced, &Cancel::default())
                    .unwrap()
                    .spend
                    .requests,
                1
            );
        }
        assert_eq!(server.requests().len(), 2 + refusals);
    }
}

#[test]
fn a_sloppy_local_model_is_behaviour_and_its_missing_usage_is_not_zero() {
    let call = json!({ "function": { "name": "Skill", "arguments": "{\"skill\": </tool_call>" } });
    let body =
        json!({ "choices": [{ "message": { "tool_calls": [call] }, "finish_reason": "length" }] });
    let reply = say_hello("openai", &canned(body)).unwrap();
    assert!(
        matches!(&reply.blocks[..], [Block::ToolUse { id, input: Value::String(_), .. }] if !id.is_empty())
    );
    assert_eq!(
        (reply.stop, reply.spend.tokens_complete),
        (Stop::OutputLimit, false)
    );
}

#[test]
fn cached_tokens_are_counted_apart_and_a_reported_cost_is_kept() {
    let usage = json!({
        "prompt_tokens": 100, "completion_tokens": 5, "prompt_tokens_details": { "cached_tokens": 80 }, "cost": 0.25,
    });
    let body = json!({ "choices": [{ "message": { "content": "hi" } }], "usage": usage });
    let spend = say_hello("openai", &canned(body)).unwrap().spend;
    let tokens = Usage {
        input: 20,
        output: 5,
        cache_read: 80,
        cache_write: 0,
    };
    assert_eq!((spend.tokens, spend.cost), (tokens, Cost::Exact(0.25)));

    let thinking = json!({ "type": "thinking", "thinking": "", "signature": "s" });
    let usage = json!({ "input_tokens": 20, "output_tokens": 5, "cache_read_input_tokens": 80 });
    let reply = say_hello(
        "anthropic",
        &canned(json!({ "content": [thinking], "usage": usage })),
    )
    .unwrap();
    assert_eq!(
        (reply.spend.tokens, reply.blocks),
        (tokens, vec![Block::Opaque(thinking)])
    );
}
