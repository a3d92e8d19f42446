//! `version`: saving, comparing and restoring.

use std::fs;
use std::os::unix::fs::symlink;

use serde_json::json;

use super::{contents, inside, project, skill_text};
use crate::support::{
    AgentSetup, BODY, DESCRIPTION, KEY, SKILL, TestProject, files_under, load, write_reminder,
};

#[test]
fn a_restore_brings_back_every_file_and_keeps_the_unsaved_work() {
    let project = project();
    let first = contents(&project.path(SKILL));
    project
        .text("version save -m first", 0)
        .says("version 1: 5 files, 2 trigger tests and 1 task test");
    project
        .text("version save", 0)
        .says("has not changed since version 1");

    project.skill(DESCRIPTION, "", "Be rude.");
    project.write(&inside("notes/draft.md"), "unsaved");
    project.write(&inside("evals/triggers.json"), "[ not JSON");
    fs::remove_dir_all(project.path(&inside("scripts"))).unwrap();
    project.write(&inside("scripts"), "a file where the folder was");
    let unsaved = contents(&project.path(SKILL));
    project
        .text("version list", 0)
        .says("with changes that none holds");
    project
        .text("version diff", 0)
        .says(&format!("-{BODY} +Be rude."))
        .says("added notes/draft.md");

    assert_eq!(
        project.json(&format!("version restore {SKILL} 1"), 0).json["saved_as"],
        2
    );
    assert_eq!(contents(&project.path(SKILL)), first);
    assert!(!project.path(&inside("notes")).exists());
    // Version 1 already holds what this replaces.
    assert_eq!(project.json("version restore v2", 0).json["saved_as"], 1);
    assert_eq!(contents(&project.path(SKILL)), unsaved);
    assert_eq!(
        project.json("version diff 1 2", 0).json["changes"]
            .as_array()
            .unwrap()
            .len(),
        5
    );
    project
        .text("version restore 9", 2)
        .says("give a number from 1 to 2");
}

#[test]
fn results_and_secrets_are_neither_saved_nor_touched() {
    let project = project();
    project.write(&inside("config.py"), "key = None");
    project.text("version save", 0);
    let others = [
        "evals/results/1/report.html",
        "evals/iteration-1/grading.json",
        "node_modules/a.js",
        ".env",
    ];
    others
        .iter()
        .for_each(|path| project.write(&inside(path), "kept"));
    project
        .text("version save", 0)
        .says("has not changed")
        .says(".env");

    project.write(&inside("config.py"), format!("key = '{KEY}'"));
    project.skill(DESCRIPTION, "", "Be rude.");
    project.json("version restore 1", 1).problem("not-restored");
    assert!(project.read(&inside("config.py")).contains(KEY));
    assert!(project.read(&inside("SKILL.md")).contains(BODY));
    assert!(
        others
            .iter()
            .all(|path| project.read(&inside(path)) == "kept")
    );
    assert!(
        contents(&project.path(".skilltrial"))
            .values()
            .all(|(text, _)| !text.contains(KEY))
    );
}

#[test]
fn tests_elsewhere_in_the_project_belong_to_the_version() {
    let project = TestProject::new(AgentSetup::Builtin);
    let (file, input) = (
        format!("evals/{SKILL}/evals.json"),
        format!("evals/{SKILL}/files/a.txt"),
    );
    let tests = json!({"evals": [{"prompt": "Read a.txt", "files": ["a.txt"], "expectations": ["Reads it"]}]});
    project.write(&file, &tests);
    project.write(&input, "first");
    project.text("version save", 0).says("1 task test");

    project.write(
        &file,
        json!({"evals": [{"prompt": "Other", "expectations": ["Other"]}]}),
    );
    project.write(&input, "unsaved, and no test names it");
    project.text("version restore 1", 0);
    assert_eq!(
        (project.read(&file), project.read(&input)),
        (tests.to_string(), "first".into())
    );
    project.text("version restore 2", 0);
    assert_eq!(project.read(&input), "unsaved, and no test names it");
}

#[test]
fn a_restore_does_not_write_through_a_link() {
    let project = project();
    project.write("common/style.md", "old");
    symlink("../common", project.path(&inside("common"))).unwrap();
    project.text("version save", 0);
    project.write("common/style.md", "what other skills now rely on");
    project.text("version restore 1", 1).says("behind a link");
    assert_eq!(
        project.read("common/style.md"),
        "what other skills now rely on"
    );
}

#[test]
fn versions_follow_a_moved_skill_outlive_a_deleted_one_and_stay_apart_for_namesakes() {
    let project = project();
    let saved = contents(&project.path(SKILL));
    project.text("version save", 0);
    fs::rename(project.path(SKILL), project.path("moved")).unwrap();
    project
        .text("version list moved", 0)
        .says("now as in version 1");
    fs::remove_dir_all(project.path("moved")).unwrap();
    project.text(&format!("version restore {SKILL} latest"), 0);
    assert_eq!(contents(&project.path(SKILL)), saved);

    project.write("other/SKILL.md", skill_text(SKILL));
    project
        .text("version save other", 0)
        .says("as version 1: 1 file");
    project.json("version save", 2).problem("which-skill");
}

#[test]
fn a_damaged_version_changes_nothing() {
    let project = project();
    project.text("version save", 0);
    let stored = files_under(&project.path(&format!(".skilltrial/versions/{SKILL}/files")));
    fs::write(&stored[0], "damaged").unwrap();
    project.skill(DESCRIPTION, "", "Be rude.");
    project
        .json("version restore 1", 2)
        .problem("store-damaged");
    assert!(project.read(&inside("SKILL.md")).contains("Be rude."));
}

#[test]
fn a_version_is_an_arm() {
    let project = TestProject::new(AgentSetup::Builtin);
    project.evals(
        vec![vec![load(), write_reminder()]],
        &["It is signed \"Accounts Receivable\""],
    );
    project.skill(DESCRIPTION, "", "Sign as you like.");
    project.text("version save", 0);
    project.skill(DESCRIPTION, "", BODY);
    let output = project.json("run --against version:1", 0);
    assert_eq!(output.metric_of("with_skill", "pass_rate"), Some(1.0));
    assert_eq!(output.metric_of("old_skill", "pass_rate"), Some(0.0));
    project
        .json("run --against version:7", 2)
        .problem("no-such-version");
}

#[test]
fn a_restore_leaves_the_source_code_that_a_task_starts_from() {
    let project = TestProject::new(AgentSetup::Builtin);
    let sandbox = json!({"template_sources": [{"type": "template_dir", "path": "../../src"}]});
    let check = json!({"type": "file_exists", "path": "app.py", "description": "It is there."});
    let task = json!({"task_id": "t", "description": "A task.", "initial_prompt": "Go", "sandbox": sandbox, "success_criteria": [check]});
    project.write(&inside("evals/task.yaml"), task);
    project.write("src/app.py", "old");
    project.text("version save", 0);
    project.write("src/app.py", "new");
    project.text("version restore 1", 1).says("only borrow");
    assert_eq!(project.read("src/app.py"), "new");
}

#[test]
fn a_version_of_the_first_release_leaves_alone_the_tests_that_it_did_not_find() {
    let project = project();
    project.text("version save", 0);
    for file in files_under(&project.path(".skilltrial/versions")) {
        let text = fs::read_to_string(&file).unwrap_or_default();
        if text.contains("\"has_all_tests\": true,") {
            fs::write(file, text.replace("\"has_all_tests\": true,", "")).unwrap();
        }
    }
    let tests =
        json!({"skill_name": SKILL, "queries": [{"query": "Chase it", "should_trigger": true}]});
    project.write("checks/more.json", tests);
    project.text("version list", 0).says("now as in version 1");
    project.text("version restore 1", 0);
    assert!(project.path("checks/more.json").exists());
}
