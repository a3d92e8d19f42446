//! A run with the results of its trials.

use std::path::{Path, PathBuf};

use skilltrial_core::{Manifest, Problem, TrialResult};
use skilltrial_store::RunDir;
use skilltrial_summary::{Summary, summarize};

/// A run as the store holds it. It may have finished, have been stopped, or still be under way.
#[derive(Clone, Debug)]
pub struct StoredRun {
    pub folder: PathBuf,
    pub manifest: Manifest,
    /// The results of the trials that have ended.
    pub results: Vec<TrialResult>,
}

impl StoredRun {
    /// Reads the run in `folder`. A damaged trial becomes a warning among the manifest's problems.
    pub fn load(folder: &Path) -> Result<Self, Problem> {
        let (dir, run) = RunDir::open(folder)?;
        let mut manifest = run.manifest;
        let (results, problems) = dir.results(&manifest);
        manifest.problems.extend(problems);
        Ok(Self {
            folder: folder.to_owned(),
            manifest,
            results,
        })
    }

    pub fn summary(&self) -> Summary {
        summarize(&self.manifest, &self.results)
    }
}
