//! A sub-agent in versions and packages.

use serde_json::json;

use super::{names, skill_text};
use crate::mcp::Client;
use crate::support::{AgentSetup, TestProject};

const AGENT: &str = ".claude/agents/reviewer.md";

/// Its tests are written the way a client would.
fn project() -> TestProject {
    let project = TestProject::new(AgentSetup::Builtin);
    project.write(AGENT, skill_text("reviewer"));
    project.write(".claude/agents/other.md", skill_text("other"));
    let triggers = json!([{"query": "Review my change", "should_trigger": true}]);
    Client::start(&project, "").call(
        "save_tests",
        json!({"skill": "reviewer", "triggers": triggers}),
    );
    project
}

#[test]
fn a_subagent_travels_as_one_file_and_its_tests_stay() {
    let project = project();
    project.json("export reviewer", 0).problem("tests-stay");
    project
        .text("import reviewer.zip", 0)
        .says("imported reviewer to agents/reviewer.md");
    project.text(&format!("export {AGENT} -o ../out"), 0);
    project
        .text("import ../out/reviewer.md", 0)
        .says("is already in");
    for folder in ["agents", "../out"] {
        assert_eq!(names(&project.path(folder)), ["reviewer.md"]);
    }
    assert_eq!(project.read("agents/reviewer.md"), project.read(AGENT));
}

#[test]
fn a_subagent_has_versions_with_its_tests_and_without_its_neighbours() {
    let project = project();
    project
        .text("version save reviewer", 0)
        .says("2 files, 1 trigger test");
    project.write(AGENT, skill_text("reviewer") + "Be rude.");
    project.write(
        ".claude/agents/other.md",
        skill_text("other") + "Changed too.",
    );
    std::fs::remove_dir_all(project.path(".claude/agents/evals")).unwrap();
    project.text("version restore reviewer 1", 0);
    assert_eq!(project.read(AGENT), skill_text("reviewer"));
    assert!(
        project
            .read(".claude/agents/other.md")
            .contains("Changed too.")
    );
}

#[test]
#[ignore = "needs Claude Code"]
fn a_version_of_a_subagent_is_an_arm() {
    let project = project();
    project.text("version save reviewer", 0);
    let plan = project
        .json("plan reviewer --agent claude-code --against version:1", 0)
        .json;
    assert_eq!(
        plan["suites"][0]["arms"],
        json!(["with_skill", "old_skill"])
    );
}
