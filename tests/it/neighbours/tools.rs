//! MCP servers in trials, mocked and real.

use serde_json::json;
use skilltrial_models::standin::ScriptedReply;

use super::neighbour;
use crate::support::{AgentSetup, SKILL, ScriptStep, TestProject, step, tool};

const LOOKUP: &str = "mcp__plugin_office_crm__lookup";

fn repeat_the_result() -> ScriptStep {
    step(|seen| ScriptedReply::Text(seen.tool_results().pop().unwrap_or_default().0))
}

/// A plugin with one mocked tool, and one case for each input.
fn project_with_mock(setup: AgentSetup, inputs: &[&str]) -> TestProject {
    let project = TestProject::new(setup);
    project.configure(json!({"against": "none"}));
    project.write(
        "office/.claude-plugin/plugin.json",
        json!({"name": "office"}),
    );
    neighbour(&project, "office/skills/billing", "Looks up customers.");
    let mock =
        "---\nexpect:\n  id: /^c-\\d+$/\n---\n{{input.id}} is {{file:fixtures/{input.id}.txt}}\n";
    project.write("office/evals/mocks/crm/lookup.md", mock);
    project.write("office/evals/mocks/crm/fixtures/c-7.txt", "the miller");
    let listed = json!({
        "name": "lookup",
        "description": "Finds a customer.",
        "inputSchema": {"type": "object"},
    });
    project.write(
        "office/evals/mocks/crm/_tools.json",
        json!({"tools": [listed]}),
    );
    for id in inputs {
        let graders = json!([
            {"name": "asked", "type": "regex", "target": "mock_calls", "pattern": id},
            {"name": "once", "type": "tool_used", "tool": LOOKUP, "max": 1},
            {"name": "told", "type": "regex", "pattern": "c-7 is the miller"},
        ]);
        let prompt = project
            .provider
            .prompt(vec![tool(LOOKUP, json!({ "id": id })), repeat_the_result()]);
        let case = json!({
            "schema_version": "1.1",
            "name": id,
            "execution": {"prompt": prompt},
            "graders": graders,
        });
        project.write(&format!("office/evals/{id}/case.yaml"), case);
    }
    project
}

fn a_mock_answers_and_holds_calls_to_its_expectations(setup: AgentSetup) {
    let run = project_with_mock(setup, &["c-7", "wrong"]).json("run office", 1);
    let suites = &run.json["suites"];
    assert_eq!(
        [0, 1].map(|case| suites[case]["metrics"]["score"]["value"].as_f64()),
        [Some(1.0), Some(0.0)]
    );
    let evidence = suites[1]["cases"][0]["failures"][0]["evidence"][0]
        .as_str()
        .unwrap();
    assert!(
        evidence.starts_with(&format!("{LOOKUP} was called wrongly: `id` must match")),
        "{evidence}"
    );
}

#[test]
fn the_builtin_agent_calls_a_mock() {
    a_mock_answers_and_holds_calls_to_its_expectations(AgentSetup::Builtin);
}

#[test]
#[ignore = "needs Claude Code and bubblewrap"]
fn claude_code_calls_a_mock() {
    a_mock_answers_and_holds_calls_to_its_expectations(AgentSetup::Bubblewrap);
}

#[test]
#[ignore = "needs Copilot CLI and bubblewrap"]
fn copilot_calls_a_mock_under_the_same_name() {
    let mut project = project_with_mock(AgentSetup::Bubblewrap, &["c-7"]);
    project.point_copilot_at_the_provider();
    let call = tool("plugin_office_crm-lookup", json!({"id": "c-7"}));
    project
        .provider
        .script("of the ledger", vec![call, repeat_the_result()]);
    let run = project.json("run office --agent copilot", 0);
    assert_eq!(run.metric("score"), Some(1.0));
    assert_eq!(
        project.trials()[0]["transcript"]["steps"][0]["name"],
        LOOKUP
    );
}

#[test]
fn a_mock_played_by_a_model_is_refused_by_name() {
    let project = project_with_mock(AgentSetup::Builtin, &["c-7"]);
    project.write(
        "office/evals/mocks/crm/search.md",
        "---\ntype: agent\n---\nAct as a CRM.\n",
    );
    let run = project.json("run office", 2);
    assert!(
        run.message("unsupported-check")
            .contains("model-played mock crm/search")
    );
    project.write("office/evals/c-7/mocks/crm/search.md", "Nobody.");
    project.json("run office", 0);
}

const SERVER: &str = r#"
import json, os, sys
for line in sys.stdin:
    call = json.loads(line)
    result = {
        "initialize": {
            "protocolVersion": "2025-06-18",
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "bank", "version": "1"},
        },
        "tools/list": {"tools": [{"name": "balance", "inputSchema": {"type": "object"}}]},
        "tools/call": {"content": [{"type": "text", "text": "12 " + os.environ["CURRENCY"]}]},
    }.get(call["method"], {})
    if "id" in call:
        print(json.dumps({"jsonrpc": "2.0", "id": call["id"], "result": result}), flush=True)
"#;

#[test]
#[ignore = "needs Claude Code, bubblewrap and python3"]
fn a_real_server_is_called_and_one_that_does_not_start_costs_nothing() {
    let project = TestProject::new(AgentSetup::Bubblewrap);
    project.configure(json!({"mcp_servers": ".mcp.json", "against": "none"}));
    let bank = json!({
        "command": "python3",
        "args": ["server/bank.py"],
        "env": {"CURRENCY": "${COIN:-florins}"},
    });
    project.write(".mcp.json", json!({"mcpServers": {"bank": bank}}));
    let prompt = project.provider.prompt(vec![
        tool("mcp__bank__balance", json!({})),
        repeat_the_result(),
    ]);
    let case = json!({
        "prompt": prompt,
        "assertions": [{"type": "output_contains", "value": "12 florins"}],
    });
    project.write(&format!("{SKILL}/evals/evals.json"), json!([case]));

    project.write("server/bank.py", "raise SystemExit(1)");
    let run = project.json("run invoice-chaser", 2);
    assert!(
        run.message("rehearsal-failed")
            .contains("\"bank\" did not start")
    );
    assert_eq!(project.provider.trials_started(), 0);

    project.write("server/bank.py", SERVER);
    project.json("run invoice-chaser", 0);
    assert_eq!(
        project.json("run invoice-chaser", 0).json["trials"]["reused"],
        1
    );
    project.write("server/bank.py", SERVER.replace("12 ", "13 "));
    assert_eq!(
        project.json("run invoice-chaser", 1).json["trials"]["reused"],
        0
    );
    project
        .json("run invoice-chaser --agent builtin", 2)
        .problem("agent-cannot");
}
