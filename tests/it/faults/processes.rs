//! Commands that run while the test goes on, and what they leave behind.

use std::ffi::OsStr;
use std::fs;
use std::process::{Child, Command};
use std::thread;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use sysinfo::{ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind};

use super::injection::FOR_EVER;
use crate::support::{CommandOutput, TestProject};

/// This is long enough for any machine. Only a failing test waits it out.
const LONGEST_WAIT: Duration = Duration::from_secs(120);

impl TestProject {
    pub fn start(&self, arguments: &str) -> RunningCommand {
        RunningCommand::new(&mut self.command(arguments))
    }

    /// The same command, started by a shell script as `"$@"`. `launcher` comes before the shell.
    pub fn command_in_shell(&self, launcher: &[&str], script: &str, arguments: &str) -> Command {
        let own = self.command(arguments);
        let mut command = Command::new("env");
        command
            .args(launcher)
            .args(["sh", "-c", script, "sh"])
            .arg(own.get_program())
            .args(own.get_args());
        command
            .current_dir(self.path(""))
            .env_clear()
            .envs(&self.env);
        command
    }

    /// The live processes that came from this project's commands, each with its command line.
    pub fn processes(&self) -> Vec<(Pid, String)> {
        let mut system = System::new();
        let always = UpdateKind::Always;
        let details = ProcessRefreshKind::nothing()
            .without_tasks()
            .with_environ(always)
            .with_cmd(always)
            .with_cwd(always);
        system.refresh_processes_specifics(ProcessesToUpdate::All, true, details);
        let temp = &self.env["TMPDIR"];
        // Every trial inherits this variable, also in bubblewrap, and no other project has the
        // same.
        let proxy = format!("HTTPS_PROXY={}", self.provider.url());
        let mut found = Vec::new();
        for process in system.processes().values() {
            let line = process.cmd().join(OsStr::new(" "));
            let line = line.to_string_lossy().into_owned();
            let is_own = process.environ().iter().any(|variable| *variable == *proxy)
                || process.cwd().is_some_and(|cwd| cwd.starts_with(temp))
                || line.contains(temp);
            if is_own && process.status() != ProcessStatus::Zombie {
                let pid = Pid::from_raw(process.pid().as_u32().try_into().unwrap());
                found.push((pid.unwrap(), line));
            }
        }
        found
    }

    pub fn hanging_commands(&self) -> usize {
        self.processes()
            .iter()
            .filter(|(_, line)| line == FOR_EVER)
            .count()
    }

    pub fn temporary_folders(&self) -> Vec<String> {
        let entries = fs::read_dir(self.path("../tmp")).unwrap().flatten();
        entries
            .map(|entry| entry.file_name().to_string_lossy().into_owned())
            .collect()
    }

    #[track_caller]
    pub fn assert_nothing_left(&self) {
        let is_clean =
            eventually(|| self.temporary_folders().is_empty() && self.processes().is_empty());
        assert!(
            is_clean,
            "left behind: {:?} {:?}",
            self.temporary_folders(),
            self.processes()
        );
    }
}

/// A command that a failing test does not leave running.
pub struct RunningCommand(Option<Child>);

impl RunningCommand {
    pub fn new(command: &mut Command) -> Self {
        Self(Some(command.spawn().unwrap()))
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(self.0.as_ref().unwrap()), signal).unwrap();
    }

    /// Ends it with `kill -9`, which is what dropping does.
    pub fn kill(self) {}

    #[track_caller]
    pub fn finish(mut self, exit_code: i32) -> CommandOutput {
        CommandOutput::checked(
            self.0.take().unwrap().wait_with_output().unwrap(),
            exit_code,
            "the started command",
        )
    }
}

impl Drop for RunningCommand {
    fn drop(&mut self) {
        if let Some(child) = &mut self.0 {
            _ = child.kill().and_then(|()| child.wait());
        }
    }
}

fn eventually(holds: impl Fn() -> bool) -> bool {
    let started = Instant::now();
    let mut pause = Duration::from_millis(2);
    while !holds() {
        if started.elapsed() > LONGEST_WAIT {
            return false;
        }
        thread::sleep(pause);
        pause = (pause * 2).min(Duration::from_millis(200));
    }
    true
}

#[track_caller]
pub fn wait_for(what: &str, holds: impl Fn() -> bool) {
    assert!(eventually(holds), "waited in vain for {what}");
}
