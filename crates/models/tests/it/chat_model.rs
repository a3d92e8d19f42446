//! Asking a model for an object over each provider's API.

use std::collections::BTreeMap;
use std::time::Duration;

use serde_json::json;
use skilltrial_core::{Cancel, Cause};
use skilltrial_models::standin::ScriptedReply;
use skilltrial_models::{ChatModel, Exploration, Image, Model, Question, connect};

use crate::support::{PROVIDERS, always, client, error};

fn question() -> Question {
    Question {
        prompt: "Well?".into(),
        schema: json!({ "required": ["passed"] }),
        ..Question::default()
    }
}

#[test]
fn the_answer_comes_through_a_forced_tool() {
    for provider in PROVIDERS {
        let server = always(ScriptedReply::Tool {
            name: "StructuredOutput".into(),
            input: json!({ "passed": true }),
        });
        let image = Image {
            media_type: "image/png".into(),
            bytes: b"png".to_vec(),
        };
        let question = Question {
            images: vec![image],
            model: Some(format!("{provider}/other")),
            ..question()
        };
        let answer =
            ChatModel::new(client(provider, &server.url()), Cancel::default()).ask(&question);

        assert_eq!(
            (answer.value, &*answer.model),
            (Ok(json!({ "passed": true })), "other")
        );
        let seen = &server.requests()[0];
        assert_eq!(seen.tools(), ["StructuredOutput"]);
        assert!(!seen.body["tool_choice"].is_null() && seen.body.to_string().contains("cG5n"));
    }
}

#[test]
fn text_counts_only_when_it_holds_a_whole_answer() {
    let text = |text: &str| ScriptedReply::Text(text.into());
    for (reply, expected, paid) in [
        (
            text("It says {\"passed\": true} {sic}:\n```json\n{\"passed\": false}\n``` {}"),
            Ok(json!({ "passed": false })),
            1,
        ),
        (
            text("{\"all\": [{\"passed\": true}, "),
            Err(Cause::JudgeUnusable),
            1,
        ),
        (text("Looks fine."), Err(Cause::JudgeUnusable), 1),
        (error(500, "down"), Err(Cause::Outage), 0),
    ] {
        let server = always(reply);
        let answer =
            ChatModel::new(client("anthropic", &server.url()), Cancel::default()).ask(&question());
        assert_eq!(
            (
                answer.value.map_err(|fault| fault.cause),
                answer.spend.requests
            ),
            (expected, paid)
        );
        assert_eq!(server.requests().len(), 1);
    }
}

#[test]
fn what_it_cannot_do_is_said_without_asking() {
    let server = always(ScriptedReply::Hangup);
    let explore = Exploration {
        folder: ".".into(),
        reference: None,
        max_turns: 1,
        timeout: Duration::ZERO,
    };
    for (connection, question) in [
        (
            client("openai", &server.url()),
            Question {
                explore: Some(explore),
                ..question()
            },
        ),
        (
            connect(Some("offline"), &BTreeMap::new()).unwrap(),
            question(),
        ),
    ] {
        let answer = ChatModel::new(connection, Cancel::default()).ask(&question);
        assert_eq!(answer.value.unwrap_err().cause, Cause::CheckBroken);
    }
    assert!(server.requests().is_empty());
}
