//! The settings, tool policy and command line of one `gemini` run.

use std::io;

use serde_json::{Value, json};

use super::{STOP_REASON, TOOLS};
use crate::grants::ShellPattern;
use crate::headless::{Call, Credentials, Launch, user_config};
use crate::{Area, quote};

/// Gemini CLI lets the model use these without asking.
const HARMLESS: [&str; 5] = ["Read", "Glob", "Grep", "Agent", "TodoWrite"];

pub(super) fn prepare(credentials: &Credentials, call: &Call<'_>) -> io::Result<Launch> {
    let mut launch = Launch::default();
    call.write(
        ".gemini/settings.json",
        settings(credentials, call).to_string(),
    )?;
    call.link_skills(Area::Config, ".gemini/skills")?;
    call.cut_shell_off(&mut launch)?;
    launch.set("GEMINI_CLI_HOME", call.path(Area::Config, ""));
    launch.set("GEMINI_CLI_TRUST_WORKSPACE", "true");
    // It would start itself a second time, only to raise its memory limit.
    launch.set("GEMINI_CLI_NO_RELAUNCH", "true");
    match call.system_prompt() {
        Some(prompt) if call.brief.settings.replace_system_prompt => {
            launch.set("GEMINI_SYSTEM_MD", call.write("system-prompt.md", prompt)?);
        }
        Some(prompt) => _ = call.write(".gemini/GEMINI.md", prompt)?,
        None => {}
    }

    launch.arguments(&["--output-format", "stream-json"]);
    let policy = user_config::to_toml(&json!({ "rule": rules(call) }))?;
    launch.option("--policy", Some(&call.write("policy.toml", policy)?));
    // Otherwise it refuses redirections and commands that it finds risky, whatever the policy allows.
    launch.option(
        "--approval-mode",
        call.brief.grants.allows("Bash").then_some("yolo"),
    );
    launch.option(
        "--model",
        call.brief.model.or(credentials.carried["model"].as_str()),
    );
    launch.option("--resume", call.session);
    let images = call.write_images(Area::Workspace)?;
    launch.input = images.iter().fold(call.prompt.to_owned(), |prompt, image| {
        format!("{prompt}\n@{image}")
    });
    Ok(launch)
}

fn settings(credentials: &Credentials, call: &Call<'_>) -> Value {
    let brief = call.brief;
    let mut settings = json!({
        "privacy": {"usageStatisticsEnabled": false},
        "telemetry": {"enabled": false},
        // Retrying one request is cheaper than rerunning its trial. Longer outages are the scheduler's to wait out.
        "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false, "maxAttempts": 3},
        "model": {"maxSessionTurns": brief.max_turns.map_or(-1, i64::from)},
        "context": {"includeDirectories": brief.settings.readable_dirs},
        "skills": {"enabled": !call.is_role()},
        "advanced": {"ignoreLocalEnv": true},
    });
    if let Some(auth) = credentials.carried["auth"].as_str() {
        settings["security"] = json!({"auth": {"selectedType": auth}});
    }
    if call.is_role() {
        settings["context"]["fileName"] = json!("no-context-file");
    }
    if let Some(skill) = brief.stop_after {
        // The tag is in the tool's result only if the skill loaded. The hook reads it as part of a JSON string.
        let tag = quote(&format!(r#"<activated_skill name=\"{skill}\">"#));
        let stop = quote(&json!({"continue": false, "stopReason": STOP_REASON}).to_string());
        let hook = json!({"type": "command", "name": "stop", "command": format!(r#"case "$(cat)" in *{tag}*) echo {stop};; esac"#)});
        settings["hooks"] = json!({"AfterTool": [{"matcher": "activate_skill", "hooks": [hook]}]});
    }
    settings
}

/// With nobody to ask, Gemini CLI offers the model no tool that needs approval: not even the one for skills.
fn rules(call: &Call<'_>) -> Vec<Value> {
    let grants = call.brief.grants;
    let rule = |tool: &str, decision: &str, priority: u32| json!({"toolName": tool, "decision": decision, "priority": priority});
    let mut rules = Vec::from_iter(call.is_role().then(|| rule("*", "deny", 100)));
    for (ours, theirs) in TOOLS {
        let is_harmless = HARMLESS.contains(&ours) && !call.is_role() && !grants.forbids(ours);
        rules.push(rule(
            theirs,
            if grants.allows(ours) || is_harmless {
                "allow"
            } else {
                "deny"
            },
            200,
        ));
    }
    for ShellPattern {
        glob: pattern,
        is_allowed,
    } in grants.shell_patterns()
    {
        let mut narrow = if is_allowed {
            rule("run_shell_command", "allow", 300)
        } else {
            rule("run_shell_command", "deny", 400)
        };
        narrow["commandPrefix"] = json!(pattern.trim_end_matches(['*', ' ']));
        rules.push(narrow);
    }
    rules
}
