//! The README's first command.

use crate::support::*;

fn shows_a_failure_then_a_pass(project: &TestProject, arguments: &str) {
    let demo = project.text(arguments, 0);
    demo.says("Scripted:")
        .says("- description: Helps with documents.")
        .says("better on these cases");
    assert!(demo.stdout.find("FAILED").unwrap() < demo.stdout.find("PASSED").unwrap());
    assert!(
        project.provider.agent_requests().is_empty(),
        "the user's provider is not asked"
    );
}

#[test]
fn it_needs_no_account_and_no_other_program() {
    let mut project = TestProject::new(AgentSetup::Builtin);
    project
        .env
        .insert("PATH".into(), project.path("nowhere").display().to_string());
    shows_a_failure_then_a_pass(&project, "demo");
    let lint = project.json("lint skilltrial-demo", 0);
    assert!(
        lint.json["problems"]
            .as_array()
            .unwrap()
            .iter()
            .all(|problem| problem["severity"] == "note"),
        "{}",
        lint.json["problems"]
    );

    project.write("skilltrial-demo/meeting-minutes/SKILL.md", "edited");
    assert_eq!(project.json("demo", 0).json["verdict"], "pass");
    assert_eq!(
        project.read("skilltrial-demo/meeting-minutes/SKILL.md"),
        "edited"
    );
}

#[test]
#[ignore = "needs Claude Code"]
fn it_drives_real_claude_code_for_free() {
    shows_a_failure_then_a_pass(
        &TestProject::new(AgentSetup::Bubblewrap),
        "demo --agent claude-code",
    );
}
