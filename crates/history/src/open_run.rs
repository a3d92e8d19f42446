//! A run of which only some suites' trials are wanted, as when it tested hundreds of skills.

use std::path::{Path, PathBuf};

use skilltrial_core::{Manifest, PlannedSuite, Problem};
use skilltrial_store::RunDir;

use crate::{CachedRun, StoredRun};

/// A run's whole plan, with none of its trials read.
pub struct OpenRun {
    folder: PathBuf,
    dir: RunDir,
    /// The manifest without its suites, rehearsals and problems.
    shell: Manifest,
    suites: Vec<PlannedSuite>,
}

impl OpenRun {
    pub fn open(run: &CachedRun) -> Result<Self, Problem> {
        let folder: &Path = &run.plan.folder;
        let (dir, stored) = RunDir::open(folder)?;
        let mut shell = stored.manifest;
        shell.plan.rehearsals.clear();
        shell.problems.clear();
        shell.outcome.preferences.clear();
        Ok(Self {
            folder: folder.to_owned(),
            dir,
            suites: std::mem::take(&mut shell.plan.suites),
            shell,
        })
    }

    /// The run as if it had only the suites at these positions. A damaged trial is among its problems.
    pub fn load_suites(&self, positions: &[usize]) -> StoredRun {
        let mut manifest = self.shell.clone();
        let suites = positions.iter().filter_map(|&it| self.suites.get(it));
        manifest.plan.suites = suites.cloned().collect();
        let (results, problems) = self.dir.results(&manifest);
        manifest.problems = problems;
        StoredRun {
            folder: self.folder.clone(),
            manifest,
            results,
        }
    }
}
