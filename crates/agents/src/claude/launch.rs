//! The command line, environment and input that start one Claude Code session.

use std::collections::BTreeSet;
use std::io;
use std::path::PathBuf;
use std::process::Command;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};
use skilltrial_core::{Cause, Form, Unmeasured};

use super::{ClaudeCode, mcp, settings};
use crate::headless::Installation;
use crate::{AgentRequest, Area, Installed, Sandbox, files, quote};

const SWITCHES: [(&str, &str); 6] = [
    ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
    ("CLAUDE_CODE_DISABLE_AUTO_MEMORY", "1"),
    // A sub-agent in the background would give one prompt two results.
    ("CLAUDE_CODE_DISABLE_BACKGROUND_TASKS", "1"),
    ("ENABLE_CLAUDEAI_MCP_SERVERS", "false"),
    ("DISABLE_AUTOUPDATER", "1"),
    // Retrying one request is cheaper than rerunning its trial. Longer outages are the scheduler's to wait out.
    ("CLAUDE_CODE_MAX_RETRIES", "3"),
];

/// These act outside the trial: on the user's other sessions, or after it has ended.
const REACHING_OUT: [&str; 6] = [
    "SendMessage",
    "ListAgents",
    "CronCreate",
    "CronDelete",
    "CronList",
    "ScheduleWakeup",
];

pub(super) fn command(
    claude: &ClaudeCode,
    brief: &AgentRequest<'_>,
    sandbox: &Sandbox<'_>,
) -> Result<Command, Unmeasured> {
    let readable = Installation::folders(&claude.program);
    let credentials = &claude.login.credentials;
    let mut command = credentials.command(sandbox, &claude.program, readable)?;
    command.envs(SWITCHES);
    command.env("CLAUDE_CONFIG_DIR", sandbox.inside(Area::Config));
    command.env("CLAUDE_CODE_TMPDIR", sandbox.inside(Area::Temp));
    configure(&mut command, claude, brief, sandbox)
        .map_err(|error| Unmeasured::new(Cause::SetupFailed, error.to_string()))?;
    Ok(command)
}

/// The prompt goes by standard input, where no length limit or leading dash can harm it.
pub(super) fn opening(brief: &AgentRequest<'_>) -> Vec<u8> {
    let images = brief.images.iter().map(|image| {
        let source =
            json!({"type": "base64", "media_type": image.media_type, "data": STANDARD.encode(&image.bytes)});
        json!({"type": "image", "source": source})
    });
    let prompt = main_agent(brief).map_or(brief.prompt, |(_, rest)| rest);
    let content = match brief.images {
        [] => json!(prompt),
        _ => images
            .chain([json!({"type": "text", "text": prompt})])
            .collect(),
    };
    format!("{}\n", user_message(content)).into_bytes()
}

pub(super) fn user_message(content: Value) -> Value {
    json!({"type": "user", "message": {"role": "user", "content": content}})
}

/// A sub-agent that the prompt calls by `/name` is made the main agent, and gets the rest of the prompt.
pub(super) fn main_agent<'a>(brief: &AgentRequest<'a>) -> Option<(&'a Installed, &'a str)> {
    let (called, rest) = brief
        .prompt
        .trim_start()
        .strip_prefix('/')?
        .split_once(char::is_whitespace)?;
    let is_called = |it: &&Installed| {
        it.skill.name == called || it.listed_names().iter().any(|name| name == called)
    };
    Some((
        brief
            .skills
            .iter()
            .filter(|it| it.skill.form == Form::Subagent)
            .find(is_called)?,
        rest,
    ))
}

fn configure(
    command: &mut Command,
    claude: &ClaudeCode,
    brief: &AgentRequest<'_>,
    sandbox: &Sandbox<'_>,
) -> io::Result<()> {
    let config_file = |name: &str, content: &str| -> io::Result<PathBuf> {
        files::write_program(&sandbox.outside(Area::Config).join(name), content)?;
        Ok(sandbox.inside(Area::Config).join(name))
    };
    command.args([
        "-p",
        "--input-format",
        "stream-json",
        "--output-format",
        "stream-json",
        "--verbose",
    ]);
    // Partial messages carry the true output counts, and show that a slow model is still answering.
    command.args([
        "--include-partial-messages",
        "--replay-user-messages",
        "--strict-mcp-config",
    ]);
    let flag_settings = settings::for_trial(brief, sandbox, &claude.login.credentials);
    command.arg("--settings").arg(config_file(
        "trial-settings.json",
        &flag_settings.to_string(),
    )?);

    let options = [
        ("--model", brief.model.map(String::from)),
        (
            "--max-turns",
            brief.max_turns.map(|turns| turns.to_string()),
        ),
        ("--max-budget-usd", brief.budget.map(|usd| usd.to_string())),
        ("--effort", brief.settings.effort.clone()),
        (
            "--autocompact",
            brief
                .settings
                .context_window
                .map(|tokens| tokens.to_string()),
        ),
        (
            "--agent",
            main_agent(brief).and_then(|(it, _)| it.listed_names().into_iter().next()),
        ),
        (
            "--mcp-config",
            mcp::config(brief, sandbox, &config_file)?.map(|it| it.display().to_string()),
        ),
    ];
    command.args(
        options
            .into_iter()
            .filter_map(|(flag, value)| Some(format!("{flag}={}", value?))),
    );
    if let Some(prompt) = &brief.settings.system_prompt {
        let flag = if brief.settings.replace_system_prompt {
            "--system-prompt-file"
        } else {
            "--append-system-prompt-file"
        };
        command
            .arg(flag)
            .arg(config_file("system-prompt.txt", prompt)?);
    }
    if let Some(history) = &brief.settings.history {
        command.arg("--resume").arg(config_file(
            "history.jsonl",
            &fs_err::read_to_string(history)?,
        )?);
    }

    // The shell reads the system's profile, which may reorder `PATH` and so bypass the trial's Python.
    let path = sandbox.environment().remove("PATH").unwrap_or_default();
    command.env(
        "CLAUDE_ENV_FILE",
        config_file("shell-env.sh", &format!("export PATH={}\n", quote(&path)))?,
    );
    if let Some(offline) = sandbox.offline_shell_prefix() {
        let script = format!("#!/bin/sh\nexec {offline} bash -c \"$1\"\n");
        command.env(
            "CLAUDE_CODE_SHELL_PREFIX",
            config_file("offline-shell", &script)?,
        );
    }

    match brief.answer_schema {
        Some(schema) => {
            command.args([
                "--setting-sources",
                "",
                "--disable-slash-commands",
                "--permission-mode",
                "dontAsk",
            ]);
            command
                .arg(format!("--tools={}", brief.grants.allowed.join(",")))
                .arg(format!("--json-schema={schema}"));
            // Otherwise `@path` in what a judge reads would be replaced by that file.
            command
                .env("CLAUDE_CODE_DISABLE_ATTACHMENTS", "1")
                .env("CLAUDE_CODE_DISABLE_CLAUDE_MDS", "1");
        }
        None => offer_skills(command, brief, sandbox)?,
    }
    Ok(())
}

fn offer_skills(
    command: &mut Command,
    brief: &AgentRequest<'_>,
    sandbox: &Sandbox<'_>,
) -> io::Result<()> {
    // Loose skills load only from the `project` source, which here holds nothing but the case's own files.
    command.args(["--setting-sources", "project"]);
    match brief.settings.permission_mode.as_deref() {
        Some("default") => {}
        // That mode would deny the question tool too. We deny all else that asks.
        Some("dontAsk") if brief.user.is_some() => {
            _ = command.args(["--permission-mode", "default"])
        }
        Some(mode @ ("plan" | "dontAsk")) => _ = command.args(["--permission-mode", mode]),
        _ => _ = command.args(["--permission-mode", "acceptEdits"]),
    }
    command
        .arg("--disallowedTools")
        .args(REACHING_OUT)
        .args(&brief.grants.disallowed);
    if brief.user.is_some() {
        // The question tool comes only with a host to ask, and so do these, which wait for approval.
        command.args([
            "EnterPlanMode",
            "ExitPlanMode",
            "--permission-prompt-tool",
            "stdio",
        ]);
    }
    command.arg("--add-dir").arg(sandbox.inside(Area::Skills));
    command.args(&brief.settings.readable_dirs);
    let plugins = sandbox
        .outside(Area::Skills)
        .join("plugins")
        .read_dir()
        .into_iter()
        .flatten();
    for plugin in plugins
        .map(|entry| Ok(entry?.file_name()))
        .collect::<io::Result<BTreeSet<_>>>()?
    {
        command
            .arg("--plugin-dir")
            .arg(sandbox.inside(Area::Skills).join("plugins").join(plugin));
    }
    Ok(())
}
