//! The real Claude Code accepts the stand-in as each provider.

use std::fs;
use std::process::{Command, Stdio};

use serde_json::json;
use skilltrial_models::standin::{Protocol, ScriptedReply, StandIn};

/// `variables` are `NAME=value` pairs, in which `{url}` is the stand-in and `{home}` the throwaway
/// home.
fn loads_a_skill(protocol: Protocol, variables: &str) {
    let server = StandIn::start(|seen| match seen.turn() {
        0 => ScriptedReply::Tool {
            name: "Skill".into(),
            input: json!({ "skill": "tides" }),
        },
        _ => ScriptedReply::Text("High water at noon.".into()),
    })
    .unwrap();
    let url = server.url();
    let home = tempfile::tempdir().unwrap();
    let project = home.path().join("project");
    let skill = project.join(".claude/skills/tides");
    fs::create_dir_all(&skill).unwrap();
    fs::write(
        skill.join("SKILL.md"),
        "---\nname: sea\ndescription: 'Tides: when'\n---\nAsk the moon.",
    )
    .unwrap();
    let variables = format!(
        "HOME={{home}} HTTPS_PROXY={{url}} HTTP_PROXY={{url}} NO_PROXY=127.0.0.1 AWS_EC2_METADATA_DISABLED=true \
         METADATA_SERVER_DETECTION=none CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1 CLAUDE_CODE_MAX_RETRIES=0 \
         {variables}"
    );
    let fill = |value: &str| {
        value
            .replace("{url}", &url)
            .replace("{home}", home.path().to_str().unwrap())
    };

    let output = Command::new("claude")
        .args([
            "-p",
            "When is high water?",
            "--model",
            "sonnet",
            "--permission-mode",
            "dontAsk",
        ])
        .current_dir(&project)
        .env_clear()
        .env("PATH", std::env::var_os("PATH").unwrap())
        .envs(
            variables
                .split_whitespace()
                .filter_map(|pair| pair.split_once('='))
                .map(|(k, v)| (k, fill(v))),
        )
        .stdin(Stdio::null())
        .output()
        .unwrap();

    assert_eq!(
        String::from_utf8_lossy(&output.stdout).trim(),
        "High water at noon.",
        "{output:?}"
    );
    let requests = server.requests();
    let [.., first, second] = &requests[..] else {
        panic!("{} requests", requests.len())
    };
    assert_eq!((first.protocol, first.turn()), (protocol, 0));
    assert!(first.model.contains("sonnet"), "{}", first.model);
    assert!(first.tools().contains(&"Skill".to_owned()));
    assert!(
        first
            .listing()
            .contains(&("tides (sea)".into(), "Tides: when".into()))
    );
    assert!(matches!(&second.tool_results()[..], [(_, false)]));
    assert!(second.text().contains("Ask the moon."));
    assert_eq!(server.refused(), [""; 0]);
}

#[test]
#[ignore = "needs Claude Code"]
fn as_anthropic() {
    for credential in ["ANTHROPIC_API_KEY=dummy", "ANTHROPIC_AUTH_TOKEN=dummy"] {
        loads_a_skill(
            Protocol::Anthropic,
            &format!("ANTHROPIC_BASE_URL={{url}} {credential}"),
        );
    }
}

#[test]
#[ignore = "needs Claude Code"]
fn as_vertex() {
    let vertex = "CLAUDE_CODE_USE_VERTEX=1 ANTHROPIC_VERTEX_BASE_URL={url} ANTHROPIC_VERTEX_PROJECT_ID=dummy \
                  CLOUD_ML_REGION=us-east5";
    loads_a_skill(
        Protocol::Vertex,
        &format!("{vertex} CLAUDE_CODE_SKIP_VERTEX_AUTH=1"),
    );
}

#[test]
#[ignore = "needs Claude Code"]
fn as_bedrock() {
    let bedrock = "CLAUDE_CODE_USE_BEDROCK=1 ANTHROPIC_BEDROCK_BASE_URL={url} AWS_ENDPOINT_URL={url} AWS_REGION=us-east-1";
    for credential in [
        "CLAUDE_CODE_SKIP_BEDROCK_AUTH=1",
        "AWS_BEARER_TOKEN_BEDROCK=dummy",
        "AWS_ACCESS_KEY_ID=dummy AWS_SECRET_ACCESS_KEY=dummy",
    ] {
        loads_a_skill(Protocol::Bedrock, &format!("{bedrock} {credential}"));
    }
}
