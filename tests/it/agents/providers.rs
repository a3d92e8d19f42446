//! Replies and limits of a provider that say nothing about a skill.

use serde_json::json;
use skilltrial_models::Protocol;
use skilltrial_models::standin::ScriptedReply;

use super::project_on;
use crate::support::*;

fn assert_refusal_is_unmeasured(project: &TestProject, said: &'static str) {
    let refuse = step(move |_| ScriptedReply::Refused(said.into()));
    project.triggers(vec![vec![refuse]], vec![]);
    let run = project.json("run", 3);
    assert_eq!(run.causes(), ["request_rejected"]);
    run.assert_no_rate();
}

#[test]
fn a_refusal_is_not_a_miss() {
    assert_refusal_is_unmeasured(&TestProject::new(AgentSetup::Builtin), "I");
}

#[test]
#[ignore = "needs Claude Code and bubblewrap"]
fn claude_code_does_not_work_round_a_refusal() {
    let project = TestProject::new(AgentSetup::Bubblewrap);
    project.configure(json!({"model": "opus"}));
    assert_refusal_is_unmeasured(&project, "I");
    assert_eq!(project.provider.agent_requests().len(), 1);
}

#[test]
#[ignore = "needs Codex and bubblewrap"]
fn a_refusal_is_not_a_miss_on_codex() {
    assert_refusal_is_unmeasured(&project_on("codex"), "I");
}

#[test]
#[ignore = "needs Gemini CLI and bubblewrap"]
fn a_refusal_is_not_a_miss_on_gemini() {
    // Gemini CLI reports a reply that was stopped part-way as a success.
    assert_refusal_is_unmeasured(&project_on("gemini"), "");
}

#[test]
#[ignore = "needs OpenCode, ripgrep and bubblewrap"]
fn a_refusal_is_not_a_miss_on_opencode() {
    assert_refusal_is_unmeasured(&project_on("opencode"), "I");
}

#[test]
#[ignore = "needs Copilot CLI and bubblewrap"]
fn a_refusal_is_not_a_miss_on_copilot() {
    assert_refusal_is_unmeasured(&project_on("copilot"), "I");
}

#[test]
fn a_reply_that_our_limit_cut_off_is_asked_for_again_with_more_room() {
    let project = TestProject::new(AgentSetup::Builtin);
    let thinks_long = step(|seen| match seen.body["max_tokens"].as_u64() {
        Some(20_000..) => load()(seen),
        _ => ScriptedReply::Truncated("Let me think".into()),
    });
    project.triggers(vec![vec![thinks_long]], vec![]);
    assert_eq!(project.json("run", 0).metric("recall.yes"), Some(1.0));
    assert_eq!(project.trials()[0]["result"]["spend"]["requests"], 2);
}

#[test]
fn a_model_that_takes_tools_only_over_responses_is_measured() {
    let mut project = TestProject::new(AgentSetup::Builtin);
    project
        .env
        .insert("OPENAI_BASE_URL".into(), project.provider.url());
    let only_there = |reply: ScriptStep| {
        step(move |seen| match seen.protocol {
            Protocol::Responses => reply(seen),
            _ => ScriptedReply::Error {
                status: 400,
                message: "To use function tools, use /v1/responses.".into(),
                retry_after: None,
            },
        })
    };
    project.triggers(
        vec![vec![only_there(bash("pwd")), only_there(load())]],
        vec![],
    );
    let run = project.json("run --model gpt-6", 0);
    assert_eq!(run.metric("recall.yes"), Some(1.0));
}

#[test]
#[ignore = "needs Codex and bubblewrap"]
fn codex_lists_descriptions_only_for_a_user_who_asks_for_them() {
    let project = project_on("codex");
    project.triggers(vec![vec![load()]], vec![vec![]]);
    project.json("optimize", 2).problem("description-unseen");
    assert_eq!(project.provider.trials_started(), 0);
    project.json("run", 0).problem("description-cut");

    let config = "[features]\nomit_skill_descriptions = false\n";
    project.write("../home/.codex/config.toml", config);
    assert!(!project.json("run", 0).has_problem("description-cut"));
    assert_eq!(project.provider.trials_started(), 4, "none is reused");
    let last = project.provider.agent_requests().pop().unwrap();
    assert!(last.text().contains(DESCRIPTION));
}

/// A user of a subscription, whose provider sends these headers about its limit.
fn project_at_its_limit(reply: ScriptedReply, overage: &str) -> TestProject {
    let mut project = TestProject::new(AgentSetup::Bubblewrap);
    project.env.remove("ANTHROPIC_API_KEY");
    project
        .env
        .insert("CLAUDE_CODE_OAUTH_TOKEN".into(), KEY.into());
    let headers = [
        ("status", "rejected"),
        ("reset", "4000000000"),
        ("representative-claim", "five_hour"),
        ("overage-status", overage),
    ]
    .map(|(name, value)| {
        (
            format!("anthropic-ratelimit-unified-{name}"),
            value.to_owned(),
        )
    });
    let reply = ScriptedReply::WithHeaders(headers.into(), Box::new(reply));
    project.triggers(vec![], vec![vec![step(move |_| reply.clone())]]);
    project
}

#[test]
#[ignore = "needs Claude Code and bubblewrap"]
fn a_subscriptions_limit_gives_its_time_and_overage_a_warning() {
    let spent = ScriptedReply::Error {
        status: 429,
        message: "later".into(),
        retry_after: None,
    };
    project_at_its_limit(spent, "rejected")
        .text("run", 3)
        .says("2096-10-02T07:06:40Z");

    let project = project_at_its_limit(ScriptedReply::Text("Done.".into()), "allowed");
    project.json("run", 0).problem("paid-overage");
}
