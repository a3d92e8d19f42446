//! What `init` writes, and what it leaves alone.

use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use super::sh;
use crate::support::*;

fn bare_project() -> TestProject {
    let mut project = TestProject::new(AgentSetup::Builtin);
    sh(&project, "rm skilltrial.yaml");
    project.env.insert(
        "PATH".into(),
        format!("{}:/usr/bin:/bin", project.path("../bin").display()),
    );
    project
}

#[test]
fn its_starter_tests_run_as_they_are() {
    let project = bare_project();
    let description = "Plans trips. Use whenever the user wants to book a flight, \
                       or says \"find me a hotel\". Do not use for \"visa law\".";
    project.write(
        "trips/SKILL.md",
        format!("---\nname: trips\ndescription: {description}\n---\nGo.\n"),
    );
    project.write(
        "deploy/SKILL.md",
        "---\nname: deploy\ndescription: Deploys.\ndisable-model-invocation: true\n---\nGo.\n",
    );
    let init = project.json("init", 0);
    assert_eq!(
        init.json["written"].as_array().unwrap().len(),
        6,
        "{}",
        init.json
    );

    let rows: Value = serde_json::from_str(&project.read("trips/evals/triggers.json")).unwrap();
    assert_eq!(
        rows[0],
        json!({"query": "find me a hotel", "should_trigger": true})
    );
    assert!(
        rows[1]["query"]
            .as_str()
            .unwrap()
            .starts_with("Help me book a flight")
    );
    assert!(
        !rows.to_string().contains("visa")
            && rows[3]["query"].as_str().unwrap().contains("invoices"),
        "{rows}"
    );
    assert!(!project.path("deploy/evals/triggers.json").exists());
    assert!(
        project
            .read("deploy/evals/evals.json")
            .contains("\"/deploy ")
    );
    project.json("lint", 0);
    project.json("run --agent builtin --model offline --only triggers", 0);
    project.json("plan --agent builtin --allow-tools Bash", 0);
}

#[test]
fn it_overwrites_nothing_and_adds_only_what_is_missing() {
    let project = TestProject::new(AgentSetup::Builtin);
    project.write(
        &format!("{SKILL}/tests/mine.json"),
        json!([{"query": "Chase it", "should_trigger": true}]),
    );
    project.write(".github/workflows/skills-pr.yml", "mine");
    sh(
        &project,
        "ln -s ../../../elsewhere .github/workflows/skills-fork.yml",
    );
    let settings = project.read("skilltrial.yaml");
    let init = project.json("init --ci github", 0);
    assert_eq!(
        init.json["written"],
        json!([
            format!("{SKILL}/evals/evals.json"),
            ".github/workflows/skills-nightly.yml"
        ])
    );
    assert_eq!(project.read("skilltrial.yaml"), settings);
    assert_eq!(project.read(".github/workflows/skills-pr.yml"), "mine");
    assert!(!project.path("../elsewhere").exists());
    assert_eq!(
        project.json("init --ci github", 0).json["written"],
        json!([])
    );
}

#[test]
fn it_fits_the_settings_and_workflows_to_the_agent() {
    let project = bare_project();
    project.write("../bin/claude", "#!/bin/sh\necho '2.1.358 (Claude Code)'\n");
    std::fs::set_permissions(
        project.path("../bin/claude"),
        PermissionsExt::from_mode(0o755),
    )
    .unwrap();
    project
        .text("init", 0)
        .says("Found 1 skill and claude-code")
        .says("too easy");
    assert!(
        project
            .read("skilltrial.yaml")
            .contains("\nagent: claude-code")
    );

    project.configure(json!({"agent": "gemini"}));
    project
        .text("init --ci github,gitlab --action acme/skilltrial@v1", 0)
        .says("GEMINI_API_KEY");
    let workflow = project.read(".github/workflows/skills-pr.yml");
    assert!(
        workflow.contains("uses: acme/skilltrial@v1") && workflow.contains("@google/gemini-cli"),
        "{workflow}"
    );
    assert!(!project.read("skills.gitlab-ci.yml").contains("ANTHROPIC"));
    project
        .json("init --ci github --action a/b@v1:x", 2)
        .problem("usage");
}

#[test]
fn with_no_skill_it_writes_nothing() {
    let project = bare_project();
    project.json("init nowhere", 2).problem("no-such-path");
    sh(&project, &format!("rm -r {SKILL}"));
    project.json("init --ci github", 2).problem("no-skill");
    assert!(files_under(&project.path("")).is_empty());
}
