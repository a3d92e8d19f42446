//! A skill among others, in conversation, as a sub-agent, and with tools to call.

mod conversations;
mod library;
mod simulated;
mod subagents;
mod tools;

use serde_json::json;

use crate::support::{ScriptStep, TestProject, tool};

/// Writes a skill that is named after its folder.
fn neighbour(project: &TestProject, folder: &str, description: &str) {
    let name = folder.rsplit('/').next().unwrap();
    project.write(
        &format!("{folder}/SKILL.md"),
        format!("---\nname: {name}\ndescription: {description}\n---\nBe brief.\n"),
    );
}

/// Loads the skill of this name.
fn call(skill: &str) -> ScriptStep {
    tool("Skill", json!({ "skill": skill }))
}

/// The structured reply of a judge, a simulated user or a selector.
fn answer(object: serde_json::Value) -> ScriptStep {
    tool("StructuredOutput", object)
}
