//! Clients that we did not write.

use std::path::Path;

use serde_json::{Value, json};

use crate::support::{AgentSetup, SKILL, TestProject, load, tool};
use crate::workbench::server::{Server, http};

/// Runs a program in the project, with its emptied environment, and gives what it printed.
#[track_caller]
pub fn run_program(project: &TestProject, program: &str, arguments: &[&str]) -> String {
    let output = project
        .program(program)
        .args(arguments)
        .env("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1")
        .output()
        .unwrap();
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(
        output.status.success(),
        "{program} {arguments:?}\n{stdout}\n{stderr}"
    );
    stdout
}

fn tested_project() -> TestProject {
    let project = TestProject::new(AgentSetup::Builtin);
    project.triggers(vec![vec![load()]], vec![vec![]]);
    project
}

/// Connects once with the handshake of the older protocol, and once with the discovery of the
/// newer.
fn use_official_client(project: &TestProject, server: &Value) {
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/it/mcp/official_client.py");
    let protocols = ["legacy", "auto"].map(|mode| {
        let printed = run_program(
            project,
            "python3",
            &[script.to_str().unwrap(), mode, SKILL, &server.to_string()],
        );
        let seen: Value = serde_json::from_str(&printed).unwrap();
        for (tool, text) in [
            ("get_document", "triggers#2 should not trigger"),
            ("start_run", "PASSED"),
            ("update_evaluation", "reported by official 1"),
            ("get_results", "unknown field `skil`"),
        ] {
            assert!(seen["tools"].as_array().unwrap().contains(&json!(tool)));
            assert!(
                seen[tool]["text"].as_str().unwrap().contains(text),
                "{mode}: {}",
                seen[tool]
            );
            assert_eq!(seen[tool]["error"], tool == "get_results");
        }
        assert!(seen["prompt"].as_str().unwrap().contains(SKILL));
        assert!(!seen["progress"].as_array().unwrap().is_empty(), "{mode}");
        seen["protocol"].clone()
    });
    assert_ne!(protocols[0], protocols[1]);
}

/// Claude Code is connected by `line`, and a scripted model then follows the prompt.
fn use_claude_code(project: &TestProject, line: &Value) {
    run_program(project, "sh", &["-c", line.as_str().unwrap()]);
    let results = json!([{"id": "triggers#1", "passed": true}]);
    let steps = vec![
        tool("mcp__skilltrial__get_document", json!({"skill": SKILL})),
        tool(
            "mcp__skilltrial__start_run",
            json!({"skill": SKILL, "wait_seconds": 600}),
        ),
        tool(
            "mcp__skilltrial__update_evaluation",
            json!({"skill": SKILL, "model": "m", "method": "fresh_context", "results": results}),
        ),
    ];
    let routine = format!("Evaluate the skill `{SKILL}` with the skilltrial tools");
    project.provider.script(&routine, steps);
    let command = format!("/mcp__skilltrial__evaluate-skill {SKILL}");
    let printed = run_program(
        project,
        "claude",
        &["-p", &command, "--allowedTools", "mcp__skilltrial"],
    );

    let requests = project.provider.agent_requests();
    let last = requests
        .iter()
        .rfind(|seen| seen.text().contains(&routine))
        .expect(&printed);
    let replies = last.tool_results();
    assert_eq!(replies.len(), 3, "{replies:?}");
    for ((reply, is_error), text) in
        replies
            .iter()
            .zip(["triggers#2", "PASSED", "reported by claude-code"])
    {
        assert!(reply.contains(text) && !is_error, "{reply}");
    }
    assert_eq!(project.json("report", 0).counts(), [2, 0, 0]);
}

#[test]
#[ignore = "needs Python with the mcp package"]
fn the_official_client_works_over_stdio() {
    let project = tested_project();
    use_official_client(
        &project,
        &project.json("mcp --setup", 0).json["setup"]["server"],
    );
}

#[test]
#[ignore = "needs Claude Code"]
fn claude_code_follows_the_prompt_over_stdio() {
    let project = tested_project();
    use_claude_code(
        &project,
        &project.json("mcp --setup", 0).json["setup"]["claude_code"],
    );
}

fn http_setup(server: &Server) -> Value {
    json!(skilltrial_mcp::Setup::http(
        &format!("http://127.0.0.1:{}/mcp", server.port),
        &server.token
    ))
}

#[test]
#[ignore = "needs Python with the mcp package"]
fn the_official_client_works_over_http() {
    let project = tested_project();
    let server = Server::start(&project);
    use_official_client(&project, &http_setup(&server)["server"]);
}

#[test]
#[ignore = "needs Claude Code"]
fn claude_code_follows_the_prompt_over_http() {
    let project = tested_project();
    let server = Server::start(&project);
    use_claude_code(&project, &http_setup(&server)["claude_code"]);
}

#[test]
fn over_http_a_request_needs_the_token_and_no_foreign_origin() {
    let project = tested_project();
    let server = Server::start(&project);
    let bearer = format!("Authorization: Bearer {}", server.token);
    // With no `Accept` header, a request that gets as far as the protocol is answered 406.
    for (headers, status) in [
        (&[][..], 401),
        (&["Authorization: Bearer wrong"], 401),
        (&[&bearer, "Origin: http://example.com"], 403),
        (&[&bearer], 406),
    ] {
        assert_eq!(
            http(server.port, "POST /mcp", headers, "{}").status,
            status,
            "{headers:?}"
        );
    }
}

#[test]
fn the_line_for_vs_code_survives_a_shell() {
    let project = TestProject::new(AgentSetup::Builtin);
    project.write("Ann's skills/README.md", "");
    let printed = project
        .command("mcp --setup --json --max-cost 2 --project")
        .arg("Ann's skills")
        .output()
        .unwrap();
    let line =
        serde_json::from_slice::<Value>(&printed.stdout).unwrap()["setup"]["vs_code"].clone();
    let script = format!("code() {{ printf %s \"$2\"; }}; {}", line.as_str().unwrap());
    let server: Value =
        serde_json::from_str(&run_program(&project, "sh", &["-c", &script])).unwrap();
    assert_eq!(server["name"], "skilltrial");
    assert_eq!(
        server["args"],
        json!([
            "mcp",
            "--project",
            project.path("Ann's skills"),
            "--max-cost",
            "2"
        ])
    );
}
