//! The commands that run before and after a trial.

use std::time::Duration;

use skilltrial_agents::SuiteShell;
use skilltrial_core::text::shell_quote;
use skilltrial_core::text::{one_line, shorten};
use skilltrial_core::{Script, Unmeasured, WorkspacePath};
use skilltrial_models::{Shell, ShellCommand};

use super::setup_failed;

pub(super) const GIT_INIT: &str = "[ -e .git ] || { git init -q \
    && git add -A -- . ':!node_modules' && git commit -q --allow-empty -m 'Initial commit'; }";
pub(super) const PIP_INSTALL: &str = "pip install --quiet --";
pub(super) const NPM_INSTALL: &str =
    "npm install --no-save --install-links --no-audit --no-fund --prefix . --";
const INSTALL_SECONDS: u64 = 600;
const CLONE_SECONDS: u64 = 120;

/// Runs a script. A failure quotes the last line that it printed.
pub(super) fn run(shell: &SuiteShell<'_>, script: &Script) -> Result<(), Unmeasured> {
    let output = shell.run(&ShellCommand {
        script: &script.command,
        timeout: Duration::from_secs(script.timeout_seconds),
    })?;
    let ending = match output.exit_code {
        Some(0) => return Ok(()),
        Some(code) => format!("exited with {code}"),
        None => format!("ran for more than {} s", script.timeout_seconds),
    };
    let mut message = format!("`{}` {ending}", shorten(&one_line(&script.command), 80));
    if let Some(line) = last_line(&output.stderr).or(last_line(&output.stdout)) {
        message += &format!(": {}", shorten(line, 200));
    }
    Err(setup_failed(message))
}

/// The script that installs packages, or `None` if there are none.
pub(super) fn install<'a>(
    installer: &str,
    packages: impl Iterator<Item = &'a String>,
) -> Option<Script> {
    let packages = Vec::from_iter(packages.map(|package| shell_quote(package)));
    if packages.is_empty() {
        return None;
    }
    Some(Script {
        command: format!("{installer} {}", packages.join(" ")),
        timeout_seconds: INSTALL_SECONDS,
        required: true,
    })
}

/// The script that clones a repository into the workspace.
pub(super) fn git_clone(url: &str, commit: Option<&str>, to: &WorkspacePath) -> Script {
    let url = shell_quote(url);
    let folder = shell_quote(&to.to_string());
    let mut command = format!("GIT_TERMINAL_PROMPT=0 git clone --quiet -- {url} {folder}");
    if let Some(commit) = commit {
        let commit = shell_quote(commit.trim_start_matches('-'));
        command += &format!(" && git -C {folder} checkout --quiet {commit} --");
    }
    Script {
        command,
        timeout_seconds: CLONE_SECONDS,
        required: true,
    }
}

fn last_line(text: &str) -> Option<&str> {
    text.lines().map(str::trim).rfind(|line| !line.is_empty())
}
