//! The builtin agent, over both APIs and with the offline model.

use serde_json::json;
use skilltrial_models::Protocol;

use crate::support::*;

#[test]
fn it_loads_a_skill_and_uses_its_tools_over_both_apis() {
    for (model, protocol) in [
        ("claude-sonnet-4-6", Protocol::Anthropic),
        ("openai/local-7b", Protocol::OpenAi),
    ] {
        let mut project = TestProject::new(AgentSetup::Builtin);
        project.env.insert(
            "OPENAI_BASE_URL".into(),
            format!("{}/v1", project.provider.url()),
        );
        let script = vec![
            load(),
            tool(
                "Write",
                json!({"file_path": "out/draft.txt", "content": "Pay 10 now"}),
            ),
            tool(
                "Edit",
                json!({"file_path": "out/draft.txt", "old_string": "10", "new_string": "50"}),
            ),
            bash("cp out/draft.txt final.txt"),
            tool("Read", json!({"file_path": "final.txt"})),
        ];
        project.evals(vec![script], &["It asks \"Pay 50 now\""]);
        assert_eq!(
            project
                .json(&format!("run --model {model} --against none"), 0)
                .metric("score"),
            Some(1.0)
        );
        let last = project.provider.agent_requests().pop().unwrap();
        assert_eq!(last.protocol, protocol);
        assert_eq!(
            last.tool_results().pop().unwrap(),
            ("Pay 50 now".to_owned(), false)
        );
        assert!(last.text().contains(BODY));
        assert_eq!(
            project.trials()[0]["result"]["spend"]["cost"]["is"],
            "unknown"
        );
    }
}

#[test]
fn its_file_tools_stay_inside_the_trial() {
    let project = TestProject::new(AgentSetup::Builtin);
    project.write("private.txt", "not for the model");
    let outside = project.path("private.txt").display().to_string();
    let script = vec![
        bash(&format!(
            "ln -s {outside} link; ln -s {outside}.new dangling"
        )),
        tool("Read", json!({"file_path": outside})),
        tool("Read", json!({"file_path": "link"})),
        tool("Write", json!({"file_path": "link", "content": "x"})),
        tool("Write", json!({"file_path": "dangling", "content": "x"})),
        tool(
            "Write",
            json!({"file_path": "new/../../../../repo/private.txt", "content": "x"}),
        ),
    ];
    project.task(
        vec![script],
        json!([{"type": "run_command", "command": "true"}]),
        json!({}),
    );
    project.json("run task.yaml", 0);
    let results = project
        .provider
        .agent_requests()
        .pop()
        .unwrap()
        .tool_results();
    assert_eq!(
        results
            .iter()
            .map(|(_, is_error)| *is_error)
            .collect::<Vec<_>>(),
        [false, true, true, true, true, true]
    );
    assert_eq!(project.read("private.txt"), "not for the model");
    assert!(!project.path("private.txt.new").exists());
}

#[test]
fn the_offline_model_routes_by_keywords_and_says_so() {
    let mut project = TestProject::new(AgentSetup::Builtin);
    project.env.retain(|name, _| !name.starts_with("ANTHROPIC"));
    let cases = json!([
        {"query": "Remind them about the overdue invoice", "should_trigger": true},
        {"query": "Plan a holiday in Portugal", "should_trigger": false},
    ]);
    project.write(&format!("{SKILL}/evals/triggers.json"), cases);
    project.evals(vec![vec![]], &["It is \"done\""]);
    project.json("run", 2);
    project
        .text("run --model offline", 0)
        .says("keyword")
        .says("tasks are left out");
    project.text("report --format markdown", 0).says("keyword");
    assert!(project.provider.agent_requests().is_empty());
}
