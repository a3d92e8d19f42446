//! The `.skilltrial` folder: its runs, the link to the latest, and the index of reusable trials.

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
/// A run has this long to write its `run.json` before its folder counts as abandoned.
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
    pub fn leave_latest_alone(&mut self) {
        self.moves_latest = false;
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Makes an id that sorts by time. The process id keeps two runs of one moment apart.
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
        if entries.any(|entry| !entry.file_name().as_bytes().starts_with(b".")) {
            return Err(StoreError::Occupied(folder.to_owned()));
        }
        Ok(())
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

    /// Claims `folder`, or else a new folder in the store, and makes it the latest run. A folder
    /// that holds another run is refused.
    pub fn begin_run(
        &self,
        folder: Option<&Path>,
        manifest: &Manifest,
    ) -> Result<RunDir, StoreError> {
        let path = match folder {
            Some(folder) => self.cwd.join(folder),
            None => {
                self.create()?;
                self.runs().join(&manifest.plan.id)
            }
        };
        let run = RunDir::claim(&path, manifest)?;
        // This is checked under the lock, since another run may have come and gone after the folder
        // was seen empty.
        if path.join(MANIFEST).exists()
            && RunDir::open(&path)?.1.manifest.plan.id != manifest.plan.id
        {
            return Err(StoreError::Occupied(folder.unwrap_or(&path).to_owned()));
        }
        tracing::debug!(id = manifest.plan.id, folder = %path.display(), "beginning a run");
        match self.link_run(&manifest.plan.id, &path) {
            // A run with a folder of its own can do without the store of a read-only project.
            Err(error) if folder.is_some() && is_read_only(&error) => {}
            linked => linked?,
        }
        Ok(run)
    }

    /// Lets the run in `folder` be found by its id, and as the latest.
    fn link_run(&self, id: &str, folder: &Path) -> io::Result<()> {
        self.create()?;
        let target = self.link_target(folder);
        let by_id = self.runs().join(id);
        if !by_id.symlink_metadata().is_ok_and(|found| found.is_dir()) {
            link(&target, &by_id)?;
        }
        if self.moves_latest {
            link(&target, &self.runs().join(LATEST))?;
        }
        Ok(())
    }

    /// What a link in `runs/` to this folder holds. It is relative where it can be, so that the
    /// link still works when the project is moved.
    fn link_target(&self, folder: &Path) -> PathBuf {
        let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let folder = real(folder);
        if let Ok(in_runs) = folder.strip_prefix(real(&self.runs())) {
            return in_runs.to_owned();
        }
        match folder.strip_prefix(real(&self.runs().join("../.."))) {
            Ok(in_project) => Path::new("../..").join(in_project),
            Err(_) => folder,
        }
    }

    /// The folder of the run with this id, path or name (`latest`, `runs/latest`).
    pub fn find(&self, name: &str) -> Result<PathBuf, StoreError> {
        for base in [&self.runs(), &self.root, &self.cwd] {
            let folder = base.join(name);
            if folder.join(MANIFEST).is_file() && !self.is_stale_link(&folder) {
                return Ok(folder.canonicalize()?);
            }
        }
        // The latest run may have been deleted, or killed before it wrote anything.
        if name.trim_start_matches("runs/") == LATEST
            && let Some(newest) = self.newest_first().first()
        {
            return Ok(newest.canonicalize()?);
        }
        Err(StoreError::NoSuchRun(name.to_owned()))
    }

    /// The folder's full path, if it holds a run.
    pub fn run_in(&self, folder: &Path) -> Option<PathBuf> {
        Some(self.cwd.join(folder)).filter(|folder| folder.join(MANIFEST).is_file())
    }

    /// The folders of the runs inside the store, without those that `--run-dir` put elsewhere.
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
            if !is_run_id(name)
                && let Ok((_, run)) = RunDir::open(folder)
            {
                return Reverse(run.manifest.plan.id.into());
            }
            Reverse(name.to_owned())
        });
        runs
    }

    /// Deletes a run, unless it is under way.
    pub fn delete_run(&self, folder: &Path) -> Result<(), StoreError> {
        let _lock = run_dir::lock(folder)?;
        fs_err::remove_file(folder.join(MANIFEST))?;
        Ok(fs_err::remove_dir_all(folder)?)
    }

    /// Removes the links whose runs or trials are gone, and the remains of runs that never wrote
    /// their `run.json`.
    pub fn prune(&self) {
        for folder in [self.reuse_index(), self.runs()] {
            for entry in folder.read_dir().into_iter().flatten().flatten() {
                let path = entry.path();
                if path.is_symlink() {
                    if !path.exists() || self.is_stale_link(&path) {
                        _ = fs_err::remove_file(path);
                    }
                } else if is_abandoned(&path)
                    && let Ok(_lock) = run_dir::lock(&path)
                {
                    _ = fs_err::remove_dir_all(path);
                }
            }
        }
    }

    /// Whether this is the link of an id whose `--run-dir` now holds another run.
    fn is_stale_link(&self, path: &Path) -> bool {
        let is_id_link =
            path.parent() == Some(&self.runs()) && path.is_symlink() && !path.ends_with(LATEST);
        is_id_link && RunDir::open(path).is_ok_and(|(_, run)| !path.ends_with(run.manifest.plan.id))
    }

    /// Notes where the trial with this fingerprint lies. Losing the index loses only reuse.
    pub fn index_for_reuse(&self, fingerprint: &str, trial: &TrialDir) -> io::Result<()> {
        fs_err::create_dir_all(self.reuse_index())?;
        let target = match trial.path().strip_prefix(&self.root) {
            Ok(in_store) => Path::new("..").join(in_store),
            Err(_) => trial.path().to_owned(),
        };
        link(&target, &self.reuse_index().join(fingerprint))
    }

    /// The trial that was last indexed under this fingerprint, if its folder is still there.
    pub fn find_reusable(&self, fingerprint: &str) -> Option<TrialDir> {
        let link = self.reuse_index().join(fingerprint);
        link.canonicalize().ok().map(TrialDir)
    }

    fn runs(&self) -> PathBuf {
        self.root.join("runs")
    }

    fn reuse_index(&self) -> PathBuf {
        self.root.join("reuse")
    }
}

fn is_read_only(error: &io::Error) -> bool {
    matches!(
        error.kind(),
        io::ErrorKind::ReadOnlyFilesystem | io::ErrorKind::PermissionDenied
    )
}

/// Whether this is the folder of a run that was killed before it wrote its `run.json`.
fn is_abandoned(folder: &Path) -> bool {
    if !folder.file_name().is_some_and(is_run_id) || folder.join(MANIFEST).exists() {
        return false;
    }
    let modified = folder.metadata().and_then(|metadata| metadata.modified());
    modified.is_ok_and(|time| time.elapsed().is_ok_and(|age| age > START_GRACE))
}

/// Whether a name has the shape that [`Store::new_run_id`] gives.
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
