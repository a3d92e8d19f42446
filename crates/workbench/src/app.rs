//! What all pages share.

use std::collections::BTreeSet;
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
        Self {
            request,
            jobs,
            drafts: Drafts::default(),
            runs,
            cancel,
            writing: Mutex::default(),
        }
    }

    pub fn reading(&self) -> skilltrial_formats::Request {
        let Request {
            paths,
            skill,
            experiment,
            overrides,
            cwd,
            ..
        } = self.request.clone();
        let variables = self.jobs.host().variables().clone();
        skilltrial_formats::Request {
            paths,
            skill,
            experiment,
            overrides,
            cwd,
            variables,
        }
    }

    pub fn context(&self) -> Context {
        Context {
            cwd: self.request.cwd.clone(),
            variables: self.jobs.host().variables().clone(),
        }
    }

    /// As it is on the disk now. It includes the sub-agents that have no tests yet, so that they can get some.
    pub fn project(&self) -> Project {
        let mut project = skilltrial_formats::read(&self.reading());
        let Request { paths, cwd, .. } = &self.request;
        let named = paths
            .iter()
            .filter_map(|path| cwd.join(path).canonicalize().ok());
        let mut roots: BTreeSet<_> = named.chain(paths.is_empty().then(|| cwd.clone())).collect();
        let plugins = project
            .skills
            .iter()
            .filter_map(|skill| Some(skill.dir.parent()?.parent()?.to_owned()));
        let plugins: Vec<_> = plugins
            .filter(|plugin| roots.iter().any(|root| plugin.starts_with(root)))
            .collect();
        roots.extend(plugins);
        // A skill's own `agents` folder holds its prompts.
        roots.retain(|root| !root.join("SKILL.md").exists());
        for subagent in roots
            .iter()
            .flat_map(|root| skilltrial_formats::subagents_in(root))
        {
            if project.skills.iter().all(|known| known.dir != subagent.dir) {
                project.skills.push(Arc::new(subagent));
            }
        }
        project
    }

    /// From the working directory, if it lies under it.
    pub fn relative(&self, path: &Path) -> String {
        let path = path
            .strip_prefix(&self.request.cwd)
            .unwrap_or(path)
            .to_string_lossy();
        if path.is_empty() {
            ".".to_owned()
        } else {
            path.into_owned()
        }
    }

    /// Errors first, with paths from the working directory.
    pub fn tidy(&self, mut problems: Vec<Problem>) -> Vec<Problem> {
        problems
            .iter_mut()
            .for_each(|problem| problem.make_relative(&self.request.cwd));
        problems.sort_by_key(|problem| problem.severity);
        problems
    }
}

/// A page that crashed leaves nothing half changed, so its lock is still good.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
