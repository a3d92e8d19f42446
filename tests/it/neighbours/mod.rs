//! A skill among others, in conversation, as a sub-agent, and with tools to call.

mod conversations;
mod library;
mod simulated;
mod subagents;
mod tools;

use serde_json::json;

use crate::support::{Project, Step, tool};

fn neighbour(project: &Project, folder: &str, description: &str) {
    let name = folder.rsplit('/').next().unwrap();
    project.write(
        &format!("{folder}/SKILL.md"),
        format!("---\nname: {name}\ndescription: {description}\n---\nBe brief.\n"),
    );
}

fn call(skill: &str) -> Step {
    tool("Skill", json!({ "skill": skill }))
}

/// What a model role answers with.
fn answer(object: serde_json::Value) -> Step {
    tool("StructuredOutput", object)
}
