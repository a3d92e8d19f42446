//! Masking keeps secrets out of the store, and changes no key and no grade.

use serde_json::{Value, json};

use crate::support::{AgentSetup, SKILL, TestProject, bash, files_under, load};

const TOKEN: &str = "dummy-0123456789-token";

fn is_stored(project: &TestProject, text: &str) -> bool {
    let files = files_under(&project.path(".skilltrial"));
    files
        .iter()
        .any(|file| std::fs::read_to_string(file).unwrap().contains(text))
}

fn with_variable(setup: AgentSetup, name: &str, value: &str) -> TestProject {
    let mut project = TestProject::new(setup);
    project.env.insert(name.into(), value.into());
    project
}

fn ran(pattern: &str) -> Value {
    json!({"type": "command_executed", "tool_name": "Bash", "command_pattern": pattern})
}

fn wrote(text: &str) -> Value {
    json!({"type": "file_check", "path": "out.txt", "includes": [text]})
}

/// Gives `task.yaml` other checks, and leaves its case as it is.
fn change_checks(project: &TestProject, mut checks: Value) {
    for check in checks.as_array_mut().unwrap() {
        check["description"] = check["type"].clone();
    }
    let mut task: Value = serde_json::from_str(&project.read("task.yaml")).unwrap();
    task["success_criteria"] = checks;
    project.write("task.yaml", task);
}

#[test]
fn a_value_that_is_a_name_or_a_fixed_word_of_ours_changes_no_key() {
    for value in [SKILL, "with_skill", "completed", "triggers"] {
        let project = with_variable(AgentSetup::Builtin, "SOME_KEY", value);
        project.triggers(vec![vec![load()]], vec![vec![]]);
        for command in ["run", "report", "regrade"] {
            assert_eq!(project.json(command, 0).counts(), [2, 0, 0], "{value}");
        }
    }
}

#[test]
fn checks_read_the_real_trial_and_are_never_graded_on_a_masked_one() {
    let project = with_variable(AgentSetup::Builtin, "MY_TOKEN", TOKEN);
    let slow = json!({"type": "run_command", "command": "true"});
    let steps = vec![bash(&format!("echo {TOKEN} > out.txt"))];
    project.task(
        vec![steps],
        json!([ran("dummy-0"), wrote("dummy-0"), slow]),
        json!({}),
    );
    project.json("run task.yaml", 0);
    assert!(!is_stored(&project, TOKEN));
    assert_eq!(project.json("regrade", 0).counts(), [1, 0, 0]);

    for check in [ran("dummy-01"), wrote("dummy-01")] {
        change_checks(&project, json!([check]));
        assert_eq!(project.json("regrade", 3).causes(), ["cut_short"]);
    }
    project.json("run task.yaml", 0);
    assert_eq!(project.provider.trials_started(), 2);
}

#[test]
fn a_password_that_the_tests_spell_out_is_an_ordinary_word() {
    let project = with_variable(AgentSetup::Builtin, "POSTGRES_PASSWORD", "postgres");
    project.evals(
        vec![vec![bash("echo postgres > out.txt")]],
        &["It says \"postgres\""],
    );
    project.json("run --against none", 0);
    assert!(!is_stored(&project, "[redacted]"));
    let requests = project.provider.judge_requests();
    assert!(!requests.is_empty());
    assert!(
        requests
            .iter()
            .all(|seen| !seen.body.to_string().contains("[redacted]"))
    );
}

#[test]
#[ignore = "needs Claude Code and bubblewrap"]
fn an_ordinary_word_is_masked_only_if_the_trial_could_have_it() {
    let project = with_variable(AgentSetup::Bubblewrap, "DB_PASSWORD", "sunshine");
    project.task(
        vec![vec![bash("echo sunshine > out.txt")]],
        json!([ran("echo"), wrote("sun")]),
        json!({}),
    );
    project.json("run task.yaml --env DB_PASSWORD", 0);
    assert!(!is_stored(&project, "sunshine"));

    project.json("run task.yaml", 0);
    change_checks(&project, json!([ran("sunshine"), wrote("sunshine")]));
    assert_eq!(project.json("regrade", 0).metric("pass_rate"), Some(1.0));
}

#[test]
fn a_secret_in_the_name_of_an_artifact_is_masked() {
    let mut project = TestProject::new(AgentSetup::Builtin);
    project
        .env
        .insert("PGPASSWORD".into(), "dummy-pw-2024".into());
    let work = bash("mkdir in-$PGPASSWORD && touch in-$PGPASSWORD/$PGPASSWORD.txt");
    let check = json!({"type": "file_exists", "path": "in-*/*.txt"});
    project.task(vec![vec![work]], json!([check]), json!({}));
    project.json("run task.yaml --env PGPASSWORD", 0);
    let names = format!("{:?}", files_under(&project.path(".skilltrial")));
    assert!(
        names.contains("in-[redacted]/[redacted].txt") && !names.contains("dummy-pw"),
        "{names}"
    );
}
