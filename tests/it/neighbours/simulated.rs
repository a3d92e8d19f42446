//! `--method simulated`: a model picks a skill from the names and descriptions alone.

use serde_json::json;

use super::{answer, neighbour};
use crate::mcp::Client;
use crate::support::{AgentSetup, BODY, DESCRIPTION, SKILL, TestProject, load, say, step};
use crate::workbench::server::Server;

/// Three positives, of which the agent takes all and the selector two, and one negative.
fn project(setup: AgentSetup) -> TestProject {
    let project = TestProject::new(setup);
    neighbour(&project, "others/letters", "Writes letters.");
    project.triggers(vec![vec![load()]; 3], vec![vec![]]);
    project.provider.set_judge(step(|seen| {
        let text = seen.text();
        let picks = if text.contains("item 0002") {
            json!(["letters"])
        } else if text.contains("item 0003") {
            json!([])
        } else {
            json!([SKILL])
        };
        answer(json!({ "skills": picks }))(seen)
    }));
    project
}

fn picks_in_one_small_request(setup: AgentSetup) {
    let project = project(setup);
    project.evals(vec![vec![]], &["It is polite"]);
    let run = project.json("run invoice-chaser --library others --method simulated", 1);
    run.problem("simulated-tasks");
    assert_eq!(run.json["setting"]["realism"], "simulated");
    assert_eq!(
        run.metric_of("with_skill@simulated", "accuracy"),
        Some(0.75)
    );
    let asked = project.provider.judge_requests();
    assert_eq!(asked.len(), 4);
    assert_eq!(project.provider.agent_requests().len(), 0);
    for request in asked {
        let text = request.text();
        assert!(
            text.contains(DESCRIPTION) && text.contains("Writes letters.") && !text.contains(BODY)
        );
        assert!(request.body.to_string().len() < 5000, "{}", request.body);
    }
    project
        .text("report", 1)
        .says("a model picked from names and descriptions alone")
        .says("(simulated)");
}

#[test]
fn a_model_picks_through_an_api() {
    picks_in_one_small_request(AgentSetup::Builtin);
}

#[test]
#[ignore = "needs Claude Code and bubblewrap"]
fn a_model_picks_through_claude_code() {
    picks_in_one_small_request(AgentSetup::Bubblewrap);
}

#[test]
fn beside_real_trials_it_decides_nothing_and_its_agreement_is_shown() {
    let project = project(AgentSetup::Builtin);
    project.json("run invoice-chaser --library others --method simulated", 1);
    let run = project.json(
        "run invoice-chaser --library others --method both --min-pass-rate 1",
        0,
    );
    assert_eq!(run.json["trials"]["reused"], 4);
    assert_eq!(run.metric_of("with_skill", "accuracy"), Some(1.0));
    assert_eq!(run.json["comparisons"], json!([]));
    assert_eq!(run.json["agreement"][0]["differing"], json!(["3"]));
    project
        .text("report", 0)
        .says("simulated selection agreed with with_skill in 3 of 4 trials");
}

#[test]
fn an_unusable_pick_is_unmeasured() {
    let project = project(AgentSetup::Builtin);
    for reply in [
        say("The first one."),
        answer(json!({"skills": ["made-up"]})),
    ] {
        project.provider.set_judge(reply);
        let run = project.json("run invoice-chaser --method simulated", 3);
        assert_eq!(run.counts(), [0, 4, 0]);
        assert_eq!(run.json["unmeasured"][0]["cause"], "simulator_failed");
    }
    project
        .json("run invoice-chaser --method simulated --model offline", 2)
        .problem("simulated-offline");
}

#[test]
fn it_is_never_mixed_with_real_trials_across_runs() {
    let project = project(AgentSetup::Builtin);
    project.json(
        "run invoice-chaser --library others --method simulated --run-dir guessed",
        1,
    );
    project.json(
        "run invoice-chaser --library others --method both --run-dir real",
        0,
    );
    project
        .text("compare real guessed", 2)
        .says("compared only with their like");
    project
        .json("baseline invoice-chaser --method simulated", 2)
        .problem("usage");
    let csv = project.text("report real --format csv", 0).stdout;
    for label in [",model,", ",simulated,"] {
        let rows = csv.lines().skip(1).filter(|row| row.contains(label));
        assert_eq!(rows.count(), 4, "{label}");
    }
}

#[test]
fn the_servers_do_not_call_it_free() {
    let project = project(AgentSetup::Builtin);
    project.configure(json!({"method": "simulated"}));
    Client::start(&project, "")
        .call("plan_run", json!({"skill": SKILL}))
        .says("4 trials")
        .lacks("free");
    let page = Server::start(&project).ask(&format!("GET /plan?path={SKILL}"), "");
    assert!(
        page.body.contains("<dt>to pay for</dt><dd>4</dd>"),
        "{}",
        page.body
    );
    assert!(!page.body.contains("this is free"));
}
