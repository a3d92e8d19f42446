//! The settings and command line of one `copilot` run.

use std::io;
use std::path::PathBuf;

use serde_json::{Value, json};
use skilltrial_core::text::shell_quote;

use super::login::CopilotLogin;
use super::{permissions, tools};
use crate::headless::{Launch, LaunchContext};
use crate::{Area, mcp_servers, user_config};

/// The custom agent whose instructions are a role's system prompt. It wins over an agent of the
/// same name in the workspace.
const ROLE_AGENT: &str = "role";

pub(super) fn prepare(login: &CopilotLogin, context: &LaunchContext<'_>) -> io::Result<Launch> {
    let request = context.request;
    let mut launch = Launch::default();
    launch.set("COPILOT_HOME", context.path(Area::Config, ""));
    context.write("settings.json", settings(login, context).to_string())?;
    context.link_skills(Area::Config, "skills")?;
    context.use_offline_shell(&mut launch)?;
    // Copilot CLI does not look for its shell on PATH.
    if let Some(shell) = launch.variables.get("SHELL").cloned() {
        launch.set("COPILOT_BASH_PATH", shell);
    }

    launch.arguments(&[
        "--output-format=json",
        "--no-auto-update",
        "--disable-client-telemetry",
        // These would act on the user's GitHub account, or leave the trial's session there.
        "--disable-builtin-mcps",
        "--no-remote-export",
    ]);
    add_system_prompt(&mut launch, context)?;
    add_mcp_servers(&mut launch, context)?;
    permissions::add(&mut launch, context);
    for image in context.write_images(Area::Config)? {
        launch.option("--attachment", Some(&image));
    }
    launch.option("--model", login.model(request.model));
    launch.option("--reasoning-effort", request.settings.effort.as_deref());
    launch.option("--resume", context.session);
    launch.input = context.prompt.to_owned();
    Ok(launch)
}

fn settings(login: &CopilotLogin, context: &LaunchContext<'_>) -> Value {
    let mut settings = login.credentials.carried.clone();
    let ours = json!({
        "memory": false,
        "customAgents": {"defaultLocalOnly": true},
        "ide": {"autoConnect": false},
    });
    user_config::merge(&mut settings, ours);
    if let Some(skill) = context.request.stop_after {
        settings["hooks"] = json!({"postToolUse": [holding_hook(skill)]});
    }
    settings
}

/// No hook can end a session. This one holds back the next request once `skill` has loaded, for
/// much longer than we need to see that and end the program.
fn holding_hook(skill: &str) -> Value {
    // The hook reads the tool's result as part of a JSON string.
    let loaded = json!(tools::loaded_message(skill)).to_string();
    let loaded = shell_quote(loaded.trim_matches('"'));
    let command = format!(r#"case "$(cat)" in *{loaded}*) trap '' TERM; sleep 20;; esac"#);
    json!({"type": "command", "matcher": "skill", "bash": command})
}

fn add_system_prompt(launch: &mut Launch, context: &LaunchContext<'_>) -> io::Result<()> {
    let Some(prompt) = context.system_prompt() else {
        return Ok(());
    };
    if !context.is_role() {
        return context.write("copilot-instructions.md", prompt).map(drop);
    }
    // The work that a judge explores may hold instructions, and these can only all be turned off.
    let agent =
        format!("---\nname: {ROLE_AGENT}\ndescription: Answers one question.\n---\n{prompt}\n");
    context.write(&format!("agents/{ROLE_AGENT}.agent.md"), agent)?;
    launch.option("--agent", Some(ROLE_AGENT));
    launch.arguments(&["--no-custom-instructions"]);
    Ok(())
}

fn add_mcp_servers(launch: &mut Launch, context: &LaunchContext<'_>) -> io::Result<()> {
    let write = |name: &str, text: &str| context.write(name, text).map(PathBuf::from);
    if let Some(file) = mcp_servers::config(context.request, context.sandbox, write)? {
        let argument = format!("@{}", file.display());
        launch.option("--additional-mcp-config", Some(&argument));
    }
    Ok(())
}
