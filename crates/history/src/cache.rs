//! The stored runs of a project, kept in memory for as long as their files stay as they are.

use std::collections::{HashMap, VecDeque};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock, Weak};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use skilltrial_core::{Problem, RunPlan, TrialResult};
use skilltrial_files::real_path;
use skilltrial_store::{RunDir, Store};
use skilltrial_summary::Summary;

use crate::digest::{StartedSuite, SuiteDigest, digest_suites};
use crate::outline::PlanOutline;
use crate::{StoredRun, run_folders_latest_first};

/// This many runs stay in memory with all their results. Of the others, only the digests stay.
const RUNS_KEPT_LOADED: usize = 6;

/// A run that is under way is cached for this many times as long as it took to read, so that
/// reading it again and again cannot starve the run itself.
const LIFETIME_PER_READING_TIME: u32 = 10;
const SHORTEST_LIFETIME: Duration = Duration::from_millis(300);

/// Reads runs in two steps: the plan when a run is listed, and the trials only when it is loaded.
pub struct RunCache {
    cwd: PathBuf,
    by_folder: Mutex<HashMap<PathBuf, Arc<CachedRun>>>,
    /// The most recently used run comes first.
    recently_loaded: Mutex<VecDeque<Arc<LoadedRun>>>,
}

/// A run of which the plan has been read, and perhaps the trials too.
pub struct CachedRun {
    pub plan: PlanOutline,
    stamp: Option<FileStamp>,
    loaded: Mutex<Weak<LoadedRun>>,
    digests: OnceLock<Vec<Option<SuiteDigest>>>,
    /// The parts of it that an [`OpenRun`](crate::OpenRun) has read, by the positions of their suites.
    pub(crate) excerpts: Mutex<HashMap<Vec<usize>, Arc<StoredRun>>>,
    /// This is set for a run that may still gain trials, since a new trial leaves `run.json` as it
    /// is.
    expires: OnceLock<Instant>,
}

/// A run with all its results and their summary.
pub struct LoadedRun {
    pub dir: RunDir,
    pub stored: StoredRun,
    pub summary: Summary,
}

impl LoadedRun {
    pub fn id(&self) -> &str {
        &self.stored.manifest.plan.id
    }
}

impl RunCache {
    /// The results of `ablate` for the skills as this run had them.
    pub fn coverage_of(&self, run: &LoadedRun) -> Vec<skilltrial_ablation::Coverage> {
        crate::coverage::of_run(&self.cwd, &run.stored.manifest.plan)
    }

    pub(crate) fn cwd(&self) -> &Path {
        &self.cwd
    }

    /// An empty cache of the runs of the project in `cwd`.
    pub fn new(cwd: &Path) -> Self {
        Self {
            cwd: cwd.to_owned(),
            by_folder: Mutex::default(),
            recently_loaded: Mutex::default(),
        }
    }

    /// The runs inside the store. Each is read only when it is reached, and a damaged one is left
    /// out.
    pub fn newest_first(&self) -> impl Iterator<Item = Arc<CachedRun>> {
        self.list(Store::in_folder(&self.cwd).newest_first())
    }

    /// Like [`newest_first`](Self::newest_first), but starting with the run that `latest` names,
    /// wherever that lies.
    pub fn latest_first(&self) -> impl Iterator<Item = Arc<CachedRun>> {
        self.list(run_folders_latest_first(&self.cwd))
    }

    fn list(
        &self,
        folders: impl IntoIterator<Item = PathBuf>,
    ) -> impl Iterator<Item = Arc<CachedRun>> {
        folders.into_iter().filter_map(|folder| {
            let run = self.get(&folder);
            if let Err(problem) = &run {
                tracing::debug!(?folder, code = %problem.code, "left out a damaged run");
            }
            run.ok()
        })
    }

    /// The run in `folder`. Its plan is read unless the cache holds it.
    pub fn get(&self, folder: &Path) -> Result<Arc<CachedRun>, Problem> {
        // A run can be reached through links, such as `latest`, so it is cached under its real path.
        let folder = real_path(folder);
        let stamp = FileStamp::of_run(&folder);
        if let Some(run) = self.by_folder.lock().get(&folder)
            && run.stamp == stamp
            && !run.has_expired()
        {
            return Ok(Arc::clone(run));
        }
        let (_, stored) = RunDir::open(&folder)?;
        Ok(self.add(folder, stamp, &stored.manifest.plan))
    }

    /// The run with its results. They are read unless the cache holds them.
    pub fn load(&self, run: &CachedRun) -> Result<Arc<LoadedRun>, Problem> {
        // The lock is held while reading, so that two threads do not both read a large run.
        let mut in_memory = run.loaded.lock();
        let loaded = match in_memory.upgrade() {
            Some(loaded) => loaded,
            None => {
                let reading_since = Instant::now();
                let (dir, stored) = StoredRun::load_with_dir(&run.plan.folder)?;
                run.summarize(dir, stored, reading_since)
            }
        };
        *in_memory = Arc::downgrade(&loaded);
        self.keep(&loaded);
        Ok(loaded)
    }

    /// Takes in a run that the caller has in memory, in place of reading its trials again.
    pub fn insert(&self, stored: StoredRun) -> Result<Arc<LoadedRun>, Problem> {
        let reading_since = Instant::now();
        let folder = real_path(&stored.folder);
        let stamp = FileStamp::of_run(&folder);
        let (dir, _) = RunDir::open(&folder)?;
        let run = self.add(folder, stamp, &stored.manifest.plan);
        let loaded = run.summarize(dir, stored, reading_since);
        *run.loaded.lock() = Arc::downgrade(&loaded);
        self.keep(&loaded);
        Ok(loaded)
    }

    /// Takes in one result that the caller has just changed on the disk.
    pub fn replace_result(&self, run: &LoadedRun, result: TrialResult) -> Result<(), Problem> {
        let mut stored = run.stored.clone();
        stored.results.retain(|other| other.key != result.key);
        stored.results.push(result);
        self.insert(stored)?;
        Ok(())
    }

    /// Of the suites at these positions, those of which a trial was started. The run's trials are
    /// read only if there is a position, and only once.
    pub(crate) fn started_suites<'a>(
        &self,
        run: &'a CachedRun,
        positions: &[usize],
    ) -> Vec<StartedSuite<'a>> {
        if !positions.is_empty() && run.digests.get().is_none() {
            // Loading makes the digests. A run that cannot be loaded has no suite to show.
            _ = self.load(run);
        }
        let started = |&position: &usize| {
            Some(StartedSuite {
                position,
                planned: run.plan.suites.get(position)?,
                digest: run.digests.get()?.get(position)?.as_ref()?,
            })
        };
        positions.iter().filter_map(started).collect()
    }

    fn add(&self, folder: PathBuf, stamp: Option<FileStamp>, plan: &RunPlan) -> Arc<CachedRun> {
        let run = Arc::new(CachedRun {
            plan: PlanOutline::new(&folder, plan, &self.cwd),
            stamp,
            loaded: Mutex::default(),
            digests: OnceLock::new(),
            excerpts: Mutex::default(),
            expires: OnceLock::new(),
        });
        self.by_folder.lock().insert(folder, Arc::clone(&run));
        run
    }

    fn keep(&self, loaded: &Arc<LoadedRun>) {
        let mut kept = self.recently_loaded.lock();
        kept.retain(|other| other.stored.folder != loaded.stored.folder);
        kept.push_front(Arc::clone(loaded));
        kept.truncate(RUNS_KEPT_LOADED);
    }
}

impl CachedRun {
    fn has_expired(&self) -> bool {
        let expires = self.expires.get();
        expires.is_some_and(|&moment| Instant::now() >= moment)
    }

    /// Summarises the run's results, and keeps the digests of its suites.
    fn summarize(&self, dir: RunDir, stored: StoredRun, reading_since: Instant) -> Arc<LoadedRun> {
        let summary = stored.summary();
        self.digests
            .get_or_init(|| digest_suites(&stored, &summary));
        let may_gain_trials = summary.stopped.is_none() && summary.has_trials_to_run();
        let has_ended = stored.manifest.outcome.duration_ms.is_some();
        if may_gain_trials || !has_ended {
            let lifetime = reading_since.elapsed() * LIFETIME_PER_READING_TIME;
            self.expires
                .get_or_init(|| Instant::now() + lifetime.max(SHORTEST_LIFETIME));
        }
        Arc::new(LoadedRun {
            dir,
            stored,
            summary,
        })
    }
}

/// This changes whenever a run's `run.json` is written or touched.
#[derive(Clone, Copy, PartialEq)]
struct FileStamp {
    inode: u64,
    modified_seconds: i64,
    modified_nanoseconds: i64,
}

impl FileStamp {
    fn of_run(folder: &Path) -> Option<Self> {
        let file = folder.join("run.json").metadata().ok()?;
        Some(Self {
            inode: file.ino(),
            modified_seconds: file.mtime(),
            modified_nanoseconds: file.mtime_nsec(),
        })
    }
}
