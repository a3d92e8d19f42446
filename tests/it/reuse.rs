//! An edit to anything that a trial or its checks read is never answered from the store.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::{Value, json};

use crate::support::{AgentSetup, SKILL, TestProject, bash, load};

const FIXTURE: &str = "invoice-chaser/evals/files/site";

/// A project whose one case starts from the fixture, and passes if the agent's `probe` succeeds.
fn with_fixture(probe: &str) -> TestProject {
    let project = TestProject::new(AgentSetup::Builtin);
    let prompt = project
        .provider
        .prompt(vec![bash(&format!("{probe} && touch done"))]);
    let case = json!({
        "prompt": prompt,
        "fixture": "evals/files/site",
        "assertions": [{"type": "file_exists", "path": "done"}],
    });
    project.write(
        &format!("{SKILL}/evals/evals.json"),
        json!({"evals": [case]}),
    );
    project.write(&in_fixture("index.html"), "good");
    project
}

/// A project with a task file in `tasks/`, whose one check is `command`.
fn with_task(set_up: Value, command: &str) -> TestProject {
    let project = TestProject::new(AgentSetup::Builtin);
    let task = json!({
        "task_id": "t",
        "description": "A task.",
        "initial_prompt": project.provider.prompt(vec![bash("true")]),
        "pre_run": set_up,
        "success_criteria": [{"type": "run_command", "command": command, "description": "It works."}],
    });
    project.write("tasks/task.yaml", task);
    project
}

fn in_fixture(path: &str) -> String {
    format!("{FIXTURE}/{path}")
}

fn set_mode(project: &TestProject, path: &str, mode: u32) {
    fs::set_permissions(project.path(path), Permissions::from_mode(mode)).unwrap();
}

/// Asserts that the case passes and is reused, and that it fails after the edit. Returns how many
/// trials that last run reused.
#[track_caller]
fn reused_after_breaking(project: &TestProject, edit: impl FnOnce()) -> u64 {
    let reused = |exit_code| {
        let output = project.json("run --against none", exit_code);
        output.json["trials"]["reused"].as_u64().unwrap()
    };
    assert_eq!([reused(0), reused(0)], [0, 1]);
    edit();
    reused(1)
}

#[test]
fn an_edit_in_any_folder_of_a_fixture_is_noticed() {
    let stored_run = r#"{"format": 1, "manifest": {"plan_hash": "a"}}"#;
    for (folder, marker, content) in [
        ("jobs", "run.json", "{}"),
        ("results", "run.json", stored_run),
        ("cache", "CACHEDIR.TAG", ""),
        (".config", "other", ""),
        (".git", "other", ""),
        ("node_modules", "other", ""),
        ("__pycache__", "other", ""),
    ] {
        let project = with_fixture(&format!("grep -q good {folder}/value"));
        let value = in_fixture(&format!("{folder}/value"));
        project.write(&in_fixture(&format!("{folder}/{marker}")), content);
        project.write(&value, "good");
        let reused = reused_after_breaking(&project, || project.write(&value, "evil"));
        assert_eq!(reused, 0, "{folder}");
    }
}

#[test]
fn a_lost_executable_bit_is_noticed() {
    let project = with_fixture("./build.sh");
    let script = in_fixture("build.sh");
    project.write(&script, "#!/bin/sh\n");
    set_mode(&project, &script, 0o755);
    assert_eq!(
        reused_after_breaking(&project, || set_mode(&project, &script, 0o644)),
        0
    );
}

#[test]
fn an_empty_folder_that_becomes_an_empty_file_is_noticed() {
    let project = with_fixture("test -d uploads");
    let uploads = project.path(&in_fixture("uploads"));
    fs::create_dir(&uploads).unwrap();
    let edit = || {
        fs::remove_dir(&uploads).unwrap();
        fs::write(&uploads, "").unwrap();
    };
    assert_eq!(reused_after_breaking(&project, edit), 0);
}

#[test]
fn a_link_that_leads_to_another_folder_is_noticed() {
    let project = with_fixture("grep -q good current/value");
    project.write(&in_fixture("v1/value"), "good");
    project.write(&in_fixture("v2/value"), "evil");
    let link = project.path(&in_fixture("current"));
    symlink("v1", &link).unwrap();
    let edit = || {
        fs::remove_file(&link).unwrap();
        symlink("v2", &link).unwrap();
    };
    assert_eq!(reused_after_breaking(&project, edit), 0);
}

#[test]
fn an_edit_behind_a_link_is_noticed() {
    let project = with_fixture("grep -q good shared/value");
    project.write("shared/value", "good");
    symlink(project.path("shared"), project.path(&in_fixture("shared"))).unwrap();
    assert_eq!(
        reused_after_breaking(&project, || project.write("shared/value", "broken")),
        0
    );
}

#[test]
fn an_edit_to_a_file_that_is_not_copied_costs_no_trial() {
    let project = with_fixture("grep -q good index.html");
    project.json("run --against none", 0);
    project.write(&in_fixture(".DS_Store"), "litter");
    assert_eq!(
        project.json("run --against none", 0).json["trials"]["reused"],
        1
    );
}

#[test]
fn an_edit_to_what_a_set_up_command_copies_is_noticed() {
    let set_up = json!([{"command": "cp -R \"$TASK_DIR/app/.\" ."}]);
    for folder in ["node_modules", ".git"] {
        let project = with_task(set_up.clone(), &format!("grep -q good {folder}/value"));
        let value = format!("tasks/app/{folder}/value");
        project.write(&value, "good");
        let reused = reused_after_breaking(&project, || project.write(&value, "broken"));
        assert_eq!(reused, 0, "{folder}");
    }
}

#[test]
fn an_edit_to_a_checkers_packages_is_noticed() {
    let project = with_task(json!([]), "sh \"$TASK_DIR/node_modules/check.sh\"");
    let checker = "tasks/node_modules/check.sh";
    project.write(checker, "true");
    assert_eq!(
        reused_after_breaking(&project, || project.write(checker, "false")),
        0
    );
}

#[test]
fn a_stopped_run_goes_on_without_tests_that_are_since_found_outside_the_skill() {
    let project = TestProject::new(AgentSetup::Builtin);
    project.triggers(vec![vec![load()]; 2], vec![vec![]; 2]);
    project.json(&format!("run {SKILL} --repeats 1 --max-trials 1"), 3);
    let more = json!([{"query": "Not part of that run", "should_trigger": true}]);
    project.write(&format!("evals/{SKILL}/more.json"), more);
    let resumed = project.json(&format!("run {SKILL} --repeats 1 --resume"), 0);
    assert_eq!(resumed.json["trials"]["measured"], 4);
}
