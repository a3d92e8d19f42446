//! Ways to make things go wrong on cue, and to see what is left afterwards.

use std::ffi::OsStr;
use std::fs;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::{Child, Command};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};
use skilltrial_models::standin::Reply;
use sysinfo::{ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind};

use crate::support::{CommandOutput, Project, Rig, Step, bash, step};

/// The two ways in which Claude Code's processes are started.
pub const CLAUDE_RIGS: [Rig; 2] = [Rig::Bubblewrap, Rig::Unconfined];
/// A command that ends only when it is killed.
pub const FOR_EVER: &str = "tail -f /dev/null";
/// Long enough for any machine. Only a failing test waits it out.
const PATIENCE: Duration = Duration::from_secs(120);

/// A named part of a test, with a project of its own.
pub type Scene = (String, Box<dyn FnOnce() + Send>);

pub fn scene(name: impl ToString, play: impl FnOnce() + Send + 'static) -> Scene {
    (name.to_string(), Box::new(play))
}

/// Plays every scene, `width` at a time, and names all that failed.
pub fn together(width: usize, scenes: impl IntoIterator<Item = Scene>) {
    let scenes = Vec::from_iter(scenes);
    let width = width.min(scenes.len());
    let (queue, failed) = (Mutex::new(scenes.into_iter()), Mutex::new(Vec::new()));
    let next = || queue.lock().unwrap().next();
    thread::scope(|scope| {
        for _ in 0..width {
            scope.spawn(|| {
                while let Some((name, play)) = next() {
                    if catch_unwind(AssertUnwindSafe(play)).is_err() {
                        eprintln!("↑ that was: {name}");
                        failed.lock().unwrap().push(name);
                    }
                }
            });
        }
    });
    assert_eq!(failed.into_inner().unwrap(), [""; 0]);
}

pub fn refusal(status: u16, message: &'static str, retry_after: Option<u64>) -> Step {
    step(move |_| Reply::Error {
        status,
        message: message.into(),
        retry_after,
    })
}

pub fn no_credit() -> Step {
    refusal(
        400,
        "Your credit balance is too low to access the API.",
        None,
    )
}

pub fn hang_up() -> Step {
    step(|_| Reply::Hangup)
}

pub fn stall() -> Step {
    step(|_| Reply::After(Duration::from_secs(3600), Box::new(Reply::Hangup)))
}

/// `fault` for the first so many requests, and `then` after them.
pub fn at_first(times: usize, fault: Step, then: Step) -> Step {
    let asked = AtomicUsize::new(0);
    step(move |seen| {
        if asked.fetch_add(1, Ordering::SeqCst) < times {
            fault(seen)
        } else {
            then(seen)
        }
    })
}

/// A fault that lasts until the test mends it.
#[derive(Clone, Default)]
pub struct Breakage(Arc<AtomicBool>);

impl Breakage {
    pub fn step(&self, fault: Step, mended: Step) -> Step {
        let is_mended = Arc::clone(&self.0);
        step(move |seen| {
            if is_mended.load(Ordering::SeqCst) {
                mended(seen)
            } else {
                fault(seen)
            }
        })
    }

    pub fn mend(&self) {
        self.0.store(true, Ordering::SeqCst);
    }
}

/// The turn that passes [`Project::file_task`].
pub fn work() -> Step {
    bash("echo done > out.txt")
}

impl Project {
    /// A task whose one check wants `out.txt`.
    pub fn file_task(&self, rows: Vec<Vec<Step>>) {
        self.task(
            rows,
            json!([{"type": "file_exists", "path": "out.txt"}]),
            json!({}),
        );
    }

    pub fn start(&self, arguments: &str) -> Running {
        Running::new(&mut self.command(arguments))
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
        // Every trial inherits this variable, also in bubblewrap, and no other project has the same.
        let proxy = format!("HTTPS_PROXY={}", self.provider.url());
        let live = system
            .processes()
            .values()
            .filter(|process| process.status() != ProcessStatus::Zombie);
        let own = live.filter_map(|process| {
            let line = process
                .cmd()
                .join(OsStr::new(" "))
                .to_string_lossy()
                .into_owned();
            let is_own = process.environ().iter().any(|variable| *variable == *proxy)
                || process.cwd().is_some_and(|cwd| cwd.starts_with(temp))
                || line.contains(temp);
            Some((
                Pid::from_raw(process.pid().as_u32().try_into().ok()?)?,
                line,
            ))
            .filter(|_| is_own)
        });
        own.collect()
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
pub struct Running(Option<Child>);

impl Running {
    pub fn new(command: &mut Command) -> Self {
        Self(Some(command.spawn().unwrap()))
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(self.0.as_ref().unwrap()), signal).unwrap();
    }

    /// With `kill -9`.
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

impl Drop for Running {
    fn drop(&mut self) {
        if let Some(child) = &mut self.0 {
            _ = child.kill().and_then(|()| child.wait());
        }
    }
}

fn eventually(holds: impl Fn() -> bool) -> bool {
    let (started, mut pause) = (Instant::now(), Duration::from_millis(2));
    while !holds() {
        if started.elapsed() > PATIENCE {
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

impl CommandOutput {
    pub fn run_id(&self) -> &str {
        self.json["run"].as_str().unwrap()
    }

    /// Why trials have no result, commonest first.
    pub fn causes(&self) -> Vec<&str> {
        self.json["unmeasured"]
            .as_array()
            .unwrap()
            .iter()
            .map(|gap| gap["cause"].as_str().unwrap())
            .collect()
    }

    /// All that is said about the skill, without what depends on the clock or on retries.
    pub fn figures(&self) -> Value {
        let suites = self.json["suites"].as_array().unwrap().iter();
        let suites = Vec::from_iter(suites.map(|suite| {
            [
                &suite["id"],
                &suite["arm"],
                &suite["metrics"],
                &suite["gates"],
            ]
        }));
        json!([self.json["verdict"], self.counts(), suites])
    }

    #[track_caller]
    pub fn assert_no_rate(&self) {
        for name in [
            "pass_rate",
            "score",
            "accuracy",
            "recall.yes",
            "recall.no",
            "precision.yes",
        ] {
            assert_eq!(self.metric(name), None, "{name}");
        }
    }
}
