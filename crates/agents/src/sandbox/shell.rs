//! Runs a suite's own shell commands in a trial's confinement.

use std::path::{Path, PathBuf};

use skilltrial_core::{Cancel, Cause, Unmeasured};
use skilltrial_models::{Shell, ShellCommand, ShellOutput};

use super::{Access, Actor, Sandbox, can_be_shown, container};
use crate::process;

/// The shell of a suite's set-up and checks. It sees the files that the suite names, but not the agent's login.
pub struct SuiteShell<'a> {
    pub sandbox: &'a Sandbox<'a>,
    /// Variables that name files or folders of the author's, which the commands may read.
    pub places: Vec<(&'static str, PathBuf)>,
    /// The commands are the set-up, which may start a service for the agent.
    pub is_set_up: bool,
    pub cancel: &'a Cancel,
}

impl Shell for SuiteShell<'_> {
    fn run(&self, shell: &ShellCommand<'_>) -> Result<ShellOutput, Unmeasured> {
        match &self.sandbox.container {
            Some(container) => container
                .with_author_files(&self.places, |inside| self.run_with(shell, &inside))
                .map_err(|error| broken(error.to_string()))?,
            None => self.run_with(shell, &self.places),
        }
    }
}

impl SuiteShell<'_> {
    fn run_with(
        &self,
        shell: &ShellCommand<'_>,
        author_files: &[(&str, PathBuf)],
    ) -> Result<ShellOutput, Unmeasured> {
        let readable = self.readable(shell.script, author_files);
        let access = Access {
            unreadable: dotenv_files(&readable, shell.script),
            readable,
            may_linger: self.is_set_up,
            ..Access::default()
        };
        let mut command = self.sandbox.command(Actor::Suite, "/bin/sh", access);
        command
            .envs(author_files.iter().cloned())
            .args(["-c", shell.script]);
        let output = process::output(&mut command, shell.timeout, self.cancel)
            .map_err(|error| broken(format!("cannot start a shell: {error}")))??;
        if confinement_failed(&output) {
            return Err(broken(output.stderr.trim().to_owned()));
        }
        Ok(output)
    }

    /// A check may run what the agent wrote, so it sees only those hidden files that the suite names.
    fn readable(&self, script: &str, places: &[(&str, PathBuf)]) -> Vec<PathBuf> {
        let Sandbox { host, policy, .. } = self.sandbox;
        let mut paths = Vec::from_iter(places.iter().map(|(_, path)| path.clone()));
        // A command that starts from a place may go on to its neighbours, as in `$TASK_DIR/../lib`.
        if self.is_set_up || places.iter().any(|(name, _)| script.contains(name)) {
            paths.extend_from_slice(&policy.hidden);
        }
        let words = script.split(|sign: char| sign.is_whitespace() || "'\"=;()<>".contains(sign));
        for word in words.chain(policy.env.values().map(String::as_str)) {
            let path = Path::new(word.strip_prefix("file://").unwrap_or(word));
            let mut hidden_folders = policy
                .hidden
                .iter()
                .map(PathBuf::as_path)
                .chain(host.home());
            if hidden_folders.any(|folder| path.starts_with(folder)) && can_be_shown(path, host) {
                paths.push(path.to_owned());
            }
        }
        paths
    }
}

/// The files such as `.env` and `.env.local` at the top of these folders, unless the script names them.
fn dotenv_files(folders: &[PathBuf], script: &str) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in folders
        .iter()
        .flat_map(|folder| folder.read_dir())
        .flatten()
        .flatten()
    {
        let name = entry.file_name().to_string_lossy().into_owned();
        if (name == ".env" || name.starts_with(".env.")) && !script.contains(&name) {
            files.push(entry.path());
        }
    }
    files
}

/// A confinement reports its own failure with the same exit code as a failed check, so only its
/// message tells them apart.
fn confinement_failed(output: &ShellOutput) -> bool {
    let last_line = output.stderr.lines().last().unwrap_or_default();
    let complains = output.stderr.starts_with("bwrap: ") || last_line.starts_with(container::FAULT);
    complains && output.exit_code == Some(1) && output.stdout.is_empty()
}

fn broken(detail: String) -> Unmeasured {
    Unmeasured::new(Cause::CheckBroken, detail)
}
