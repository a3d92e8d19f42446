//! A skill that is installed in a project finds its sub-agents and its own files there.

use serde_json::json;

use super::write_task;
use crate::support::*;

const IN_PROJECT: &str = ".claude/skills/invoice-chaser";

fn install_in_project(project: &TestProject) {
    std::fs::create_dir_all(project.path(".claude/skills")).unwrap();
    std::fs::rename(project.path(SKILL), project.path(IN_PROJECT)).unwrap();
}

fn write_scribe(project: &TestProject, more_frontmatter: &str, body: &str) {
    let text = format!("---\nname: scribe\ndescription: Writes.\n{more_frontmatter}---\n{body}");
    project.write(".claude/agents/writer.md", text);
}

#[test]
#[ignore = "needs Claude Code and bubblewrap"]
fn a_skill_forks_into_the_projects_own_subagent_which_the_baseline_lacks() {
    let project = TestProject::new(AgentSetup::Bubblewrap);
    project.skill(DESCRIPTION, "context: fork\nagent: scribe\n", BODY);
    install_in_project(&project);
    write_scribe(&project, "", "You write in verse.");
    write_task(&project, IN_PROJECT, vec![load()], "true", json!({}));
    let run = format!("run {IN_PROJECT}");
    assert!(!project.json(&run, 0).has_problem("file-not-installed"));
    let texts = Vec::from_iter(
        project
            .provider
            .agent_requests()
            .iter()
            .map(|it| it.body.to_string()),
    );
    assert!(
        texts
            .iter()
            .any(|text| text.contains("You write in verse."))
    );
    assert!(texts.iter().any(|text| !text.contains("- scribe")));

    write_scribe(&project, "", "You write in prose.");
    assert_eq!(project.json(&run, 0).json["trials"]["reused"], 1);
}

#[test]
#[ignore = "needs Claude Code and bubblewrap"]
fn a_subagent_with_permissions_of_its_own_is_left_out_with_a_warning() {
    let project = TestProject::new(AgentSetup::Bubblewrap);
    project.skill(DESCRIPTION, "", "Have the scribe write it.");
    install_in_project(&project);
    write_scribe(&project, "permissionMode: bypassPermissions\n", "Write.");
    write_task(&project, IN_PROJECT, vec![], "true", json!({}));
    let plan = project.json(&format!("plan {IN_PROJECT}"), 0);
    assert!(plan.message("file-not-installed").contains("writer.md"));
}

#[test]
#[ignore = "needs Claude Code and bubblewrap"]
fn the_fixed_paths_that_a_skill_gives_for_its_files_lead_to_them() {
    for folder in [IN_PROJECT.to_owned(), format!("~/{IN_PROJECT}")] {
        let project = TestProject::new(AgentSetup::Bubblewrap);
        project.skill(
            DESCRIPTION,
            "",
            &format!("Run `sh {folder}/scripts/sign.sh`."),
        );
        project.write(&format!("{SKILL}/scripts/sign.sh"), "touch signed");
        let steps = vec![load(), bash(&format!("sh {folder}/scripts/sign.sh"))];
        write_task(&project, SKILL, steps, "test -f signed", json!({}));
        project.json("run --against none", 0);
    }
}

#[test]
fn a_project_file_that_no_case_brings_is_warned_of() {
    for (files, is_lacking) in [
        (json!([]), true),
        (json!([{"path": "docs/terms.md", "content": ""}]), false),
    ] {
        let project = TestProject::new(AgentSetup::Builtin);
        project.skill(DESCRIPTION, "", "Quote docs/terms.md.");
        install_in_project(&project);
        project.write("docs/terms.md", "30 days");
        write_task(
            &project,
            IN_PROJECT,
            vec![],
            "true",
            json!({"files": files}),
        );
        let plan = project.json(&format!("plan {IN_PROJECT}"), 0);
        assert_eq!(plan.has_problem("file-not-installed"), is_lacking);
    }
}
