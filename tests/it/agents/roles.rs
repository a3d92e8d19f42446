//! The builtin agent as a model role, such as the judge, over each provider's API.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use skilltrial_agents::{AgentModel, Host, Policy};
use skilltrial_core::{AgentKind, Cancel, Cause, Isolation};
use skilltrial_models::standin::{ScriptedReply, StandIn};
use skilltrial_models::{Answer, Image, Model, Question};

fn question() -> Question {
    Question {
        prompt: "Well?".into(),
        schema: json!({"required": ["passed"]}),
        ..Question::default()
    }
}

fn ask(model: &str, server: &StandIn, question: &Question) -> Answer {
    let names = ["ANTHROPIC_BASE_URL", "OPENAI_BASE_URL"];
    let host = Host::new(BTreeMap::from(
        names.map(|name| (name.into(), server.url())),
    ))
    .unwrap();
    let role = AgentModel {
        prices: Default::default(),
        agent: skilltrial_agents::find(AgentKind::Builtin, Some(model), &host).unwrap(),
        host: &host,
        policy: Policy::new(Isolation::TemporaryFolder),
        model: None,
        cancel: Cancel::default(),
    };
    role.ask(question)
}

fn answer(input: Value) -> ScriptedReply {
    ScriptedReply::Tool {
        name: "StructuredOutput".into(),
        input,
    }
}

fn text(text: &str) -> ScriptedReply {
    ScriptedReply::Text(text.into())
}

#[test]
fn the_answer_comes_through_a_tool_that_is_forced_and_named() {
    for provider in ["anthropic", "openai"] {
        let server = StandIn::start(|_| answer(json!({"passed": true}))).unwrap();
        let question = Question {
            images: vec![Image {
                media_type: "image/png".into(),
                bytes: b"png".to_vec(),
            }],
            model: Some(format!("{provider}/other")),
            ..question()
        };
        let answer = ask(&format!("{provider}/m"), &server, &question);

        assert_eq!(
            (answer.value, &*answer.model),
            (Ok(json!({"passed": true})), "other")
        );
        let seen = &server.requests()[0];
        assert_eq!(seen.tools(), ["StructuredOutput"]);
        assert!(seen.text().contains("StructuredOutput"));
        assert!(!seen.body["tool_choice"].is_null() && seen.body.to_string().contains("cG5n"));
    }
}

#[test]
fn text_counts_only_when_it_holds_a_whole_answer() {
    let quoting = "It says {\"passed\": true} {sic}:\n```json\n{\"passed\": false}\n``` {}";
    let down = ScriptedReply::Error {
        status: 500,
        message: "down".into(),
        retry_after: None,
    };
    for (reply, expected, paid, sent) in [
        (text(quoting), Ok(json!({"passed": false})), 1, 1),
        (
            text("{\"all\": [{\"passed\": true}, "),
            Err(Cause::JudgeUnusable),
            2,
            2,
        ),
        (text("Looks fine."), Err(Cause::JudgeUnusable), 2, 2),
        (
            ScriptedReply::Truncated(quoting.into()),
            Err(Cause::JudgeUnusable),
            2,
            2,
        ),
        (
            ScriptedReply::Refused(quoting.into()),
            Err(Cause::RequestRejected),
            1,
            1,
        ),
        (down, Err(Cause::Outage), 0, 1),
    ] {
        let server = StandIn::start(move |_| reply.clone()).unwrap();
        let answer = ask("anthropic/m", &server, &question());
        assert_eq!(answer.value.map_err(|fault| fault.cause), expected);
        assert_eq!(
            (answer.spend.requests, server.requests().len()),
            (paid, sent)
        );
    }
}

#[test]
fn a_model_that_answers_in_prose_is_asked_once_more() {
    let server = StandIn::start(|seen| match seen.turn() {
        0 => text("Looks fine."),
        _ => answer(json!({"passed": true})),
    })
    .unwrap();
    assert_eq!(
        ask("anthropic/m", &server, &question()).value,
        Ok(json!({"passed": true}))
    );
}

#[test]
fn the_offline_model_says_that_it_cannot_judge() {
    let server = StandIn::start(|_| ScriptedReply::Hangup).unwrap();
    let answer = ask("offline", &server, &question());
    assert_eq!(answer.value.unwrap_err().cause, Cause::CheckBroken);
    assert!(server.requests().is_empty());
}
