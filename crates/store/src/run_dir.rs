//! One run's folder: `run.json` and a folder for each trial.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use skilltrial_core::{Manifest, Problem, TrialKey, TrialResult};

use crate::layout::TrialFolders;
use crate::{Redactor, StoreError, TrialDir, versioned};

pub(crate) const MANIFEST: &str = "run.json";

/// What it takes to read a run's test files again.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Origin {
    pub paths: Vec<String>,
    pub skill: Option<PathBuf>,
    pub experiment: Option<PathBuf>,
    pub overrides: Vec<String>,
    /// The seed of its random draws.
    pub seed: u64,
}

/// The content of `run.json`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RunFile {
    pub origin: Origin,
    pub manifest: Manifest,
}

pub struct RunDir {
    path: PathBuf,
    folders: TrialFolders,
    /// This is held while the run is open for writing.
    lock: Option<File>,
}

impl RunDir {
    /// Opens a run for reading.
    pub fn open(path: &Path) -> Result<(Self, RunFile), StoreError> {
        let run: RunFile = versioned::read(&path.join(MANIFEST))?;
        let dir = Self {
            path: path.to_owned(),
            folders: TrialFolders::new(&run.manifest),
            lock: None,
        };
        Ok((dir, run))
    }

    /// Opens a folder for writing, by this process alone.
    pub(crate) fn claim(path: &Path, manifest: &Manifest) -> Result<Self, StoreError> {
        fs_err::create_dir_all(path)?;
        let lock = lock(path)?;
        Ok(Self {
            path: path.to_owned(),
            folders: TrialFolders::new(manifest),
            lock: Some(lock),
        })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Whether some process is carrying out the run now.
    pub fn is_in_progress(&self) -> bool {
        let is_locked = |folder: File| {
            matches!(
                folder.try_lock_shared(),
                Err(std::fs::TryLockError::WouldBlock)
            )
        };
        File::open(&self.path).is_ok_and(is_locked)
    }

    pub fn save(&self, run: &RunFile, redactor: &Redactor) -> io::Result<()> {
        if self.lock.is_none() {
            return Err(io::Error::other("the run was opened for reading"));
        }
        versioned::write_masked(&self.path.join(MANIFEST), run, redactor)
    }

    /// Returns `None` for a trial that the run did not plan.
    pub fn trial(&self, key: &TrialKey) -> Option<TrialDir> {
        Some(TrialDir(self.path.join(self.folders.of(key)?)))
    }

    /// The results of the trials that ended. A damaged one is a warning, and counts as not run.
    pub fn results(&self, manifest: &Manifest) -> (Vec<TrialResult>, Vec<Problem>) {
        let mut results = Vec::new();
        let mut problems = Vec::new();
        for trial in manifest
            .plan
            .trial_keys()
            .filter_map(|key| self.trial(&key))
        {
            match trial.result() {
                Ok(result) => results.extend(result),
                Err(error) => problems.push(error.into_warning()),
            }
        }
        (results, problems)
    }
}

/// The folder itself is locked, so a dead process leaves no lock file behind.
pub(crate) fn lock(path: &Path) -> Result<File, StoreError> {
    let folder = File::open(path)?;
    match folder.try_lock() {
        Err(std::fs::TryLockError::WouldBlock) => Err(StoreError::Busy(path.to_owned())),
        // Some network file systems cannot lock at all, which is no reason not to run.
        _ => Ok(folder),
    }
}
