//! Estimates and caps for agents that report only tokens.

use serde_json::{Value, json};

use crate::support::*;

fn with_triggers() -> TestProject {
    let project = TestProject::new(AgentSetup::Builtin);
    project.triggers(vec![vec![load()]; 4], vec![vec![]; 4]);
    project
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

#[test]
fn a_cost_from_a_price_is_labelled_and_has_a_key_of_its_own() {
    let project = with_triggers();
    project.configure(
        json!({"model": "anthropic/own", "prices": {"own": {"input": 2, "output": 50}}}),
    );
    let spend = &project.json("run", 0).json["spend"];
    let tokens = &spend["tokens"];
    let expected = (2.0 * number(&tokens["input"]) + 50.0 * number(&tokens["output"])) / 1e6;
    assert!(expected > 0.0 && (number(&spend["estimated_usd"]) - expected).abs() < 1e-12);
    assert_eq!(spend["cost"], json!({"is": "unknown"}));
    project.text("report", 0).says("(estimated)");
}

#[test]
fn an_unknown_models_cost_stays_unknown_and_a_cap_on_it_is_refused() {
    let project = with_triggers();
    project.configure(json!({"model": "claude-sonnet-5-6-turbo"}));
    let estimate = &project.json("plan", 0).json["estimate"];
    assert_eq!(estimate["usd"], Value::Null);
    assert_eq!(
        estimate["unpriced_models"],
        json!(["claude-sonnet-5-6-turbo"])
    );
    assert!(
        project
            .json("run --max-cost 5", 2)
            .remedy("cost-unknown")
            .contains("prices")
    );
    assert_eq!(project.provider.trials_started(), 0);
    assert_eq!(
        project.json("run", 0).json["spend"]["estimated_usd"],
        Value::Null
    );
}

#[test]
fn an_estimate_from_earlier_runs_follows_todays_prices_and_judge() {
    let project = TestProject::new(AgentSetup::Builtin);
    project.evals(
        vec![vec![load(), write_reminder()]],
        &["It says \"Accounts\""],
    );
    let run = "--model anthropic/own --against none --fresh";
    project.json(&format!("run {run}"), 0);
    let prices = json!({"own": {"input": 1, "output": 5}, "dear": {"input": 100, "output": 500}});
    project.configure(json!({"prices": prices}));
    let estimate = |flags| project.json(&format!("plan {run} {flags}"), 0).json["estimate"].clone();
    let plain = estimate("");
    assert_eq!(plain["basis"], "earlier_runs");
    let likely = number(&plain["usd"]["likely"]);
    assert!(number(&estimate("--judge-model anthropic/dear")["usd"]["likely"]) > 10.0 * likely);
    let voting = estimate("--judge-votes 5");
    assert_eq!(
        number(&voting["requests"]),
        number(&plain["requests"]) + 4.0
    );
}

#[test]
fn a_cap_is_refused_when_only_the_judge_has_no_price() {
    let project = TestProject::new(AgentSetup::Builtin);
    project.evals(vec![vec![write_reminder()]], &["It is kind"]);
    let run = project.json("run --max-cost 5 --judge-model anthropic/own", 2);
    assert!(run.message("cost-unknown").contains("own has no price"));
}

#[test]
fn a_cap_is_refused_when_only_a_personas_own_model_has_no_price() {
    let project = TestProject::new(AgentSetup::Builtin);
    let user = json!({"enabled": true, "persona": "A clerk.", "goal": "A reminder.", "model": "anthropic/own"});
    let exists = json!([{"type": "file_exists", "path": "reminder.txt"}]);
    project.task(
        vec![vec![write_reminder()]],
        exists,
        json!({"simulation": user}),
    );
    let run = project.json("run task.yaml --max-cost 5", 2);
    assert!(run.message("cost-unknown").contains("own has no price"));
}

#[test]
fn another_providers_gateway_does_not_excuse_a_missing_price() {
    let mut project = with_triggers();
    let gateway = format!("{}/openrouter.ai/v1", project.provider.url());
    project.env.insert("OPENAI_BASE_URL".into(), gateway);
    project
        .json("plan --max-cost 5 --model anthropic/own", 2)
        .problem("cost-unknown");
    project.json("plan --max-cost 5 --model openai/own", 0);
}

#[test]
fn a_tasks_own_limit_on_cost_holds_by_list_prices() {
    let project = TestProject::new(AgentSetup::Builtin);
    let exists = json!([{"type": "file_exists", "path": "reminder.txt"}]);
    let limits = json!({"run_limits": {"max_usd": 0.000001}});
    project.task(vec![vec![write_reminder()]], exists, limits);
    project
        .text("run task.yaml", 1)
        .says("(estimated), over the limit");
}

#[test]
fn a_cap_holds_by_list_prices() {
    let project = with_triggers();
    let whole = number(&project.json("run", 0).json["spend"]["estimated_usd"]);
    let capped = project.json(&format!("run --fresh --max-cost {}", whole / 2.0), 3);
    assert!((1..8).contains(&capped.counts()[0]));
    assert!(number(&capped.json["spend"]["estimated_usd"]) <= whole / 2.0);
}

#[test]
fn the_estimate_is_a_range_with_each_skills_share() {
    let project = with_triggers();
    project.write(
        "letters/SKILL.md",
        "---\nname: letters\ndescription: Writes letters.\n---\nWrite.",
    );
    project.write(
        "letters/evals/evals.json",
        json!({"evals": [{"prompt": "Write one.", "expectations": ["It is kind"]}]}),
    );
    let estimate = |flags| project.json(&format!("plan {flags}"), 0).json["estimate"].clone();
    let whole = estimate("");
    let [low, likely, high] = ["low", "likely", "high"].map(|end| number(&whole["usd"][end]));
    assert!(0.0 < low && low < likely && likely < high);
    let shares = whole["by_skill"].as_array().unwrap();
    assert_eq!(
        Vec::from_iter(shares.iter().map(|share| &share["skill"])),
        [SKILL, "letters"]
    );
    let sum: f64 = shares
        .iter()
        .map(|share| number(&share["usd"]["likely"]))
        .sum();
    assert!((sum - likely).abs() < 1e-9);
    for (flags, is_dearer) in [
        ("--judge-votes 3", true),
        ("--blind", true),
        ("--user none", false),
    ] {
        assert_eq!(
            number(&estimate(flags)["usd"]["likely"]) > likely,
            is_dearer,
            "{flags}"
        );
    }
    project
        .text("plan", 0)
        .says("letters: 2 trials, $")
        .says("List prices are of");
}

#[test]
#[ignore = "needs Claude Code and `script` from util-linux"]
fn a_user_who_is_signed_out_is_not_asked_to_approve_and_declining_is_no_error() {
    let mut project = TestProject::new(AgentSetup::Unconfined);
    project.triggers(vec![vec![load()]; 21], vec![]);
    let run = "run --isolation none";
    let declined = project.at_a_terminal(run, "n");
    assert!(
        declined.contains("nothing was run") && !declined.contains("error"),
        "{declined}"
    );
    project.env.remove("ANTHROPIC_API_KEY");
    project.env.remove("ANTHROPIC_BASE_URL");
    let signed_out = project.at_a_terminal(run, "n");
    assert!(
        signed_out.contains("not signed in") && !signed_out.contains("[y/N]"),
        "{signed_out}"
    );
}
