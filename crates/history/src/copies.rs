//! The copies that later runs made of a trial, when they reused or regraded it.

use std::path::PathBuf;

use skilltrial_core::TrialKey;
use skilltrial_store::{RunDir, Store, StoredTrial};

use crate::{LoadedRun, RunCache};

/// Each later run has to be opened, so only this many are.
const MOST_LATER_RUNS: usize = 50;

/// A trial in a later run that is a copy of one in an earlier run.
pub struct TrialCopy {
    pub run: RunDir,
    pub trial: StoredTrial,
}

impl RunCache {
    /// What a person says of a trial holds for these too.
    pub fn later_copies(
        &self,
        run: &LoadedRun,
        original: &StoredTrial,
        key: &TrialKey,
    ) -> Vec<TrialCopy> {
        let folders = Store::in_folder(self.cwd()).newest_first().into_iter();
        let later = folders.take_while(|it| {
            it.file_name()
                .is_some_and(|name| *name.to_string_lossy() > *run.id())
        });
        let copy_in = |folder: PathBuf| {
            let (run, _) = RunDir::open(&folder).ok()?;
            let trial = run.trial(key)?.load().ok()??;
            let (copy, first) = (&trial.result, &original.result);
            let is_same = (&copy.fingerprint, &copy.started_at, copy.duration_ms)
                == (&first.fingerprint, &first.started_at, first.duration_ms);
            (copy.reused && is_same).then_some(TrialCopy { run, trial })
        };
        later.take(MOST_LATER_RUNS).filter_map(copy_in).collect()
    }
}
