//! One invocation of the program: what every command works with.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;
use std::sync::{Arc, Once};

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGXFSZ};
use skilltrial_agents::Host;
use skilltrial_core::{Cancel, Code, Problem};
use skilltrial_history::StoredRun;
use skilltrial_project::{Environment, Project, Target};
use skilltrial_store::Store;

use crate::output::{Exit, Output};

pub struct Invocation {
    pub host: Host,
    pub cwd: PathBuf,
    pub output: Output,
    /// A signal sets this, once [`catch_signals`](Self::catch_signals) has been called.
    pub cancel: Cancel,
}

impl Invocation {
    pub fn new(output: Output) -> Result<Self, Problem> {
        // Past a limit on file size, a write then fails with an error instead of killing us.
        _ = signal_hook::flag::register(SIGXFSZ, Arc::default());
        let no_working_directory = |error: std::io::Error| {
            Problem::error(Code::NoWorkingDirectory, error.to_string())
                .remedy("change to a folder that exists")
        };
        Ok(Self {
            host: Host::new(process_variables()).map_err(no_working_directory)?,
            cwd: std::env::current_dir().map_err(no_working_directory)?,
            output,
            cancel: Cancel::default(),
        })
    }

    /// From here on, the first signal ends the work in good order and a second ends it at once.
    pub fn catch_signals(&self) {
        static ONCE: Once = Once::new();
        ONCE.call_once(|| {
            for signal in [SIGINT, SIGTERM, SIGHUP] {
                // If these fail, a signal simply kills us, and the supervisors clean up.
                _ = signal_hook::flag::register_conditional_shutdown(
                    signal,
                    Exit::INTERRUPTED.0.into(),
                    self.cancel.flag(),
                );
                _ = signal_hook::flag::register(signal, self.cancel.flag());
            }
        });
    }

    pub fn store(&self) -> Store {
        Store::in_folder(&self.cwd)
    }

    pub fn environment(&self) -> Environment {
        Environment::new(&self.cwd, self.host.variables())
    }

    pub fn open_project(&self, arguments: crate::cli::Target) -> Project {
        let target = Target {
            paths: arguments.paths,
            skill: arguments.skill,
            experiment: arguments.experiment,
            overrides: arguments.overrides,
        };
        Project::open(&target, &self.environment())
    }

    pub fn load_run(&self, name: &str) -> Result<StoredRun, Problem> {
        StoredRun::load(&self.store().find(name)?)
    }

    /// Prepares problems for printing: errors come first, paths start at the working directory, and
    /// nothing is said twice.
    pub fn tidy(&self, mut problems: Vec<Problem>) -> Vec<Problem> {
        for problem in &mut problems {
            problem.make_relative(&self.cwd);
        }
        let mut seen = HashSet::new();
        problems.retain(|problem| seen.insert(problem.clone()));
        problems.sort_by_key(|problem| problem.severity);
        problems
    }

    /// Prints why the command cannot be carried out, and returns the exit code for that.
    pub fn refuse(&self, problems: Vec<Problem>) -> Exit {
        self.output.invalid(self.tidy(problems))
    }
}

/// The variables of this process, without those that are not UTF-8.
fn process_variables() -> BTreeMap<String, String> {
    let mut variables = BTreeMap::new();
    for (name, value) in std::env::vars_os() {
        if let (Ok(name), Ok(value)) = (name.into_string(), value.into_string()) {
            variables.insert(name, value);
        }
    }
    variables
}
