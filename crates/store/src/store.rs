//! The `.skilltrial` folder: its runs, which of them is the latest, and the index of reusable trials.

use std::cmp::Reverse;
use std::ffi::OsStr;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use skilltrial_core::Manifest;

use crate::run_dir::{self, MANIFEST};
use crate::{RunDir, StoreError, TrialDir, versioned};

const LATEST: &str = "latest";
const START_GRACE: Duration = Duration::from_secs(60);

pub struct Store {
    cwd: PathBuf,
    root: PathBuf,
    moves_latest: bool,
}

impl Store {
    /// Nothing is written until a run starts.
    pub fn in_folder(cwd: &Path) -> Self {
        Self {
            cwd: cwd.to_owned(),
            root: cwd.join(".skilltrial"),
            moves_latest: true,
        }
    }

    /// Runs that begin from now on do not become the latest.
    pub fn keep_latest(&mut self) {
        self.moves_latest = false;
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Sorts by time. The process id keeps two runs of one moment apart.
    pub fn new_run_id() -> String {
        let now = humantime::format_rfc3339_millis(SystemTime::now()).to_string();
        let time = now
            .trim_end_matches('Z')
            .replace('T', "_")
            .replace([':', '.'], "-");
        format!("{time}-{:02x}", std::process::id() % 256)
    }

    /// Refuses a folder that already holds something.
    pub fn check_free(&self, folder: &Path) -> Result<(), StoreError> {
        // A run killed before its first file leaves at most a hidden, partly written one.
        let mut entries = self
            .cwd
            .join(folder)
            .read_dir()
            .into_iter()
            .flatten()
            .flatten();
        match entries.any(|entry| !entry.file_name().as_bytes().starts_with(b".")) {
            true => Err(StoreError::Occupied(folder.to_owned())),
            false => Ok(()),
        }
    }

    pub(crate) fn create(&self) -> io::Result<()> {
        fs_err::create_dir_all(self.runs())?;
        let ignore = self.root.join(".gitignore");
        if !ignore.exists() {
            versioned::write_atomically(&ignore, b"*\n")?;
        }
        Ok(())
    }

    /// A folder of the store for things other than runs, made if need be.
    pub fn area(&self, name: &str) -> io::Result<PathBuf> {
        self.create()?;
        fs_err::create_dir_all(self.root.join(name))?;
        Ok(self.root.join(name))
    }

    /// Claims `folder`, or else a new folder in the store, and makes it the latest run. A folder that holds
    /// another run is refused.
    pub fn begin_run(
        &self,
        folder: Option<&Path>,
        manifest: &Manifest,
    ) -> Result<RunDir, StoreError> {
        self.create()?;
        let path = folder.map_or_else(
            || self.runs().join(&manifest.plan.id),
            |folder| self.cwd.join(folder),
        );
        let run = RunDir::claim(&path, manifest)?;
        // Checked under the lock, since another run may have come and gone since the folder was seen empty.
        if path.join(MANIFEST).exists()
            && RunDir::open(&path)?.1.manifest.plan.id != manifest.plan.id
        {
            return Err(StoreError::Occupied(folder.unwrap_or(&path).to_owned()));
        }
        let (target, by_id) = (
            self.seen_from_runs(&path),
            self.runs().join(&manifest.plan.id),
        );
        if !by_id.symlink_metadata().is_ok_and(|found| found.is_dir()) {
            link(&target, &by_id)?;
        }
        if self.moves_latest {
            link(&target, &self.runs().join(LATEST))?;
        }
        Ok(run)
    }

    /// Relative where it can be, so that the links still hold when the project is moved.
    fn seen_from_runs(&self, folder: &Path) -> PathBuf {
        let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let (folder, runs, project) = (
            real(folder),
            real(&self.runs()),
            real(&self.runs().join("../..")),
        );
        let in_project = || {
            folder
                .strip_prefix(project)
                .map(|inner| Path::new("../..").join(inner))
        };
        folder
            .strip_prefix(runs)
            .map(Path::to_owned)
            .or_else(|_| in_project())
            .unwrap_or(folder.clone())
    }

    /// The folder of the run with this id, path or name (`latest`, `runs/latest`).
    pub fn find(&self, name: &str) -> Result<PathBuf, StoreError> {
        let places = [
            self.runs().join(name),
            self.root.join(name),
            self.cwd.join(name),
        ];
        let found = places
            .into_iter()
            .find(|place| place.join(MANIFEST).is_file() && !self.is_stale(place));
        // The latest run may have been deleted, or killed before it wrote anything.
        let newest = || {
            self.newest_first()
                .into_iter()
                .next()
                .filter(|_| name.trim_start_matches("runs/") == LATEST)
        };
        Ok(found
            .or_else(newest)
            .ok_or_else(|| StoreError::NoSuchRun(name.to_owned()))?
            .canonicalize()?)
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
        let mut runs: Vec<_> = folders
            .filter(|folder| folder.join(MANIFEST).is_file())
            .collect();
        // A folder that `--run-dir` named does not sort by time.
        runs.sort_by_cached_key(|folder| {
            let name = folder.file_name().unwrap_or_default();
            let stored = (!is_run_id(name))
                .then(|| RunDir::open(folder).ok())
                .flatten();
            Reverse(stored.map_or_else(|| name.to_owned(), |(_, run)| run.manifest.plan.id.into()))
        });
        runs
    }

    /// Refuses a run that is under way.
    pub fn delete_run(&self, folder: &Path) -> Result<(), StoreError> {
        let _lock = run_dir::lock(folder)?;
        fs_err::remove_file(folder.join(MANIFEST))?;
        Ok(fs_err::remove_dir_all(folder)?)
    }

    /// Drops the links whose runs or trials are gone, and what is left of runs that have no `run.json`.
    pub fn prune(&self) {
        for entry in [self.index(), self.runs()]
            .iter()
            .flat_map(|it| it.read_dir())
            .flatten()
            .flatten()
        {
            let (path, Ok(found)) = (entry.path(), entry.metadata()) else {
                continue;
            };
            // A run that is just starting has no `run.json` either.
            let is_old = || {
                found
                    .modified()
                    .is_ok_and(|at| at.elapsed().is_ok_and(|age| age > START_GRACE))
            };
            if found.is_symlink() && (!path.exists() || self.is_stale(&path)) {
                _ = fs_err::remove_file(path);
            } else if found.is_dir()
                && is_run_id(&entry.file_name())
                && !path.join(MANIFEST).exists()
                && is_old()
            {
                _ = run_dir::lock(&path).map(|_lock| fs_err::remove_dir_all(path));
            }
        }
    }

    /// Whether this is the link of an id whose `--run-dir` now holds another run.
    fn is_stale(&self, place: &Path) -> bool {
        let is_id_link =
            place.parent() == Some(&self.runs()) && place.is_symlink() && !place.ends_with(LATEST);
        is_id_link
            && RunDir::open(place).is_ok_and(|(_, run)| !place.ends_with(run.manifest.plan.id))
    }

    /// Notes where the trial with this fingerprint lies. Losing the index loses only reuse.
    pub fn remember(&self, fingerprint: &str, trial: &TrialDir) -> io::Result<()> {
        fs_err::create_dir_all(self.index())?;
        let in_store = trial
            .path()
            .strip_prefix(&self.root)
            .map(|inner| Path::new("..").join(inner));
        link(
            in_store.as_deref().unwrap_or(trial.path()),
            &self.index().join(fingerprint),
        )
    }

    pub fn recall(&self, fingerprint: &str) -> Option<TrialDir> {
        self.index()
            .join(fingerprint)
            .canonicalize()
            .ok()
            .map(TrialDir)
    }

    fn runs(&self) -> PathBuf {
        self.root.join("runs")
    }

    fn index(&self) -> PathBuf {
        self.root.join("reuse")
    }
}

fn is_run_id(name: &OsStr) -> bool {
    let shape = name.as_bytes().iter().map(|byte| {
        if byte.is_ascii_hexdigit() {
            b'0'
        } else {
            *byte
        }
    });
    shape.eq(*b"0000-00-00_00-00-00-000-00")
}

/// Replaces a link in one step.
fn link(target: &Path, link: &Path) -> io::Result<()> {
    let folder = link.parent().unwrap_or(Path::new("."));
    let partial = tempfile::Builder::new()
        .make_in(folder, |path| std::os::unix::fs::symlink(target, path))?;
    partial.persist(link).map_err(|error| error.error)
}
