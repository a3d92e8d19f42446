//! The command line and environment that start one Claude Code session.

use std::fmt::Display;
use std::io;
use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;
use skilltrial_core::text::shell_quote;
use skilltrial_core::{Cause, Unmeasured};

use super::control::ProtectedPaths;
use super::settings;
use super::skill_names::MainAgent;
use crate::credentials::Credentials;
use crate::installation::Installation;
use crate::{AgentRequest, Area, Inquiry, Sandbox, mcp_servers};

const SWITCHES: [(&str, &str); 8] = [
    ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
    ("CLAUDE_CODE_DISABLE_AUTO_MEMORY", "1"),
    // A sub-agent in the background would give one prompt two results.
    ("CLAUDE_CODE_DISABLE_BACKGROUND_TASKS", "1"),
    // After a refusal, it would change to an older model or tell the model not to try again.
    ("CLAUDE_CODE_DISABLE_REFUSAL_FALLBACK", "1"),
    ("CLAUDE_CODE_DISABLE_REFUSAL_RETRY", "1"),
    ("ENABLE_CLAUDEAI_MCP_SERVERS", "false"),
    ("DISABLE_AUTOUPDATER", "1"),
    // Retrying one request is cheaper than rerunning its trial. The scheduler waits out longer outages.
    ("CLAUDE_CODE_MAX_RETRIES", "3"),
];

/// These tools act outside the trial: on the user's account or sessions, or after it has ended.
const OUTSIDE_TOOLS: [&str; 7] = [
    "RemoteTrigger",
    "SendMessage",
    "ListAgents",
    "CronCreate",
    "CronDelete",
    "CronList",
    "ScheduleWakeup",
];

pub(super) fn command(
    installation: &Installation,
    credentials: &Credentials,
    request: &AgentRequest<'_>,
    sandbox: &Sandbox<'_>,
) -> Result<Command, Unmeasured> {
    let readable = installation.readable.clone();
    let mut builder = CommandBuilder {
        command: credentials.command(sandbox, &installation.program, readable)?,
        request,
        sandbox,
    };
    builder
        .configure(credentials)
        .map_err(|error| Unmeasured::new(Cause::SetupFailed, error.to_string()))?;
    Ok(builder.command)
}

struct CommandBuilder<'a> {
    command: Command,
    request: &'a AgentRequest<'a>,
    sandbox: &'a Sandbox<'a>,
}

impl CommandBuilder<'_> {
    fn configure(&mut self, credentials: &Credentials) -> io::Result<()> {
        self.command
            .envs(SWITCHES)
            .env("CLAUDE_CONFIG_DIR", self.sandbox.inside(Area::Config))
            .env("CLAUDE_CODE_TMPDIR", self.sandbox.inside(Area::Temp))
            .args(["-p", "--input-format", "stream-json"])
            .args(["--output-format", "stream-json", "--verbose"])
            // Partial messages carry the true output counts, and show that a slow model is
            // still answering.
            .arg("--include-partial-messages")
            .args(["--replay-user-messages", "--strict-mcp-config"]);
        let settings = settings::for_trial(self.request, self.sandbox, credentials);
        self.file_argument("--settings", "trial-settings.json", &settings.to_string())?;
        self.add_options()?;
        self.add_prompt_and_history()?;
        self.set_up_shell()?;
        match self.request.answer_schema {
            Some(schema) => self.serve_role(schema),
            None => {
                self.set_permissions();
                self.offer_skills()?;
            }
        }
        Ok(())
    }

    fn add_options(&mut self) -> io::Result<()> {
        let request = self.request;
        self.option("--model", request.model);
        self.option("--max-turns", request.max_turns);
        self.option("--max-budget-usd", request.cost_limit);
        self.option("--effort", request.settings.effort.as_ref());
        self.option("--autocompact", request.settings.context_window);
        if let Some(main) = MainAgent::of(request) {
            self.option("--agent", main.subagent.listed_names().first());
        }
        let servers =
            mcp_servers::config(request, self.sandbox, |name, text| self.write(name, text))?;
        self.option("--mcp-config", servers.as_ref().map(|file| file.display()));
        Ok(())
    }

    fn add_prompt_and_history(&mut self) -> io::Result<()> {
        let settings = self.request.settings;
        if let Some(prompt) = &settings.system_prompt {
            let flag = if settings.replace_system_prompt {
                "--system-prompt-file"
            } else {
                "--append-system-prompt-file"
            };
            self.file_argument(flag, "system-prompt.txt", prompt)?;
        }
        if let Some(history) = &settings.history {
            let history = fs_err::read_to_string(history)?;
            self.file_argument("--resume", "history.jsonl", &history)?;
        }
        Ok(())
    }

    fn set_up_shell(&mut self) -> io::Result<()> {
        // The shell reads the system's profile, which may reorder `PATH` and so bypass the trial's
        // Python. What Claude Code has added, such as a plugin's `bin`, stays after ours.
        let search_path = self
            .sandbox
            .environment()
            .remove("PATH")
            .unwrap_or_default();
        let export = format!("export PATH={}:\"$PATH\"\n", shell_quote(&search_path));
        let file = self.write("shell-env.sh", &export)?;
        self.command.env("CLAUDE_ENV_FILE", file);
        if let Some(offline) = self.sandbox.offline_shell_prefix() {
            let script = format!("#!/bin/sh\nexec {offline} bash -c \"$1\"\n");
            let file = self.write("offline-shell", &script)?;
            self.command.env("CLAUDE_CODE_SHELL_PREFIX", file);
        }
        Ok(())
    }

    /// A model role, such as the judge, gets only the granted tools and no skills.
    fn serve_role(&mut self, schema: &Value) {
        self.command
            .args(["--setting-sources", "", "--disable-slash-commands"])
            .args(["--permission-mode", "dontAsk"])
            .arg(format!("--tools={}", self.request.grants.allowed.join(",")))
            .arg(format!("--json-schema={schema}"))
            // Otherwise `@path` in what a judge reads would be replaced by that file.
            .env("CLAUDE_CODE_DISABLE_ATTACHMENTS", "1")
            .env("CLAUDE_CODE_DISABLE_CLAUDE_MDS", "1");
    }

    fn set_permissions(&mut self) {
        let has_user = self.request.user.is_some();
        let mode = match self.request.settings.permission_mode.as_deref() {
            Some("default") => None,
            // That mode would deny the question tool too. We deny all else that asks.
            Some("dontAsk") if has_user => Some("default"),
            Some(mode @ ("plan" | "dontAsk")) => Some(mode),
            _ => Some("acceptEdits"),
        };
        if let Some(mode) = mode {
            self.command.args(["--permission-mode", mode]);
        }
        self.command
            .arg("--disallowedTools")
            .args(OUTSIDE_TOOLS)
            .args(&self.request.grants.disallowed);
        if ProtectedPaths::of(self.request, self.sandbox).needs_answers(self.request) {
            // The question tool comes only with a host to ask. So do the tools for plan mode,
            // which would wait for approval, and which therefore join the disallowed ones.
            if !has_user {
                self.command.arg(Inquiry::TOOL);
            }
            self.command
                .args(["EnterPlanMode", "ExitPlanMode"])
                .args(["--permission-prompt-tool", "stdio"]);
        }
    }

    fn offer_skills(&mut self) -> io::Result<()> {
        let skills = self.sandbox.inside(Area::Skills);
        // Loose skills load only from the `project` source, which here holds nothing but the
        // case's own files.
        self.command
            .args(["--setting-sources", "project", "--add-dir"])
            .arg(&skills)
            .args(&self.request.settings.readable_dirs);
        let mut plugins = Vec::new();
        if let Ok(entries) = self
            .sandbox
            .outside(Area::Skills)
            .join("plugins")
            .read_dir()
        {
            for entry in entries {
                plugins.push(skills.join("plugins").join(entry?.file_name()));
            }
        }
        plugins.sort();
        for plugin in plugins {
            self.command.arg("--plugin-dir").arg(plugin);
        }
        Ok(())
    }

    /// Adds `--flag=value`, if there is a value.
    fn option(&mut self, flag: &str, value: Option<impl Display>) {
        if let Some(value) = value {
            self.command.arg(format!("{flag}={value}"));
        }
    }

    fn file_argument(&mut self, flag: &str, name: &str, content: &str) -> io::Result<()> {
        let file = self.write(name, content)?;
        self.command.arg(flag).arg(file);
        Ok(())
    }

    /// Writes a file of the session's configuration, and gives its path as the session sees it.
    fn write(&self, name: &str, content: &str) -> io::Result<PathBuf> {
        let file = self.sandbox.outside(Area::Config).join(name);
        skilltrial_files::write_program(&file, content)?;
        Ok(self.sandbox.inside(Area::Config).join(name))
    }
}
