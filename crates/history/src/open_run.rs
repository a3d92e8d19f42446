//! A run of which only some suites' trials are wanted, as when it tested hundreds of skills.

use std::sync::Arc;

use skilltrial_core::{Manifest, PlannedSuite};
use skilltrial_store::RunDir;

use crate::{CachedRun, StoredRun};

/// Reads a run a few suites at a time. Its plan is read at most once, and only if the cache lacks them.
pub struct OpenRun<'a> {
    run: &'a CachedRun,
    plan: Option<WholePlan>,
}

struct WholePlan {
    dir: RunDir,
    /// The manifest without its suites, rehearsals and problems.
    shell: Manifest,
    suites: Vec<PlannedSuite>,
    is_in_progress: bool,
}

impl<'a> OpenRun<'a> {
    pub fn new(run: &'a CachedRun) -> Self {
        Self { run, plan: None }
    }

    /// The run as if it had only the suites at these positions, or `None` if it cannot be read. A
    /// damaged trial is among its problems.
    pub fn load_suites(&mut self, positions: &[usize]) -> Option<Arc<StoredRun>> {
        if let Some(cached) = self.run.excerpts.lock().get(positions) {
            return Some(Arc::clone(cached));
        }
        if self.plan.is_none() {
            self.plan = WholePlan::read(self.run);
        }
        let plan = self.plan.as_ref()?;
        let mut manifest = plan.shell.clone();
        let suites = positions.iter().filter_map(|&it| plan.suites.get(it));
        manifest.plan.suites = suites.cloned().collect();
        let (results, problems) = plan.dir.results(&manifest);
        manifest.problems = problems;
        let excerpt = Arc::new(StoredRun {
            folder: self.run.plan.folder.clone(),
            manifest,
            results,
        });
        // A run that is under way gains trials while its `run.json` stays as it is.
        if !plan.is_in_progress {
            let mut excerpts = self.run.excerpts.lock();
            excerpts.insert(positions.to_vec(), Arc::clone(&excerpt));
        }
        Some(excerpt)
    }
}

impl WholePlan {
    fn read(run: &CachedRun) -> Option<Self> {
        let (dir, stored) = RunDir::open(&run.plan.folder).ok()?;
        let mut shell = stored.manifest;
        shell.plan.rehearsals.clear();
        shell.problems.clear();
        shell.outcome.preferences.clear();
        Some(Self {
            is_in_progress: dir.is_in_progress(),
            dir,
            suites: std::mem::take(&mut shell.plan.suites),
            shell,
        })
    }
}
