//! A trial has what the skill has on a user's machine, and proves the premises of its result.

mod files;
mod home;
mod in_project;
mod premises;

use serde_json::{Value, json};

use crate::support::{SKILL, ScriptStep, TestProject, with_keys};

/// Where [`into_plugin`] puts the skill.
const IN_PLUGIN: &str = "team/skills/invoice-chaser";

/// Writes one task for the skill in this folder, which passes if `check` succeeds.
fn write_task(
    project: &TestProject,
    folder: &str,
    steps: Vec<ScriptStep>,
    check: &str,
    more: Value,
) {
    let case = json!({
        "prompt": project.provider.prompt(steps),
        "assertions": [{"type": "command_succeeds", "command": check}],
    });
    let cases = json!({"evals": [with_keys(case, more)]});
    project.write(&format!("{folder}/evals/evals.json"), cases);
}

/// Moves the skill to where a plugin called `team` would have it.
fn into_plugin(project: &TestProject) {
    std::fs::create_dir_all(project.path("team/skills")).unwrap();
    std::fs::rename(project.path(SKILL), project.path(IN_PLUGIN)).unwrap();
}

fn write_manifest(project: &TestProject, more: Value) {
    let manifest = with_keys(json!({"name": "team"}), more);
    project.write("team/.claude-plugin/plugin.json", manifest);
}
