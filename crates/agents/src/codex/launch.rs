//! The configuration and command line of one `codex exec`.

use std::io;

use serde_json::{Value, json};
use skilltrial_core::Isolation;
use skilltrial_core::secret::names_a_secret;

use crate::credentials::Credentials;
use crate::headless::{Launch, LaunchContext};
use crate::{AgentRequest, Area, user_config};

pub(super) fn prepare(
    credentials: &Credentials,
    context: &LaunchContext<'_>,
) -> io::Result<Launch> {
    let config = user_config::to_toml(&config(credentials, context)?)?;
    context.write("codex/config.toml", config)?;
    context.link_skills(Area::Home, ".agents/skills")?;

    let mut launch = Launch::default();
    launch.set("CODEX_HOME", context.path(Area::Config, "codex"));
    if let Some(url) = &credentials.endpoint {
        // A container relays only the addresses that a variable names.
        launch.set("CODEX_ENDPOINT", url);
    }
    launch.arguments(&["exec", "--json", "--skip-git-repo-check"]);
    for image in context.write_images(Area::Config)? {
        launch.option("--image", Some(&image));
    }
    if let Some(session) = context.session {
        launch.arguments(&["resume", session, "-"]);
    }
    launch.input = match context.explicit_skill() {
        Some(skill) => format!("${} {}", skill.name, skill.rest),
        None => context.prompt.to_owned(),
    };
    Ok(launch)
}

fn config(credentials: &Credentials, context: &LaunchContext<'_>) -> io::Result<Value> {
    let request = context.request;
    let mut config = base_config(credentials, context);
    user_config::merge(&mut config, credentials.carried.clone());
    choose_model(&mut config, request);
    if !request.grants.allows("WebSearch") {
        config["web_search"] = json!("disabled");
    }
    match context.system_prompt() {
        Some(prompt) if request.settings.replace_system_prompt => {
            let file = context.write("codex/system-prompt.md", prompt)?;
            config["model_instructions_file"] = json!(file);
        }
        prompt => config["developer_instructions"] = json!(prompt),
    }
    // Only OpenAI is known to read a compressed request.
    if credentials.is_dummy || credentials.endpoint.is_some() {
        config["features"]["enable_request_compression"] = json!(false);
    }
    if context.is_role() {
        restrict_to_role(&mut config, request);
    }
    if context.is_role() || request.grants.forbids("Agent") || request.grants.forbids("Task") {
        config["agents"] = json!({"enabled": false});
    }
    Ok(config)
}

fn base_config(credentials: &Credentials, context: &LaunchContext<'_>) -> Value {
    let variables = credentials.variables.keys();
    let secrets: Vec<_> = variables.filter(|name| names_a_secret(name)).collect();
    let writable = [Area::Home, Area::Temp, Area::Tools].map(|area| context.path(area, ""));
    let has_network = context.sandbox.policy.network && context.request.grants.allows("Bash");
    json!({
        "approval_policy": "never",
        "sandbox_mode": sandbox_mode(context),
        "sandbox_workspace_write": {
            "writable_roots": writable,
            "network_access": has_network,
            "exclude_slash_tmp": true,
        },
        // The system's profile would reorder `PATH`, and so bypass the trial's Python.
        "allow_login_shell": false,
        "shell_environment_policy": {"exclude": secrets},
        "check_for_update_on_startup": false,
        "analytics": {"enabled": false},
        "features": {
            // Plugins and apps come from the user's account.
            "plugins": false,
            "apps": false,
            // The scheduler waits out an outage.
            "unbounded_connection_retries": false,
            "shell_snapshot": false,
        },
    })
}

fn choose_model(config: &mut Value, request: &AgentRequest<'_>) {
    if let Some(model) = request.model {
        config["model"] = json!(model);
    }
    if let Some(effort) = &request.settings.effort {
        config["model_reasoning_effort"] = json!(effort);
    }
    if let Some(tokens) = request.settings.context_window {
        config["model_auto_compact_token_limit"] = json!(tokens);
    }
}

fn restrict_to_role(config: &mut Value, request: &AgentRequest<'_>) {
    for feature in ["goals", "sleep_tool", "image_generation"] {
        config["features"][feature] = json!(false);
    }
    for feature in ["shell_tool", "view_image"] {
        config["features"][feature] = json!(request.grants.allows("Read"));
    }
    config["skills"] = json!({"include_instructions": false, "bundled": {"enabled": false}});
    config["project_doc_max_bytes"] = json!(0);
}

/// Codex cannot load a skill without its shell, so its sandbox holds back what is not granted.
fn sandbox_mode(context: &LaunchContext<'_>) -> &'static str {
    let grants = context.request.grants;
    let policy = &context.sandbox.policy;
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
