//! The settings that are about Copilot: its models, and its way of naming MCP servers.

use std::collections::{BTreeMap, HashSet};

use serde_json::Value;
use skilltrial_core::{Code, Problem, Severity};

use crate::document::Node;
use crate::fields::{Field, Fields};
use crate::mcp;
use crate::problems::quote;

const SEE_COST: &str = "See the cost with `skilltrial plan`.";
const CHOOSE_MODELS: &str = "Choose with `--agent`, `--model` and `--judge-model`.";
const CHOOSE_JUDGE: &str = "Choose the judge with `--judge-model`.";

/// Keeps the first of each remark below. Nearly every file earns them, and one flag answers all.
pub fn drop_repeated_notes(problems: &mut Vec<Problem>) {
    let mut unsaid = HashSet::from([SEE_COST, CHOOSE_MODELS, CHOOSE_JUDGE]);
    let all = unsaid.clone();
    problems.retain(|problem| match problem.remedy.as_deref() {
        Some(remedy) if all.contains(remedy) => unsaid.remove(remedy),
        _ => true,
    });
}

/// Says that the file's executor and models are not used. Another agent would not know those names.
pub fn report_agent(config: &Fields) {
    if let Some(executor) = config.get("executor") {
        let name = executor.node.get("name").unwrap_or(executor.node);
        if name.as_str() == Some("mock") {
            executor.warn(
                Code::NotApplied,
                "`executor: mock` is not applied, so a real agent runs and is paid for",
                SEE_COST,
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
            CHOOSE_MODELS,
        );
    }
}

/// The same for the model that one grader names.
pub fn report_judge_model(config: &Fields) {
    if let Some(model) = config.any(&["model", "reasoning_effort"]) {
        let message = format!("the grader's {} is not applied", quote(model.name));
        model.report(Severity::Note, Code::NotApplied, message, CHOOSE_JUDGE);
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
