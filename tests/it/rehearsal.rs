//! What the rehearsal finds before anything is spent.

use serde_json::json;

use crate::support::*;

fn project_with_triggers() -> TestProject {
    let project = TestProject::new(AgentSetup::Bubblewrap);
    project.triggers(vec![vec![load()]], vec![vec![]]);
    project
}

#[test]
#[ignore = "needs Claude Code and bubblewrap"]
fn a_skill_that_no_case_can_be_offered_stops_the_run() {
    let project = project_with_triggers();
    project.skill(DESCRIPTION, "disable-model-invocation: true\n", BODY);
    let run = project.json("run", 2);
    assert_eq!(
        run.problem("skill-not-offered")["file"],
        format!("{SKILL}/SKILL.md")
    );
    assert!(project.provider.agent_requests().is_empty());

    project.skill(DESCRIPTION, "paths: \"*.csv\"\n", BODY);
    project.json("run", 2).problem("skill-not-offered");
    assert!(project.provider.agent_requests().is_empty());
}

#[test]
#[ignore = "needs Claude Code and bubblewrap"]
fn a_cut_description_is_a_warning() {
    let project = project_with_triggers();
    project.skill(&"Chases invoices. ".repeat(120), "", BODY);
    let run = project.json("run", 0);
    assert!(
        run.message("description-cut")
            .contains("of its description's 2039 characters")
    );
}

#[test]
#[ignore = "needs Claude Code"]
fn a_skill_that_cannot_load_stops_the_run() {
    let project = TestProject::new(AgentSetup::Unconfined);
    project.triggers(vec![vec![load()]], vec![]);
    project.skill(DESCRIPTION, "", "Today is !`python3 -c 'print(1)'`.");
    project.json("plan", 0);
    project.configure(json!({"allow_tools": null}));
    assert!(
        project
            .json("run", 2)
            .remedy("skill-does-not-load")
            .contains("--allow-tools")
    );
}

#[test]
#[ignore = "needs Claude Code and bubblewrap"]
fn a_bare_folder_of_skills_loads_and_a_copy_in_the_baseline_is_refused() {
    let project = TestProject::new(AgentSetup::Bubblewrap);
    let skill = project.read(&format!("{SKILL}/SKILL.md"));
    project.write(&format!("shelf/{SKILL}/SKILL.md"), &skill);
    let checks = json!([{
        "type": "file_check",
        "path": "reminder.txt",
        "includes": ["Accounts Receivable"],
    }]);
    let mut more = json!({"agent": {"plugins": [{"type": "local", "path": "shelf"}]}});
    project.task(
        vec![vec![load(), write_reminder()]],
        checks.clone(),
        more.clone(),
    );
    project.json("run task.yaml", 0);

    let files = json!([{"path": format!(".claude/skills/{SKILL}/SKILL.md"), "content": skill}]);
    more["sandbox"] = json!({"template_sources": [{"type": "starter_files", "files": files}]});
    project.task(vec![vec![]], checks, more);
    project
        .json("run task.yaml --against without-skill", 2)
        .problem("skill-in-baseline");
}

#[test]
fn with_no_agent_installed_plan_still_counts_and_run_says_what_to_install() {
    let mut project = project_with_triggers();
    project.configure(json!({"agent": null, "isolation": null, "repeats": null}));
    project.remove_programs(&["claude", "codex", "gemini", "opencode", "copilot"]);
    let plan = project.json("plan", 0);
    assert_eq!(plan.json["estimate"]["trials"], 6);
    assert_eq!(plan.problem("agent-missing")["severity"], "warning");
    assert!(
        project
            .json("run", 2)
            .remedy("agent-missing")
            .contains("npm install")
    );
}
