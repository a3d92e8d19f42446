//! Every way of signing in reaches Claude Code, and none reaches the provider during the rehearsal.

use serde_json::json;
use skilltrial_models::Protocol;

use crate::support::*;

const SECRET: &str = "test-secret-9876543210-zyxwvutsrq";

/// Signs in as `log_in` says, which is given the provider's address. The secret must be in a header
/// of the paid request, and nowhere in the store.
fn assert_signs_in(
    setup: AgentSetup,
    protocol: Protocol,
    log_in: impl FnOnce(&mut TestProject, String),
) -> TestProject {
    let mut project = TestProject::new(setup);
    project.env.remove("ANTHROPIC_API_KEY");
    let url = project.provider.url();
    log_in(&mut project, url);
    project.triggers(
        vec![vec![
            bash("env; cat $CLAUDE_SECURESTORAGE_CONFIG_DIR/.credentials.json"),
            load(),
        ]],
        vec![],
    );

    project.json("plan", 0);
    assert!(project.provider.agent_requests().is_empty());
    assert_eq!(project.provider.refused(), [""; 0]);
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

fn set_variables(project: &mut TestProject, variables: &[(&str, &str)]) {
    for &(name, value) in variables {
        project.env.insert(name.into(), value.into());
    }
}

#[test]
#[ignore = "needs Claude Code and bubblewrap"]
fn a_key_or_a_token_in_the_environment() {
    for name in [
        "ANTHROPIC_API_KEY",
        "ANTHROPIC_AUTH_TOKEN",
        "CLAUDE_CODE_OAUTH_TOKEN",
    ] {
        assert_signs_in(AgentSetup::Bubblewrap, Protocol::Anthropic, |project, _| {
            set_variables(project, &[(name, SECRET)])
        });
    }
}

#[test]
#[ignore = "needs Claude Code and bubblewrap"]
fn a_stored_login_is_used_in_place_and_the_home_is_left_alone() {
    for setup in AgentSetup::CLAUDE {
        let login = json!({
            "accessToken": SECRET,
            "refreshToken": "unused",
            "expiresAt": 4_000_000_000_000_u64,
            "scopes": ["user:inference"],
        });
        let project = assert_signs_in(setup, Protocol::Anthropic, |project, _| {
            project.write(
                "../home/.claude/.credentials.json",
                json!({ "claudeAiOauth": login }),
            );
        });
        assert_eq!(files_under(&project.path("../home")).len(), 1, "{setup:?}");
        project.json("report", 0).problem("stored-login");
    }
}

#[test]
#[ignore = "needs Claude Code and bubblewrap"]
fn a_gateway_set_up_in_the_users_settings() {
    assert_signs_in(
        AgentSetup::Bubblewrap,
        Protocol::Anthropic,
        |project, url| {
            project.env.remove("ANTHROPIC_BASE_URL");
            project.write("../home/.claude/key.txt", SECRET);
            let settings = json!({
                "env": {"ANTHROPIC_BASE_URL": url},
                "apiKeyHelper": "cat ~/.claude/key.txt",
            });
            project.write("../home/.claude/settings.json", settings);
        },
    );
}

#[test]
#[ignore = "needs Claude Code and bubblewrap"]
fn settings_that_start_with_a_byte_order_mark() {
    assert_signs_in(AgentSetup::Bubblewrap, Protocol::Anthropic, |project, _| {
        let settings = json!({"env": {"ANTHROPIC_API_KEY": SECRET}});
        project.write(
            "../home/.claude/settings.json",
            format!("\u{feff}{settings}"),
        );
    });
}

#[test]
#[ignore = "needs Claude Code and bubblewrap"]
fn bedrock_with_a_profile() {
    for setup in [AgentSetup::Bubblewrap, AgentSetup::Unconfined] {
        assert_signs_in(setup, Protocol::Bedrock, |project, url| {
            let profile = format!(
                "[work]\naws_access_key_id = AKIATEST\naws_secret_access_key = unused\n\
                 aws_session_token = {SECRET}\n"
            );
            project.write("../home/.aws/credentials", profile);
            set_variables(
                project,
                &[
                    ("CLAUDE_CODE_USE_BEDROCK", "1"),
                    ("AWS_PROFILE", "work"),
                    ("AWS_REGION", "us-east-1"),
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
    let project = assert_signs_in(AgentSetup::Bubblewrap, Protocol::Vertex, |project, url| {
        set_variables(
            project,
            &[
                ("CLAUDE_CODE_USE_VERTEX", "1"),
                ("CLAUDE_CODE_SKIP_VERTEX_AUTH", "1"),
                ("CLOUD_ML_REGION", "us-east5"),
                ("ANTHROPIC_VERTEX_BASE_URL", &url),
                ("ANTHROPIC_VERTEX_PROJECT_ID", "our-project"),
                (
                    "ANTHROPIC_CUSTOM_HEADERS",
                    &format!("X-Gateway-Key: {SECRET}"),
                ),
            ],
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
    let project = TestProject::new(AgentSetup::Bubblewrap);
    let settings = json!({"env": {"ANTHROPIC_BASE_URL": project.provider.url()}}).to_string();
    let file = json!({"path": ".claude/settings.json", "content": settings});
    let files = json!([{"type": "starter_files", "files": [file]}]);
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
    let mut project = TestProject::new(AgentSetup::Bubblewrap);
    project
        .text("doctor", 0)
        .says("✓ rehearsal")
        .says("ANTHROPIC_API_KEY");
    project.env.remove("ANTHROPIC_API_KEY");
    project.json("doctor", 2).problem("no-login");
    project.triggers(vec![vec![load()]; 3], vec![]);
    let run = project.json("run", 3);
    assert_eq!(run.counts(), [0, 1, 2]);
    assert_eq!(run.json["stopped"]["cause"], "login_refused");
}

fn store_personal_login(project: &TestProject) {
    let login = json!({"accessToken": "personal-token", "expiresAt": 4_000_000_000_000_u64, "scopes": ["user:inference"], "subscriptionType": "max"});
    project.write(
        "../home/.claude/.credentials.json",
        json!({ "claudeAiOauth": login }),
    );
}

#[test]
#[ignore = "needs Claude Code and bubblewrap"]
fn a_companys_provider_wins_over_a_personal_login() {
    for (switch, address, key) in [
        ("MANTLE", "BEDROCK_MANTLE_", "AWS_BEARER_TOKEN_BEDROCK"),
        ("ANTHROPIC_AWS", "AWS_", "ANTHROPIC_AWS_API_KEY"),
        (
            "ANTHROPIC_GOOGLE_CLOUD",
            "GOOGLE_CLOUD_",
            "ANTHROPIC_AUTH_TOKEN",
        ),
        ("GATEWAY", "", "ANTHROPIC_AUTH_TOKEN"),
    ] {
        assert_signs_in(
            AgentSetup::Bubblewrap,
            Protocol::Anthropic,
            |project, url| {
                store_personal_login(project);
                project.env.remove("ANTHROPIC_BASE_URL");
                set_variables(
                    project,
                    &[
                        (&format!("CLAUDE_CODE_USE_{switch}"), "1"),
                        (&format!("ANTHROPIC_{address}BASE_URL"), &url),
                        (key, SECRET),
                        ("AWS_REGION", "us-east-1"),
                        ("AWS_EC2_METADATA_DISABLED", "true"),
                        ("ANTHROPIC_AWS_WORKSPACE_ID", "ours"),
                        ("ANTHROPIC_GOOGLE_CLOUD_WORKSPACE_ID", "ours"),
                        ("CLAUDE_CODE_SKIP_ANTHROPIC_GOOGLE_CLOUD_AUTH", "1"),
                    ],
                );
            },
        );
    }
}

#[test]
#[ignore = "needs Claude Code and bubblewrap"]
fn a_provider_that_cannot_be_carried_over_is_refused() {
    for switch in ["CLAUDE_CODE_USE_NEW_CLOUD", "CLAUDE_CODE_USE_GATEWAY"] {
        let mut project = TestProject::new(AgentSetup::Bubblewrap);
        project.env.remove("ANTHROPIC_API_KEY");
        store_personal_login(&project);
        set_variables(&mut project, &[(switch, "1")]);
        project.triggers(vec![vec![load()]], vec![]);
        assert!(
            project
                .json("run", 2)
                .message("bad-variable")
                .contains(switch)
        );
        assert!(project.provider.agent_requests().is_empty());
    }
}

#[test]
#[ignore = "needs Claude Code and bubblewrap"]
fn a_trial_has_the_users_effort_and_models_but_no_remote_triggers() {
    let mut project = TestProject::new(AgentSetup::Bubblewrap);
    project.env.remove("ANTHROPIC_API_KEY");
    store_personal_login(&project);
    let settings = json!({"effortLevel": "low", "modelOverrides": {"claude-opus-5-6": "our-opus"}});
    project.write("../home/.claude/settings.json", settings);
    project.triggers(vec![vec![load()]], vec![]);
    project.json("run --model opus", 0);
    let paid = project.provider.agent_requests().pop().unwrap();
    assert_eq!(paid.model, "our-opus");
    assert_eq!(paid.body["output_config"]["effort"], "low");
    assert!(!paid.body.to_string().contains("RemoteTrigger"));
}
