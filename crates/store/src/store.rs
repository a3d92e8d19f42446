//! The `.skilltrial` folder: its runs, which of them is the latest, and the index of reusable trials.

use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use skilltrial_core::Manifest;

use crate::run_dir::{self, MANIFEST};
use crate::{RunDir, StoreError, TrialDir};

const LATEST: &str = "latest";

pub struct Store {
    cwd: PathBuf,
    root: PathBuf,
}

impl Store {
    /// Nothing is written until a run starts.
    pub fn in_folder(cwd: &Path) -> Self {
        Self { cwd: cwd.to_owned(), root: cwd.join(".skilltrial") }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Sorts by time. The process id keeps two runs of one moment apart.
    pub fn new_run_id() -> String {
        let now = humantime::format_rfc3339_millis(SystemTime::now()).to_string();
        let time = now.trim_end_matches('Z').replace('T', "_").replace([':', '.'], "-");
        format!("{time}-{:02x}", std::process::id() % 256)
    }

    /// Refuses a folder that already holds something.
    pub fn check_free(&self, folder: &Path) -> Result<(), StoreError> {
        // A run killed before its first file leaves at most a hidden, partly written one.
        let mut entries = self.cwd.join(folder).read_dir().into_iter().flatten().flatten();
        match entries.any(|entry| !entry.file_name().as_bytes().starts_with(b".")) {
            true => Err(StoreError::Occupied(folder.to_owned())),
            false => Ok(()),
        }
    }

    /// Claims `folder`, or else a new folder in the store, and makes it the latest run.
    pub fn begin_run(&self, folder: Option<&Path>, manifest: &Manifest) -> Result<RunDir, StoreError> {
        fs_err::create_dir_all(self.runs())?;
        fs_err::write(self.root.join(".gitignore"), "*\n")?;
        let path = folder.map_or_else(|| self.runs().join(&manifest.id), |folder| self.cwd.join(folder));
        let run = RunDir::claim(&path, manifest)?;
        link(path.strip_prefix(self.runs()).unwrap_or(&path), &self.runs().join(LATEST))?;
        Ok(run)
    }

    /// The folder of the run with this id, path or name (`latest`, `runs/latest`).
    pub fn find(&self, name: &str) -> Result<PathBuf, StoreError> {
        let places = [self.runs().join(name), self.root.join(name), self.cwd.join(name)];
        let found = places.into_iter().find(|place| place.join(MANIFEST).is_file());
        // A run in a folder of the user's choice is known to the store only while it is the latest.
        let latest = self.runs().join(LATEST);
        let found = found.or_else(|| {
            RunDir::open(&latest).is_ok_and(|(_, run)| run.manifest.id == name).then_some(latest)
        });
        // The latest run may have been deleted, or killed before it wrote anything.
        let newest =
            || self.newest_first().into_iter().next().filter(|_| name.trim_start_matches("runs/") == LATEST);
        Ok(found.or_else(newest).ok_or_else(|| StoreError::NoSuchRun(name.to_owned()))?.canonicalize()?)
    }

    /// The folder's full path, if it holds a run.
    pub fn run_in(&self, folder: &Path) -> Option<PathBuf> {
        Some(self.cwd.join(folder)).filter(|folder| folder.join(MANIFEST).is_file())
    }

    /// The runs inside the store.
    pub fn newest_first(&self) -> Vec<PathBuf> {
        let entries = self.runs().read_dir().into_iter().flatten().flatten();
        let folders = entries
            .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()))
            .map(|entry| entry.path());
        let mut runs: Vec<_> = folders.filter(|folder| folder.join(MANIFEST).is_file()).collect();
        runs.sort_by(|a, b| b.cmp(a));
        runs
    }

    /// Refuses a run that is under way.
    pub fn delete_run(&self, folder: &Path) -> Result<(), StoreError> {
        let _lock = run_dir::lock(folder)?;
        fs_err::remove_file(folder.join(MANIFEST))?;
        Ok(fs_err::remove_dir_all(folder)?)
    }

    /// Drops the entries of the index whose trials are gone.
    pub fn prune_index(&self) {
        for entry in self.index().read_dir().into_iter().flatten().flatten().filter(|it| !it.path().exists())
        {
            _ = fs_err::remove_file(entry.path());
        }
    }

    /// Notes where the trial with this fingerprint lies. Losing the index loses only reuse.
    pub fn remember(&self, fingerprint: &str, trial: &TrialDir) -> io::Result<()> {
        fs_err::create_dir_all(self.index())?;
        let in_store = trial.path().strip_prefix(&self.root).map(|inner| Path::new("..").join(inner));
        link(in_store.as_deref().unwrap_or(trial.path()), &self.index().join(fingerprint))
    }

    pub fn recall(&self, fingerprint: &str) -> Option<TrialDir> {
        self.index().join(fingerprint).canonicalize().ok().map(TrialDir)
    }

    fn runs(&self) -> PathBuf {
        self.root.join("runs")
    }

    fn index(&self) -> PathBuf {
        self.root.join("reuse")
    }
}

/// Replaces a link in one step.
fn link(target: &Path, link: &Path) -> io::Result<()> {
    let folder = link.parent().unwrap_or(Path::new("."));
    let partial =
        tempfile::Builder::new().make_in(folder, |path| std::os::unix::fs::symlink(target, path))?;
    partial.persist(link).map_err(|error| error.error)
}
