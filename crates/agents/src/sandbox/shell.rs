//! Runs a suite's own shell commands in a trial's confinement.

use std::path::PathBuf;

use skilltrial_core::{Cancel, Cause, Unmeasured};
use skilltrial_models::{Shell, ShellCommand, ShellOutput};

use super::{Access, Actor, Sandbox, container};
use crate::process;

/// The shell of a suite's set-up and checks. It sees the author's files, but not the agent's login.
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
        let access = Access {
            readable: author_files.iter().map(|(_, path)| path.clone()).collect(),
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
