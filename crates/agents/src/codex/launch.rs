//! The configuration and command line of one `codex exec`.

use std::io;

use serde_json::{Value, json};
use skilltrial_core::Isolation;
use skilltrial_core::text::names_a_secret;

use super::login::Login;
use crate::Area;
use crate::headless::{Call, Launch, user_config};

pub(super) fn prepare(login: &Login, call: &Call<'_>) -> io::Result<Launch> {
    let mut launch = Launch::default();
    call.write(
        "codex/config.toml",
        user_config::to_toml(&config(login, call)?)?,
    )?;
    call.link_skills(Area::Home, ".agents/skills")?;
    launch.set("CODEX_HOME", call.path(Area::Config, "codex"));
    // A container relays only the addresses that a variable names.
    launch.variables.extend(
        login
            .credentials
            .endpoint
            .clone()
            .map(|url| ("CODEX_ENDPOINT".to_owned(), url)),
    );
    launch.arguments(&["exec", "--json", "--skip-git-repo-check"]);
    for image in call.write_images(Area::Config)? {
        launch.option("--image", Some(&image));
    }
    if let Some(session) = call.session {
        launch.arguments(&["resume", session, "-"]);
    }
    launch.input = match call.explicit_skill() {
        Some((skill, rest)) => format!("${} {rest}", skill.skill.name),
        None => call.prompt.to_owned(),
    };
    Ok(launch)
}

fn config(login: &Login, call: &Call<'_>) -> io::Result<Value> {
    let (brief, credentials) = (call.brief, &login.credentials);
    let secrets = Vec::from_iter(
        credentials
            .variables
            .keys()
            .filter(|name| names_a_secret(name)),
    );
    let mut config = json!({
        "approval_policy": "never",
        "sandbox_mode": sandbox_mode(call),
        "sandbox_workspace_write": {
            "writable_roots": ([Area::Home, Area::Temp, Area::Tools].map(|area| call.path(area, ""))),
            "network_access": call.sandbox.policy.network && brief.grants.allows("Bash"),
            "exclude_slash_tmp": true,
        },
        // The system's profile would reorder `PATH`, and so bypass the trial's Python.
        "allow_login_shell": false,
        "shell_environment_policy": {"exclude": secrets},
        "check_for_update_on_startup": false,
        "analytics": {"enabled": false},
        // Plugins and apps come from the user's account. Outages are the scheduler's to wait out.
        "features": {"plugins": false, "apps": false, "unbounded_connection_retries": false, "shell_snapshot": false},
    });
    for (key, value) in credentials.carried.as_object().into_iter().flatten() {
        config[key] = value.clone();
    }
    let chosen = [
        ("model", json!(brief.model)),
        ("model_reasoning_effort", json!(brief.settings.effort)),
        (
            "model_auto_compact_token_limit",
            json!(brief.settings.context_window),
        ),
        (
            "web_search",
            json!((!brief.grants.allows("WebSearch")).then_some("disabled")),
        ),
    ];
    for (key, value) in chosen.into_iter().filter(|(_, value)| !value.is_null()) {
        config[key] = value;
    }
    match call.system_prompt() {
        Some(prompt) if brief.settings.replace_system_prompt => {
            config["model_instructions_file"] =
                json!(call.write("codex/system-prompt.md", prompt)?);
        }
        prompt => config["developer_instructions"] = json!(prompt),
    }
    if credentials.is_dummy {
        config["features"]["enable_request_compression"] = json!(false);
    }
    if call.is_role() {
        for feature in ["goals", "sleep_tool", "image_generation"] {
            config["features"][feature] = json!(false);
        }
        config["features"]["shell_tool"] = json!(brief.grants.allows("Read"));
        config["features"]["view_image"] = json!(brief.grants.allows("Read"));
        config["skills"] = json!({"include_instructions": false, "bundled": {"enabled": false}});
        config["project_doc_max_bytes"] = json!(0);
    }
    if call.is_role()
        || ["Agent", "Task"]
            .iter()
            .any(|tool| brief.grants.forbids(tool))
    {
        config["agents"] = json!({"enabled": false});
    }
    Ok(config)
}

/// Codex cannot load a skill without its shell, so what is not granted is held back by its sandbox.
fn sandbox_mode(call: &Call<'_>) -> &'static str {
    let (grants, policy) = (call.brief.grants, &call.sandbox.policy);
    let is_free =
        grants.allows("Bash") && policy.network && policy.isolation != Isolation::AgentSandbox;
    // A container has no network to hold back, and no room for a sandbox inside it.
    if is_free || policy.isolation == Isolation::Container {
        "danger-full-access"
    } else if grants.allows_some_shell() || grants.allows("Write") || grants.allows("Edit") {
        "workspace-write"
    } else {
        "read-only"
    }
}
