//! What is kept of a workspace and a transcript, and what is said of the rest.

use std::fs;

use serde_json::{Value, json};

use super::injection::work;
use crate::support::{AgentSetup, TestProject, bash, files_under};

/// Runs one trial that ends with this command, and returns its `task.json` too.
fn run_trial_with(command: &str) -> (TestProject, Value) {
    let project = TestProject::new(AgentSetup::Builtin);
    project.file_task(vec![vec![work(), bash(command)]]);
    project.json("run", 0);
    let trial = project.trials().remove(0);
    (project, trial)
}

/// Why the trial did not keep this file.
fn not_kept<'a>(trial: &'a Value, path: &str) -> &'a str {
    let artifact = trial["result"]["artifacts"]
        .as_array()
        .unwrap()
        .iter()
        .find(|artifact| artifact["path"] == path);
    artifact.unwrap()["not_kept"].as_str().unwrap_or_default()
}

/// The paths of the files that the latest run kept.
fn kept(project: &TestProject) -> Vec<String> {
    let files = files_under(&project.path(".skilltrial/runs/latest/"));
    files
        .iter()
        .filter_map(|file| Some(file.to_str()?.split_once("/artifacts/")?.1.to_owned()))
        .collect()
}

fn assert_links_and_pipes_are_only_named(setup: AgentSetup) {
    let project = TestProject::new(setup);
    project.write("../private/notes.txt", "not for the store");
    let private = project
        .path("../private")
        .canonicalize()
        .unwrap()
        .display()
        .to_string();
    let command = format!(
        "ln -s {private}/notes.txt file; ln -s {private} folder; ln -s loop loop; mkfifo pipe"
    );
    let reads = |path| {
        json!({
            "type": "file_contains",
            "path": path,
            "includes": ["store"],
            "description": path,
        })
    };
    let judged = json!({
        "type": "llm_judge",
        "prompt": "It says \"done\"",
        "files": ["out.txt", "file", "pipe"],
    });
    let explored = json!({"type": "agent_judge", "prompt": "It is \"fine\""});
    let checks = json!([
        reads("file"),
        reads("folder/notes.txt"),
        reads("loop"),
        reads("pipe"),
        judged,
        explored
    ]);
    project.task(vec![vec![work(), bash(&command)]], checks, json!({}));
    project.json("run", 1);

    let trial = project.trials().remove(0);
    for path in ["file", "folder", "loop", "pipe"] {
        assert_eq!(not_kept(&trial, path), "it is a link or a special file");
    }
    assert!(
        trial["result"]["grades"].as_array().unwrap()[..4]
            .iter()
            .all(|grade| grade["outcome"]["score"] == 0.0)
    );
    assert_eq!(kept(&project), ["out.txt"]);
    let stored = files_under(&project.path(".skilltrial"))
        .into_iter()
        .map(|file| fs::read_to_string(file).unwrap());
    let sent = project
        .provider
        .judge_requests()
        .into_iter()
        .map(|seen| seen.text());
    assert!(
        !stored
            .chain(sent)
            .any(|text| text.contains("not for the store"))
    );
    project.assert_nothing_left();
    assert_eq!(project.read("../private/notes.txt"), "not for the store");
}

#[test]
fn links_and_pipes_are_named_and_never_opened() {
    assert_links_and_pipes_are_only_named(AgentSetup::Builtin);
}

#[test]
#[ignore = "needs Claude Code"]
fn links_and_pipes_are_never_opened_outside_bubblewrap() {
    assert_links_and_pipes_are_only_named(AgentSetup::Bubblewrap);
}

#[test]
fn a_large_file_is_named_with_its_size() {
    let (project, trial) = run_trial_with("dd if=/dev/null of=huge bs=1048576 seek=21");
    assert_eq!(not_kept(&trial, "huge"), "it is over 20 MB");
    assert_eq!(trial["result"]["artifacts"][0]["bytes"], json!(21 << 20));
    assert_eq!(trial["restorable"], false);
    assert_eq!(kept(&project), ["out.txt"]);
}

#[test]
fn a_flood_of_files_is_counted() {
    let (project, trial) = run_trial_with("seq -f 'z%04g' 4010 | xargs touch");
    assert_eq!(kept(&project).len(), 2000);
    assert_eq!(trial["result"]["artifacts"].as_array().unwrap().len(), 4000);
    assert_eq!(
        not_kept(&trial, "z3999"),
        "a trial keeps at most 100 MB in 2000 files; not listed: 11 more new files"
    );
}

#[test]
fn a_flood_of_output_is_cut_and_says_so() {
    let (_, trial) = run_trial_with("head -c 6000000 /dev/zero | tr '\\0' x");
    let output = trial["transcript"]["steps"][1]["output"].as_str().unwrap();
    assert!(output.len() < 70_000);
    assert!(output.contains(" bytes cut …]") && output.ends_with("[… 1805696 more bytes cut …]\n"));
}

#[test]
fn locked_folders_and_odd_names_stop_neither_storing_nor_cleaning_up() {
    let (project, _) = run_trial_with(
        "mkdir -p a/b; touch a/b/c 'new\nline' ./-rf; chmod 500 a/b a; mkdir shut; chmod 0 shut",
    );
    assert_eq!(kept(&project), ["-rf", "a/b/c", "new\nline", "out.txt"]);
    project.assert_nothing_left();
}
