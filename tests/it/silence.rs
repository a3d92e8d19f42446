//! `silence` in the commands and in the MCP server, for the project and for one skill.

use serde_json::{Value, json};

use crate::mcp::Client;
use crate::support::*;

const OTHER_SKILL: &str = "letters";

/// Settings that silence the code for the project, and settings that do so for the skill.
fn settings_that_silence(code: &str) -> [Value; 2] {
    [
        json!({"silence": [code]}),
        json!({"skills": {SKILL: {"silence": [code]}}}),
    ]
}

/// Asserts that the command reports the code, and that either list leaves it out.
#[track_caller]
fn assert_can_be_silenced(project: &TestProject, command: &str, code: &str) {
    project.configure(json!({}));
    project.json(command, 0).problem(code);
    for settings in settings_that_silence(code) {
        project.configure(settings.clone());
        assert!(!project.json(command, 0).has_problem(code), "{settings}");
    }
}

/// Writes a trigger file with a key that its reader warns of.
fn write_triggers_with_unknown_key(project: &TestProject, skill: &str) {
    let case = json!({"query": "Chase Acme", "should_trigger": true});
    project.write(
        &format!("{skill}/evals/triggers.json"),
        json!({"queries": [case], "must_also": "be polite"}),
    );
}

#[test]
fn lint_leaves_out_findings_and_warnings_of_reading() {
    let project = TestProject::new(AgentSetup::Builtin);
    write_triggers_with_unknown_key(&project, SKILL);
    assert_can_be_silenced(&project, "lint", "no-negatives");
    assert_can_be_silenced(&project, "lint --pedantic", "unread-check");
}

#[test]
fn a_skills_list_leaves_out_nothing_of_another_skill() {
    let project = TestProject::new(AgentSetup::Builtin);
    project.write(
        &format!("{OTHER_SKILL}/SKILL.md"),
        format!("---\nname: {OTHER_SKILL}\ndescription: Writes letters.\n---\nBe brief.\n"),
    );
    for skill in [SKILL, OTHER_SKILL] {
        write_triggers_with_unknown_key(&project, skill);
    }
    let codes = ["no-negatives", "unread-check"];
    project.configure(json!({"skills": {SKILL: {"silence": codes}}}));
    let lint = project.json("lint --pedantic", 0);
    for code in codes {
        let problems = lint.json["problems"].as_array().unwrap().iter();
        let files: Vec<&Value> = problems
            .filter(|problem| problem["code"] == code)
            .map(|problem| &problem["file"])
            .collect();
        assert_eq!(files, ["letters/evals/triggers.json"], "{code}");
    }
}

#[test]
fn a_name_that_is_no_code_gets_a_suggestion_from_the_flag_and_from_the_file() {
    let project = TestProject::new(AgentSetup::Builtin);
    let suggestion = "Did you mean `few-cases`?";
    let with_flag = project.json("lint --silence few-case", 0);
    assert_eq!(with_flag.remedy("unknown-code"), suggestion);
    project.configure(json!({"silence": ["few-case"]}));
    assert_eq!(project.json("lint", 0).remedy("unknown-code"), suggestion);
}

#[test]
fn init_leaves_out_its_own_warnings() {
    let project = TestProject::new(AgentSetup::Builtin);
    project.skill("\"\"", "", BODY);
    assert_can_be_silenced(&project, "init", "no-description");
}

#[test]
fn doctor_leaves_out_its_own_warnings() {
    let mut project = TestProject::new(AgentSetup::Builtin);
    project.remove_programs(&[
        "bwrap", "claude", "codex", "gemini", "opencode", "copilot", "docker", "podman",
    ]);
    assert_can_be_silenced(&project, "doctor", "no-confinement");
}

#[test]
fn the_mcp_server_leaves_out_findings_and_warnings_of_reading() {
    let project = TestProject::new(AgentSetup::Builtin);
    write_triggers_with_unknown_key(&project, SKILL);
    let mut client = Client::start(&project, "");
    let trigger = json!({"query": "Chase Acme", "should_trigger": true});
    let calls = [
        ("get_document", json!({"skill": SKILL})),
        ("save_tests", json!({"skill": SKILL, "triggers": [trigger]})),
    ];
    for (tool, arguments) in calls {
        for code in ["no-negatives", "unread-check"] {
            project.configure(json!({}));
            client.call(tool, arguments.clone()).says(code);
            for settings in settings_that_silence(code) {
                project.configure(settings);
                client.call(tool, arguments.clone()).lacks(code);
            }
        }
    }
}

#[test]
fn a_run_leaves_out_notes_of_planning() {
    let project = TestProject::new(AgentSetup::Builtin);
    project.triggers(vec![vec![load()]], vec![vec![]]);
    for command in ["plan", "run"] {
        let command = format!("{command} --model claude-a,claude-b");
        assert_can_be_silenced(&project, &command, "no-baseline");
    }
}

#[test]
fn a_warning_of_the_summary_is_left_out_of_the_run_and_of_its_reports() {
    let project = TestProject::new(AgentSetup::Builtin);
    let mut positives = vec![vec![load()]; 9];
    positives.push(vec![bash("ls"), load()]);
    project.triggers(positives, vec![vec![]]);
    assert_can_be_silenced(&project, "run --window 1", "window-too-short");
    assert!(!project.json("report", 0).has_problem("window-too-short"));
    assert_can_be_silenced(&project, "regrade", "window-too-short");
}
