//! `export`: what a package holds, and how its tests are written.

use std::fs;
use std::os::unix::fs::symlink;

use serde_json::{Value, json};

use super::{cases, contents, inside, names, project};
use crate::support::{AgentSetup, DESCRIPTION, SKILL, TestProject};

fn exported(project: &TestProject, file: &str) -> Value {
    serde_json::from_str(&project.read(&format!("../out/{SKILL}/{file}"))).unwrap()
}

#[test]
fn each_kind_of_package_comes_back_byte_for_byte() {
    let project = project();
    for (number, (output, source)) in [
        ("../a.zip", "../a.zip"),
        ("../a.skill", "../a.skill"),
        ("../a", "../a"),
    ]
    .into_iter()
    .enumerate()
    {
        project
            .text(&format!("export -o {output}"), 0)
            .says("5 files, 2 trigger tests and 1 task test");
        project.text(&format!("import {source} --into ../back{number}"), 0);
        assert_eq!(
            contents(&project.path(&format!("../back{number}/{SKILL}"))),
            contents(&project.path(SKILL))
        );
        project
            .json(&format!("export -o {output}"), 2)
            .problem("already-exists");
    }
    project.text("export -o ../a.zip --force", 0);
    assert_eq!(
        fs::read(project.path("../a.zip")).unwrap(),
        fs::read(project.path("../a.skill")).unwrap()
    );
    project
        .json(&format!("export -o {SKILL}/copy"), 2)
        .problem("inside-the-skill");
}

#[test]
fn other_dialects_become_the_two_common_files() {
    let project = TestProject::new(AgentSetup::Builtin);
    let task = json!({"name": "polite", "query": "Chase a.txt", "assertions": [{"text": "Is polite"}], "files": ["a.txt"]});
    project.write(
        &format!("evals/{SKILL}/cases.json"),
        json!({"cases": [task]}),
    );
    project.write(&format!("evals/{SKILL}/files/a.txt"), "Acme owes 40");
    project.write(
        &inside("tests/trigger-evals.json"),
        json!({"should_trigger": ["Chase"], "should_not_trigger": ["Pay"]}),
    );
    project.json("export -o ../out", 0).problem("converted");

    let files = [
        "SKILL.md",
        "evals/evals.json",
        "evals/files/a.txt",
        "evals/triggers.json",
    ];
    assert_eq!(names(&project.path(&format!("../out/{SKILL}"))), files);
    assert_eq!(
        exported(&project, "evals/triggers.json"),
        json!([{"query": "Chase", "should_trigger": true}, {"query": "Pay", "should_trigger": false}])
    );
    let task = json!({"id": "polite", "prompt": "Chase a.txt", "expectations": ["Is polite"], "files": ["evals/files/a.txt"], "name": "polite"});
    assert_eq!(
        exported(&project, "evals/evals.json"),
        json!({"skill_name": SKILL, "evals": [task]})
    );

    project.text("export --as-written -o ../same", 0);
    assert_eq!(
        project.read(&format!("../same/{SKILL}/evals/cases.json")),
        project.read(&format!("evals/{SKILL}/cases.json"))
    );
}

#[test]
fn a_check_that_the_common_format_cannot_say_keeps_its_file() {
    let project = TestProject::new(AgentSetup::Builtin);
    let check = json!({"type": "file_exists", "path": "reminder.txt"});
    let tests =
        json!({"evals": [{"prompt": "Chase", "assertions": [check], "files": ["data/a.txt"]}]});
    project.write(&format!("tests/{SKILL}/evals.json"), &tests);
    project.write("data/a.txt", "Acme owes 40");
    assert_eq!(
        project.json("export -o ../out", 0).json["problems"],
        json!([])
    );
    assert_eq!(
        cases(&project.json("list ../out", 0).json),
        cases(&project.json(&format!("list {SKILL}"), 0).json)
    );
}

#[test]
fn a_test_that_cannot_travel_is_named() {
    let project = project();
    let criteria = json!([{"type": "file_exists", "path": "a", "description": "a"}]);
    let agent = json!({"plugins": [{"type": "local", "path": SKILL}]});
    let task = json!({"task_id": "t", "description": "t", "initial_prompt": "Go", "agent": agent, "success_criteria": criteria});
    project.write(&inside("evals/task.yaml"), task);
    let output = project.json("export -o ../out", 0);
    assert_eq!(
        output.problem("tests-differ")["file"],
        inside("evals/task.yaml")
    );
    assert!(
        project
            .path(&format!("../out/{SKILL}/evals/task.yaml"))
            .exists()
    );
}

#[test]
fn a_faulty_test_file_goes_along_with_a_warning() {
    let project = project();
    project.write(&inside("evals/triggers.json"), "[ not JSON");
    assert_eq!(
        project.json("export -o ../out", 0).problem("bad-syntax")["severity"],
        "warning"
    );
    assert_eq!(
        project.read(&format!("../out/{SKILL}/evals/triggers.json")),
        "[ not JSON"
    );
}

#[test]
fn without_tests_there_is_no_evals_folder() {
    let project = project();
    project
        .text("export --no-tests -o ../bare", 0)
        .says("no tests");
    project.write(&inside("evals/triggers.json"), "[]");
    fs::remove_file(project.path(&inside("evals/evals.json"))).unwrap();
    project.text("export -o ../out", 0).says("no tests");
    for folder in ["../bare", "../out"] {
        assert_eq!(
            names(&project.path(&format!("{folder}/{SKILL}"))),
            ["SKILL.md", "scripts/send.sh"]
        );
    }
}

#[test]
fn private_files_stay_behind_and_a_link_to_the_tests_is_pointed_out() {
    let project = project();
    project.write("../home/notes.txt", "private");
    project.write("style.md", "shared in the project");
    project.write(&inside(".env"), "TOKEN=private");
    symlink(
        project.path("../home/notes.txt"),
        project.path(&inside("notes.txt")),
    )
    .unwrap();
    symlink("../style.md", project.path(&inside("style.md"))).unwrap();
    project.skill(DESCRIPTION, "", "See [the tests](evals/evals.json).");
    let output = project.json("export -o ../out", 0);
    output.problem("left-out");
    assert_eq!(output.problem("links-to-tests")["line"], 5);
    assert!(
        contents(&project.path("../out"))
            .values()
            .all(|(text, _)| !text.contains("private"))
    );
    assert_eq!(
        project.read(&format!("../out/{SKILL}/style.md")),
        "shared in the project"
    );
}
