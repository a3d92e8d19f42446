//! Every way of signing in reaches the agent, and none reaches the provider during the rehearsal.

use serde_json::json;
use skilltrial_models::Protocol;

use crate::support::*;

const SECRET: &str = "test-secret-9876543210-zyxwvutsrq";

/// Signs in as `set_up` says. The secret must be in a header of the paid request, and nowhere in the store.
fn signs_in(rig: Rig, protocol: Protocol, set_up: impl FnOnce(&mut Project, String)) -> Project {
    let mut project = Project::new(rig);
    project.env.remove("ANTHROPIC_API_KEY");
    let url = project.provider.url();
    set_up(&mut project, url);
    project.triggers(
        vec![vec![
            bash("env; cat $CLAUDE_SECURESTORAGE_CONFIG_DIR/.credentials.json"),
            load(),
        ]],
        vec![],
    );

    project.json("plan", 0);
    assert_eq!(
        (
            project.provider.agent_requests().len(),
            project.provider.refused()
        ),
        (0, vec![])
    );
    assert_eq!(project.json("run", 0).metric("recall.yes"), Some(1.0));
    let paid = project.provider.agent_requests().pop().unwrap();
    assert_eq!(paid.protocol, protocol);
    assert!(
        paid.headers.values().any(|value| value.contains(SECRET)),
        "{:?}",
        paid.headers
    );
    for file in files_under(&project.path(".skilltrial")) {
        assert!(
            !std::fs::read_to_string(&file).unwrap().contains(SECRET),
            "{file:?}"
        );
    }
    project
}

fn set(project: &mut Project, variables: &[(&str, &str)]) {
    project.env.extend(
        variables
            .iter()
            .map(|(name, value)| (name.to_string(), value.to_string())),
    );
}

#[test]
#[ignore = "needs Claude Code and bubblewrap"]
fn keys_and_tokens() {
    for name in [
        "ANTHROPIC_API_KEY",
        "ANTHROPIC_AUTH_TOKEN",
        "CLAUDE_CODE_OAUTH_TOKEN",
    ] {
        signs_in(Rig::Bubblewrap, Protocol::Anthropic, |project, _| {
            set(project, &[(name, SECRET)])
        });
    }
}

#[test]
#[ignore = "needs Claude Code and bubblewrap"]
fn a_stored_login_is_used_in_place_and_the_home_is_left_alone() {
    for rig in Rig::CLAUDE {
        let login = json!({"accessToken": SECRET, "refreshToken": "unused", "expiresAt": 4_000_000_000_000_u64, "scopes": ["user:inference"]});
        let project = signs_in(rig, Protocol::Anthropic, |project, _| {
            project.write(
                "../home/.claude/.credentials.json",
                json!({ "claudeAiOauth": login }),
            );
        });
        assert_eq!(files_under(&project.path("../home")).len(), 1, "{rig:?}");
        project.json("report", 0).problem("stored-login");
    }
}

#[test]
#[ignore = "needs Claude Code and bubblewrap"]
fn a_gateway_set_up_in_the_users_settings() {
    signs_in(Rig::Bubblewrap, Protocol::Anthropic, |project, url| {
        project.env.remove("ANTHROPIC_BASE_URL");
        project.write("../home/.claude/key.txt", SECRET);
        let settings =
            json!({"env": {"ANTHROPIC_BASE_URL": url}, "apiKeyHelper": "cat ~/.claude/key.txt"});
        project.write("../home/.claude/settings.json", settings);
    });
}

#[test]
#[ignore = "needs Claude Code and bubblewrap"]
fn bedrock_with_a_profile() {
    for rig in [Rig::Bubblewrap, Rig::Unconfined] {
        signs_in(rig, Protocol::Bedrock, |project, url| {
            let profile = format!(
                "[work]\naws_access_key_id = AKIATEST\naws_secret_access_key = unused\naws_session_token = {SECRET}\n"
            );
            project.write("../home/.aws/credentials", profile);
            set(
                project,
                &[
                    ("CLAUDE_CODE_USE_BEDROCK", "1"),
                    ("AWS_PROFILE", "work"),
                    ("AWS_REGION", "us-east-1"),
                ],
            );
            set(
                project,
                &[
                    ("ANTHROPIC_BEDROCK_BASE_URL", &url),
                    ("AWS_ENDPOINT_URL", &url),
                    ("AWS_EC2_METADATA_DISABLED", "true"),
                ],
            );
        });
    }
}

#[test]
#[ignore = "needs Claude Code and bubblewrap"]
fn vertex_through_a_gateway() {
    let project = signs_in(Rig::Bubblewrap, Protocol::Vertex, |project, url| {
        set(
            project,
            &[
                ("CLAUDE_CODE_USE_VERTEX", "1"),
                ("CLAUDE_CODE_SKIP_VERTEX_AUTH", "1"),
                ("CLOUD_ML_REGION", "us-east5"),
            ],
        );
        set(
            project,
            &[
                ("ANTHROPIC_VERTEX_BASE_URL", &url),
                ("ANTHROPIC_VERTEX_PROJECT_ID", "our-project"),
            ],
        );
        set(
            project,
            &[(
                "ANTHROPIC_CUSTOM_HEADERS",
                &format!("X-Gateway-Key: {SECRET}"),
            )],
        );
    });
    assert!(
        project.provider.agent_requests()[0]
            .path
            .contains("our-project")
    );
}

#[test]
#[ignore = "needs Claude Code and bubblewrap"]
fn no_setting_of_a_suite_leads_the_rehearsal_to_the_provider() {
    let project = Project::new(Rig::Bubblewrap);
    let settings = json!({"env": {"ANTHROPIC_BASE_URL": project.provider.url()}}).to_string();
    let files = json!([{"type": "starter_files", "files": [{"path": ".claude/settings.json", "content": settings}]}]);
    project.task(
        vec![vec![]],
        json!([{"type": "run_command", "command": "true"}]),
        json!({"sandbox": {"template_sources": files}}),
    );
    project.json(
        "plan task.yaml --env ANTHROPIC_BASE_URL --env ANTHROPIC_API_KEY",
        0,
    );
    assert!(project.provider.agent_requests().is_empty());
}

#[test]
#[ignore = "needs Claude Code and bubblewrap"]
fn no_login_at_all_is_found_by_doctor_and_stops_a_run() {
    let mut project = Project::new(Rig::Bubblewrap);
    project
        .text("doctor", 0)
        .says("✓ rehearsal")
        .says("ANTHROPIC_API_KEY");
    project.env.remove("ANTHROPIC_API_KEY");
    project.json("doctor", 2).problem("no-login");
    project.triggers(vec![vec![load()]; 3], vec![]);
    let run = project.json("run", 3);
    assert_eq!(
        (run.counts(), &run.json["stopped"]["cause"]),
        ([0, 1, 2], &json!("login_refused"))
    );
}
