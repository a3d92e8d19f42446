//! The settings that are about Copilot: its models, and its way of naming MCP servers.

use std::collections::BTreeMap;

use serde_json::Value;
use skilltrial_core::{Code, Severity};

use crate::document::Node;
use crate::fields::{Field, Fields};
use crate::mcp;
use crate::problems::quote;

/// Says that the file's executor and models are not used. Another agent would not know those names.
pub fn report_agent(config: &Fields) {
    if let Some(executor) = config.get("executor") {
        let name = executor.node.get("name").unwrap_or(executor.node);
        if name.as_str() == Some("mock") {
            executor.warn(
                Code::NotApplied,
                "`executor: mock` is not applied, so a real agent runs and is paid for",
                "See the cost with `skilltrial plan`.",
            );
        }
    }
    let keys = [
        "model",
        "reasoning_effort",
        "judge_model",
        "judge_reasoning_effort",
        "judge_provider",
    ];
    let given = Vec::from_iter(keys.iter().filter_map(|key| config.get(key)));
    if let Some(first) = given.first() {
        let names = Vec::from_iter(given.iter().map(|field| quote(field.name)));
        first.report(
            Severity::Note,
            Code::NotApplied,
            format!(
                "the file's choice of models is not applied: {}",
                names.join(", ")
            ),
            "Choose with `--agent`, `--model` and `--judge-model`.",
        );
    }
}

/// The same for the model that one grader names.
pub fn report_judge_model(config: &Fields) {
    if let Some(model) = config.any(&["model", "reasoning_effort"]) {
        let message = format!("the grader's {} is not applied", quote(model.name));
        let remedy = "Choose the judge with `--judge-model`.";
        model.report(Severity::Note, Code::NotApplied, message, remedy);
    }
}

pub fn servers(field: Field) -> BTreeMap<String, Value> {
    let entries = field
        .entries()
        .map(|server| (server.name.into(), as_in_mcp_json(server.node)));
    let node = Node::map(entries.collect(), field.source().clone());
    mcp::servers(field.reader.field(field.name, &node)).unwrap_or_default()
}

/// Leaves out what only Copilot needs to be told.
fn as_in_mcp_json(server: &Node) -> Node {
    let mut server = server.with("timeout", None);
    if server.get("command").is_some() {
        server = server.with("type", None);
    }
    let is_every_tool = |tools: &Node| {
        tools
            .one_or_many()
            .iter()
            .any(|it| it.as_str() == Some("*"))
    };
    if server.get("tools").is_some_and(is_every_tool) {
        server = server.with("tools", None);
    }
    server
}
