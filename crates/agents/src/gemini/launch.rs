//! The settings, tool policy and command line of one `gemini` run.

use std::io;

use serde_json::{Value, json};
use skilltrial_core::text::shell_quote;

use super::tools::{STOP_REASON, TOOLS};
use crate::credentials::Credentials;
use crate::headless::{Launch, LaunchContext};
use crate::{Area, user_config};

pub(super) fn prepare(
    credentials: &Credentials,
    context: &LaunchContext<'_>,
) -> io::Result<Launch> {
    let request = context.request;
    let settings = settings(credentials, context);
    context.write(".gemini/settings.json", settings.to_string())?;
    context.link_skills(Area::Config, ".gemini/skills")?;

    let mut launch = Launch::default();
    context.use_offline_shell(&mut launch)?;
    launch.set("GEMINI_CLI_HOME", context.path(Area::Config, ""));
    launch.set("GEMINI_CLI_TRUST_WORKSPACE", "true");
    // It would start itself a second time, only to raise its memory limit.
    launch.set("GEMINI_CLI_NO_RELAUNCH", "true");
    if let Some(prompt) = context.system_prompt() {
        if request.settings.replace_system_prompt {
            launch.set(
                "GEMINI_SYSTEM_MD",
                context.write("system-prompt.md", prompt)?,
            );
        } else {
            context.write(".gemini/GEMINI.md", prompt)?;
        }
    }

    launch.arguments(&["--output-format", "stream-json"]);
    let policy = user_config::to_toml(&json!({ "rule": rules(context) }))?;
    launch.option("--policy", Some(&context.write("policy.toml", policy)?));
    if request.grants.allows("Bash") {
        // Otherwise it refuses redirections and commands that it finds risky, whatever the policy
        // allows.
        launch.arguments(&["--approval-mode=yolo"]);
    }
    let users_model = credentials.carried["model"].as_str();
    launch.option("--model", request.model.or(users_model));
    launch.option("--resume", context.session);
    launch.input = context.prompt.to_owned();
    Ok(launch)
}

fn settings(credentials: &Credentials, context: &LaunchContext<'_>) -> Value {
    let request = context.request;
    let mut settings = json!({
        "privacy": {"usageStatisticsEnabled": false},
        "telemetry": {"enabled": false},
        "general": {
            "enableAutoUpdate": false,
            "enableAutoUpdateNotification": false,
            // Retrying one request is cheaper than rerunning its trial. The scheduler waits out
            // longer outages.
            "maxAttempts": 3,
        },
        "model": {"maxSessionTurns": request.max_turns.map_or(-1, i64::from)},
        "context": {"includeDirectories": request.settings.readable_dirs},
        "skills": {"enabled": !context.is_role()},
        "advanced": {"ignoreLocalEnv": true},
    });
    if let Some(auth) = credentials.carried["auth"].as_str() {
        settings["security"] = json!({"auth": {"selectedType": auth}});
    }
    if context.is_role() {
        settings["context"]["fileName"] = json!("no-context-file");
    }
    if let Some(skill) = request.stop_after {
        let hooks = [stop_hook(skill)];
        settings["hooks"] = json!({"AfterTool": [{"matcher": "activate_skill", "hooks": hooks}]});
    }
    settings
}

/// A hook that ends the session once `skill` has loaded.
fn stop_hook(skill: &str) -> Value {
    // The tag is in the tool's result only if the skill loaded. The hook reads it as part of a
    // JSON string.
    let tag = shell_quote(&format!(r#"<activated_skill name=\"{skill}\">"#));
    let stop = shell_quote(&json!({"continue": false, "stopReason": STOP_REASON}).to_string());
    let command = format!(r#"case "$(cat)" in *{tag}*) echo {stop};; esac"#);
    json!({"type": "command", "name": "stop", "command": command})
}

/// With nobody to ask, Gemini CLI offers the model no tool that needs approval, not even the one
/// for skills. The rule of the highest priority decides.
fn rules(context: &LaunchContext<'_>) -> Vec<Value> {
    let rule = |tool: &str, decision: &str, priority: u32| json!({"toolName": tool, "decision": decision, "priority": priority});
    let mut rules = Vec::new();
    if context.is_role() {
        rules.push(rule("*", "deny", 100));
    }
    for tool in &TOOLS {
        let decision = if context.permits(tool) {
            "allow"
        } else {
            "deny"
        };
        rules.push(rule(tool.own, decision, 200));
    }
    for pattern in context.request.grants.shell_patterns() {
        let mut narrow = if pattern.is_allowed {
            rule("run_shell_command", "allow", 300)
        } else {
            rule("run_shell_command", "deny", 400)
        };
        narrow["commandPrefix"] = json!(pattern.glob.trim_end_matches(['*', ' ']));
        rules.push(narrow);
    }
    rules
}
