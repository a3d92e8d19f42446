//! The free commands, bad input, and the shape of what is printed.

use serde_json::{Value, json};

use crate::support::*;

#[test]
fn all_bad_input_is_found_in_one_pass_with_place_and_remedy() {
    let project = TestProject::new(AgentSetup::Builtin);
    project.write(
        "bad/rows.jsonl",
        r#"{"id": "twin", "ask": "a"}
{"id": "twin", "ask": "b"}
{"id": "bare"}
"#,
    );
    project.write(
        "bad/one.yaml",
        "\
task_id: one
description: Faulty.
initial_prompt: ${row.ask}
agent: {plugins: [{type: local, path: $NOT_SET}]}
dataset: {paths: [rows.jsonl]}
success_criteria:
  - {type: file_exsts, path: a, description: d}
  - {type: file_check, path: a, description: d, patterns: [{pattern: '('}]}
  - {type: file_exists, path: a, description: d, suite_thresholds: {meen: 0.5}}
",
    );
    project.write(
        "bad/two.yaml",
        "\
task_id: two
description: d
initial_prompt: p
dataset: {paths: [gone.jsonl]}
success_criteria: [{type: file_exists, path: a, description: d}]
",
    );
    let run = project.json("run bad", 2);
    assert_eq!(run.json["verdict"], "invalid");
    let problems = run.json["problems"].as_array().unwrap();
    let expected = [
        ("twin", "bad/rows.jsonl", 2),
        ("ask", "bad/rows.jsonl", 3),
        ("NOT_SET", "bad/one.yaml", 4),
        ("file_exsts", "bad/one.yaml", 7),
        ("(", "bad/one.yaml", 8),
        ("meen", "bad/one.yaml", 9),
        ("gone.jsonl", "bad/two.yaml", 4),
    ];
    for (word, file, line) in expected {
        let found = problems.iter().find(|problem| {
            problem["message"].as_str().unwrap().contains(word)
                && problem["file"] == file
                && problem["line"] == line
        });
        assert!(
            found.is_some_and(|problem| problem["remedy"].is_string()),
            "{word} in {problems:#?}"
        );
    }
    assert!(project.provider.agent_requests().is_empty() && !project.path(".skilltrial").exists());
}

#[test]
fn nothing_to_run_is_never_a_pass_and_json_is_always_one_document() {
    let project = TestProject::new(AgentSetup::Builtin);
    project.json("run", 2).problem("no-cases");
    project.triggers(vec![vec![load()]], vec![]);
    project.json("run --only tasks", 2).problem("no-cases");
    project.json("run --repeats 0", 2).problem("usage");
    project
        .json("run --env NOT_SET", 2)
        .problem("variable-unset");
    project.json("run --agent nobody", 2).problem("usage");
    project.json("report", 2).problem("no-such-run");
    project.write("taken/file", "");
    project
        .json("run --run-dir taken", 2)
        .problem("run-dir-occupied");
    for command in ["run", "list", "lint", "plan"] {
        project.json(&format!("{command} no-such-folder"), 2);
    }
}

#[test]
fn list_shows_what_it_could_read_beside_an_error() {
    let project = TestProject::new(AgentSetup::Builtin);
    project.triggers(vec![vec![]], vec![vec![]]);
    project.write(
        &format!("{SKILL}/evals/evals.json"),
        "{\"evals\": [{\"prompt\": ",
    );
    let list = project.json(&format!("list {SKILL}"), 2).json;
    assert_eq!(
        list["skills"],
        json!([{"name": SKILL, "description": DESCRIPTION}])
    );
    let case = &list["cases"][1];
    assert_eq!(case["kind"], "trigger");
    assert_eq!(case["should_trigger"], false);
    assert_eq!(case["checks"], 1);
}

#[test]
fn lint_fails_on_an_error_until_it_is_silenced() {
    let project = TestProject::new(AgentSetup::Builtin);
    project.text("lint", 0).says("0 errors");
    project.skill(&"x".repeat(1100), "", BODY);
    project.json("lint", 1).problem("long-description");
    project.json("lint --silence long-description", 0);
    project.configure(json!({"skills": {SKILL: {"silence": ["long-description"]}}}));
    project.json("lint", 0);
}

#[test]
fn flags_beat_the_task_which_beats_the_settings_for_the_skill_and_the_project() {
    let project = TestProject::new(AgentSetup::Builtin);
    let model = |flags: &str| {
        project.json(&format!("run task.yaml {flags}"), 0);
        project.provider.agent_requests().pop().unwrap().model
    };
    let task = |agent: Value| {
        project.task(
            vec![vec![]],
            json!([{"type": "run_command", "command": "true"}]),
            json!({ "agent": agent }),
        )
    };
    let plugins = json!([{"type": "local", "path": SKILL}]);
    task(json!({ "plugins": plugins }));
    project.configure(json!({"model": "claude-project"}));
    assert_eq!(model(""), "claude-project");
    project.configure(
        json!({"model": "claude-project", "skills": {SKILL: {"model": "claude-skill"}}}),
    );
    assert_eq!(model(""), "claude-skill");
    task(json!({"plugins": plugins, "model": "claude-task"}));
    assert_eq!(model(""), "claude-task");
    assert_eq!(model("-D agent.model=claude-set"), "claude-set");
    assert_eq!(model("-m claude-flag"), "claude-flag");
}

#[test]
fn settings_give_gates_and_what_a_workspace_needs() {
    let project = TestProject::new(AgentSetup::Builtin);
    project.triggers(vec![vec![load()], vec![]], vec![vec![]]);
    project.json(&format!("run {SKILL}"), 1);
    project.configure(json!({
        "gates": {"recall.yes": 0.5},
        "setup": "echo $REGION > region.txt",
        "env": {"REGION": "north"},
    }));
    project.json(&format!("run {SKILL}"), 0);
    project.task(
        vec![vec![bash("cp region.txt seen.txt")]],
        json!([{"type": "file_check", "path": "seen.txt", "includes": ["north"]}]),
        json!({}),
    );
    project.json("run task.yaml", 0);
}

#[test]
fn a_report_is_the_run_again_in_every_format() {
    let project = TestProject::new(AgentSetup::Builtin);
    let prompt = "=SUM(A1) Привет \u{1b}[31m <b>";
    project.write(
        &format!("{SKILL}/evals/triggers.json"),
        json!([{"query": prompt, "should_trigger": true}]),
    );
    let run = project.json("run", 1);
    assert!(run.stderr.contains("1/1 trials"), "{}", run.stderr);
    assert_eq!(
        project.json(&format!("report {}", run.run_id()), 1).json,
        run.json
    );
    for format in ["terminal", "markdown", "csv"] {
        project.text(&format!("report --format {format} -o out.txt"), 1);
        let view = project.read("out.txt");
        assert!(
            !view.contains('\u{1b}') && !view.contains(",=SUM") && !view.contains(",\"=SUM"),
            "{view}"
        );
        assert!(view.contains("Привет") || format == "csv", "{view}");
    }
    assert_eq!(project.read(".skilltrial/.gitignore"), "*\n");
}

#[test]
fn schemas_are_printed_by_name() {
    let project = TestProject::new(AgentSetup::Builtin);
    assert!(project.text("schema config", 0).json["properties"]["max_cost"].is_object());
    assert!(project.text("schema", 0).json["task"].is_object());
    project.text("schema nonsense", 2).says("triggers");
}
