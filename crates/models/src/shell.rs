//! The interface through which a check runs a command in its trial's confinement.

use std::time::Duration;

use skilltrial_core::Unmeasured;

pub trait Shell {
    /// Runs a command with `/bin/sh` in the workspace. An error means that it could not be run to
    /// its end for a reason of ours.
    fn run(&self, command: &ShellCommand<'_>) -> Result<ShellOutput, Unmeasured>;
}

#[derive(Clone, Copy, Debug)]
pub struct ShellCommand<'a> {
    pub script: &'a str,
    pub timeout: Duration,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ShellOutput {
    /// `None` after a timeout. Death by a signal is 128 plus its number.
    pub exit_code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}
