//! The plugin in `plugin/`, held to the standard that it teaches.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::clients::run_program;
use crate::support::{AgentSetup, CommandOutput, SKILL, TestProject, tool};

fn plugin() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("plugin")
}

fn run_on_plugin(project: &TestProject, arguments: &str) -> Value {
    CommandOutput::checked(
        project.command(arguments).arg(plugin()).output().unwrap(),
        0,
        arguments,
    )
    .json
}

#[test]
fn it_has_both_kinds_of_test_and_lint_finds_nothing() {
    let listing = run_on_plugin(
        &TestProject::new(AgentSetup::Builtin),
        "lint --pedantic --json",
    );
    assert_eq!(listing["problems"], json!([]));
    for kind in ["trigger", "task"] {
        assert!(
            listing["cases"]
                .as_array()
                .unwrap()
                .iter()
                .any(|case| case["kind"] == kind)
        );
    }
}

#[test]
fn every_command_that_it_teaches_is_accepted() {
    let project = TestProject::new(AgentSetup::Builtin);
    project.triggers(vec![vec![crate::support::load()]], vec![vec![]]);
    let text = std::fs::read_to_string(plugin().join("skills/test-skill/SKILL.md")).unwrap();
    let commands = Vec::from_iter(
        text.split('`')
            .skip(1)
            .step_by(2)
            .filter_map(|code| code.strip_prefix("skilltrial ")),
    );
    assert!(commands.len() > 5);
    for command in commands
        .into_iter()
        .filter(|command| !command.contains("--resume"))
    {
        let output = project
            .command(&command.replace("SKILL", SKILL).replace("USD", "5"))
            .output()
            .unwrap();
        assert_ne!(output.status.code(), Some(2), "{command}: {output:?}");
    }
}

#[test]
#[ignore = "needs Claude Code and bubblewrap"]
fn its_skill_passes_the_rehearsal() {
    let project = TestProject::new(AgentSetup::Bubblewrap);
    let plan = run_on_plugin(&project, "plan --json");
    assert_eq!(
        plan["rehearsals"][0]["offers"][0]["listed"], "in_full",
        "{}",
        plan["rehearsals"]
    );
    assert_eq!(project.provider.trials_started(), 0);
}

#[test]
#[ignore = "needs Claude Code"]
fn once_installed_it_gives_claude_code_the_skill_and_the_server() {
    let mut project = TestProject::new(AgentSetup::Builtin);
    let programs = Path::new(env!("CARGO_BIN_EXE_skilltrial"))
        .parent()
        .unwrap()
        .display();
    project
        .env
        .insert("PATH".into(), format!("{programs}:{}", project.env["PATH"]));
    run_program(
        &project,
        "claude",
        &["plugin", "validate", "--strict", plugin().to_str().unwrap()],
    );
    run_program(
        &project,
        "claude",
        &["plugin", "marketplace", "add", env!("CARGO_MANIFEST_DIR")],
    );
    run_program(
        &project,
        "claude",
        &["plugin", "install", "skilltrial@skilltrial"],
    );

    let prompt = project.provider.prompt(vec![
        tool("Skill", json!({"skill": "skilltrial:test-skill"})),
        tool("mcp__plugin_skilltrial_skilltrial__list_skills", json!({})),
    ]);
    run_program(
        &project,
        "claude",
        &[
            "-p",
            &prompt,
            "--allowedTools",
            "Skill,mcp__plugin_skilltrial_skilltrial",
        ],
    );
    let last = project
        .provider
        .agent_requests()
        .into_iter()
        .max_by_key(|seen| seen.turn())
        .unwrap();
    assert!(last.text().contains("Testing a skill with skilltrial"));
    assert!(
        last.tool_results()
            .iter()
            .any(|(reply, _)| reply.contains(SKILL)),
        "{:?}",
        last.tool_results()
    );
}
