//! Running shell commands in a trial's confinement.

use std::path::PathBuf;

use skilltrial_core::{Cancel, Cause, Unmeasured};
use skilltrial_models::{Shell, ShellCommand, ShellOutput};

use super::{Access, Actor, Sandbox};
use crate::{container, process};

/// The shell of a suite's set-up and checks. It sees the author's files, and no credential of the agent's.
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
                .with_graders(&self.places, |places| self.run_with(shell, &places))
                .map_err(|error| broken(error.to_string()))?,
            None => self.run_with(shell, &self.places),
        }
    }
}

fn broken(detail: String) -> Unmeasured {
    Unmeasured::new(Cause::CheckBroken, detail)
}

impl SuiteShell<'_> {
    fn run_with(
        &self,
        shell: &ShellCommand<'_>,
        places: &[(&str, PathBuf)],
    ) -> Result<ShellOutput, Unmeasured> {
        let readable = places.iter().map(|(_, place)| place.clone()).collect();
        let mut command = self.sandbox.command(
            Actor::Suite,
            "/bin/sh",
            Access {
                readable,
                may_linger: self.is_set_up,
                ..Access::default()
            },
        );
        command
            .envs(places.iter().cloned())
            .args(["-c", shell.script]);
        let output = process::output(&mut command, shell.timeout, self.cancel)
            .map_err(|error| broken(format!("cannot start a shell: {error}")))??;
        // A confinement reports its own failure with the same code as a failed check.
        let is_its_fault = output.stderr.starts_with("bwrap: ")
            || output
                .stderr
                .lines()
                .last()
                .is_some_and(|line| line.starts_with(container::FAULT));
        if output.exit_code == Some(1) && output.stdout.is_empty() && is_its_fault {
            return Err(broken(output.stderr.trim().to_owned()));
        }
        Ok(output)
    }
}
