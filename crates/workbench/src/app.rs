//! What all pages share.

use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use skilltrial_agents::Host;
use skilltrial_core::{Cancel, Problem};
use skilltrial_engine::{Jobs, Request};
use skilltrial_formats::Project;
use skilltrial_packages::Context;

use crate::drafts::Drafts;
use crate::runs::Runs;

pub struct App {
    /// What `serve` was given: the project's paths, and the defaults for its runs.
    pub request: Request,
    pub jobs: Jobs,
    pub drafts: Drafts,
    pub runs: Runs,
    /// Set when the server is to stop.
    pub cancel: Cancel,
    /// Held from reading a file to saving it.
    pub writing: Mutex<()>,
}

impl App {
    pub fn new(mut request: Request, host: Host, cancel: Cancel) -> Self {
        request.cwd = request.cwd.canonicalize().unwrap_or(request.cwd);
        let (runs, jobs) = (Runs::new(&request.cwd), Jobs::new(Arc::new(host)));
        Self { request, jobs, drafts: Drafts::default(), runs, cancel, writing: Mutex::default() }
    }

    pub fn reading(&self) -> skilltrial_formats::Request {
        let Request { paths, skill, experiment, overrides, cwd, .. } = self.request.clone();
        let variables = self.jobs.host().variables().clone();
        skilltrial_formats::Request { paths, skill, experiment, overrides, cwd, variables }
    }

    pub fn context(&self) -> Context {
        Context { cwd: self.request.cwd.clone(), variables: self.jobs.host().variables().clone() }
    }

    /// As it is on the disk now.
    pub fn project(&self) -> Project {
        skilltrial_formats::read(&self.reading())
    }

    /// From the working directory, if it lies under it.
    pub fn relative(&self, path: &Path) -> String {
        let path = path.strip_prefix(&self.request.cwd).unwrap_or(path).to_string_lossy();
        if path.is_empty() { ".".to_owned() } else { path.into_owned() }
    }

    /// Errors first, with paths from the working directory.
    pub fn tidy(&self, mut problems: Vec<Problem>) -> Vec<Problem> {
        problems.iter_mut().for_each(|problem| problem.make_relative(&self.request.cwd));
        problems.sort_by_key(|problem| problem.severity);
        problems
    }
}

/// A page that crashed leaves nothing half changed, so its lock is still good.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
