//! The state that all pages share.

use std::ffi::OsString;
use std::path::Path;
use std::sync::Arc;

use parking_lot::Mutex;
use skilltrial_agents::Host;
use skilltrial_audit::{Audit, Choice};
use skilltrial_core::{Cancel, Problem};
use skilltrial_engine::{PDF_SUBCOMMAND, RunJobs, RunRequest};
use skilltrial_project::{Environment, Project, Target};

use crate::drafts::Drafts;
use crate::remedies;
use crate::runs::Runs;

pub struct App {
    /// What `serve` was given: the project's paths, and the defaults for its runs.
    pub request: RunRequest,
    pub environment: Environment,
    /// The runs that this server has started.
    pub jobs: RunJobs,
    pub drafts: Drafts,
    /// The runs in the store.
    pub runs: Runs,
    /// The command that extracts the text of a PDF.
    pub pdf_reader: [OsString; 2],
    /// This is set when the server is to stop.
    pub cancel: Cancel,
    /// A page holds this lock from reading a file until it has saved it.
    pub writing: Mutex<()>,
}

impl App {
    pub fn new(mut request: RunRequest, host: Host, cancel: Cancel) -> Self {
        if let Ok(real) = request.cwd.canonicalize() {
            request.cwd = real;
        }
        Self {
            environment: Environment::new(&request.cwd, host.variables()),
            pdf_reader: [host.own_program().into(), PDF_SUBCOMMAND.into()],
            jobs: RunJobs::new(Arc::new(host)),
            drafts: Drafts::new(&request.cwd),
            runs: Runs::new(&request.cwd),
            request,
            cancel,
            writing: Mutex::default(),
        }
    }

    /// The project as it is on the disk now. It includes the sub-agents that have no tests yet, so
    /// that they can be given some.
    pub fn project(&self) -> Project {
        let target = Target {
            paths: self.request.paths.clone(),
            skill: self.request.skill.clone(),
            experiment: self.request.experiment.clone(),
            overrides: self.request.overrides.clone(),
        };
        let mut project = Project::open(&target, &self.environment);
        project.add_untested_subagents();
        project
    }

    pub fn audit(&self, project: &Project) -> Audit {
        Audit::of(
            project,
            &self.environment,
            &self.runs.cache,
            Choice::default(),
        )
    }

    /// Reads the stored runs that the pages start from, so that no visit has to wait for that.
    pub fn warm_up(&self) {
        std::thread::scope(|scope| {
            scope.spawn(|| self.audit(&self.project()));
            self.runs.warm_up();
        });
    }

    /// A path as pages and URLs write it: relative to the working directory, if it lies there.
    pub fn relative(&self, path: &Path) -> String {
        self.environment.display_path(path)
    }

    /// Puts errors first, with paths from the working directory and the workbench's own remedies.
    pub fn tidy(&self, mut problems: Vec<Problem>) -> Vec<Problem> {
        for problem in &mut problems {
            problem.make_relative(&self.environment.cwd);
            remedies::reword(problem);
        }
        problems.sort_by_key(|problem| problem.severity);
        problems
    }
}
