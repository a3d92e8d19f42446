//! What every command works with.

use std::path::PathBuf;
use std::sync::Arc;

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGXFSZ};
use skilltrial_agents::Host;
use skilltrial_core::{Cancel, Code, Problem};
use skilltrial_engine::Finished;
use skilltrial_packages::Context;
use skilltrial_project::{Environment, Project, Target};
use skilltrial_store::Store;

use crate::output::{Exit, Output};

pub struct Session {
    pub host: Host,
    pub cwd: PathBuf,
    pub output: Output,
    pub cancel: Cancel,
}

impl Session {
    pub fn new(output: Output) -> Result<Self, Problem> {
        // Past a limit on file size, a write then fails with an error instead of killing us.
        _ = signal_hook::flag::register(SIGXFSZ, Arc::default());
        let variables = std::env::vars_os().filter_map(|(name, value)| {
            Some((name.into_string().ok()?, value.into_string().ok()?))
        });
        let found =
            Host::new(variables.collect()).and_then(|host| Ok((host, std::env::current_dir()?)));
        let (host, cwd) = found.map_err(|error| {
            Problem::error(Code::NoWorkingDirectory, error.to_string())
                .remedy("change to a folder that exists")
        })?;
        Ok(Self {
            host,
            cwd,
            output,
            cancel: Cancel::default(),
        })
    }

    /// From here on, the first signal ends the work in good order and a second ends it at once.
    pub fn catch_signals(&self) {
        static ONCE: std::sync::Once = std::sync::Once::new();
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

    // TRANSITION
    pub fn context(&self) -> Context {
        let Environment { cwd, variables } = self.environment();
        Context { cwd, variables }
    }

    pub fn load_run(&self, name: &str) -> Result<Finished, Problem> {
        skilltrial_engine::load(&self.store().find(name)?)
    }

    /// Errors first, with paths from the working directory, and nothing twice.
    pub fn tidy(&self, mut problems: Vec<Problem>) -> Vec<Problem> {
        problems
            .iter_mut()
            .for_each(|problem| problem.make_relative(&self.cwd));
        let mut seen = std::collections::HashSet::new();
        problems.retain(|problem| seen.insert(problem.clone()));
        problems.sort_by_key(|problem| problem.severity);
        problems
    }

    pub fn refuse(&self, problems: Vec<Problem>) -> Exit {
        self.output.invalid(self.tidy(problems))
    }
}
