//! Every agent, against the same scripted model.

mod choice;
mod command;
mod conformance;
mod copilot;
mod golden;
mod local_server;
mod logins;
mod logs;
mod providers;
mod quirks;
mod roles;

use serde_json::{Value, json};

use crate::support::*;

const EXAMPLE_ADAPTER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/command-agent.py");
const ERRAND: &str = "Run this errand for me.";

/// A project that runs on `agent` in bubblewrap. Its user has every agent pointed at the scripted provider.
fn project_on(agent: &str) -> TestProject {
    let mut project = TestProject::new(AgentSetup::Bubblewrap);
    let url = project.provider.url();
    let variables = [
        ("OPENAI_BASE_URL", format!("{url}/v1")),
        ("OPENAI_API_KEY", KEY.into()),
        ("GOOGLE_GEMINI_BASE_URL", url.clone()),
        ("GEMINI_API_KEY", KEY.into()),
        ("SKILLTRIAL_AGENT_COMMAND", EXAMPLE_ADAPTER.into()),
    ];
    project
        .env
        .extend(variables.map(|(name, value)| (name.to_owned(), value)));
    project.point_copilot_at_the_provider();
    let options = json!({"baseURL": format!("{url}/v1"), "apiKey": "{env:OPENAI_API_KEY}"});
    let provider =
        json!({"npm": "@ai-sdk/openai-compatible", "options": options, "models": {"small": {}}});
    project.write(
        "../home/.config/opencode/opencode.json",
        json!({"model": "own/small", "provider": {"own": provider}}),
    );
    project.configure(json!({ "agent": agent }));
    project
}

/// Each tool call of a stored trial, as `Name status`.
fn calls(trial: &Value) -> Vec<String> {
    let steps = trial["transcript"]["steps"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|step| step["type"] == "tool");
    steps
        .map(|call| {
            format!(
                "{} {}",
                call["name"].as_str().unwrap(),
                call["status"].as_str().unwrap()
            )
        })
        .collect()
}

fn file_holds(path: &str, text: &str) -> Value {
    json!([{"type": "file_check", "path": path, "includes": [text]}])
}

/// The turns in which `agent` hands [`ERRAND`] to a sub-agent.
fn delegation(agent: &str) -> Vec<ScriptStep> {
    let task = |kind| json!({"subagent_type": kind, "description": "Errand", "prompt": ERRAND});
    match agent {
        "codex" => vec![
            tool(
                "collaboration.spawn_agent",
                json!({"task_name": "errand", "message": ERRAND, "fork_turns": "none"}),
            ),
            tool("collaboration.wait_agent", json!({"timeout_ms": 60_000})),
        ],
        "gemini" => vec![tool(
            "invoke_agent",
            json!({"agent_name": "generalist", "prompt": ERRAND}),
        )],
        "opencode" => vec![tool("task", task("general"))],
        "copilot" => vec![tool(
            "task",
            json!({"agent_type": "general-purpose", "name": "errand", "description": "Errand", "prompt": ERRAND}),
        )],
        _ => vec![tool("Agent", task("general-purpose"))],
    }
}

/// The text by which a script knows a request of that sub-agent's.
fn errand_marker(agent: &str) -> &'static str {
    if agent == "codex" {
        "Message Type: NEW_TASK\nTask name: /root/errand"
    } else {
        ERRAND
    }
}
