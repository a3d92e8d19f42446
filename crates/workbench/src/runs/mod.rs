//! Stored runs, kept in memory for as long as their files stay as they are.

mod digest;
mod standing;

use std::collections::{HashMap, VecDeque};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, Weak};
use std::time::{Duration, Instant};

use skilltrial_agents::Host;
use skilltrial_core::{Problem, TrialResult};
use skilltrial_engine::Finished;
use skilltrial_report::html;
use skilltrial_store::{RunDir, Store};
use skilltrial_summary::Summary;

use crate::app::lock;
use crate::exhibits;
use crate::web::PageError;
pub use digest::{Digest, Head};
pub use standing::{LatestResult, Owner};

/// Of the others, only the digests stay.
const RUNS_KEPT_WHOLE: usize = 6;
const RUNS_WARMED: usize = 30;

pub struct Runs {
    cwd: PathBuf,
    entries: Mutex<HashMap<PathBuf, Arc<Entry>>>,
    kept: Mutex<VecDeque<Arc<Loaded>>>,
}

/// One run, of which only the plan has been read so far.
pub struct Entry {
    /// What addresses call it.
    pub id: String,
    pub head: Head,
    folder: PathBuf,
    stamp: Stamp,
    loaded: Mutex<Weak<Loaded>>,
    digest: OnceLock<Digest>,
    /// Set for a run that may still gain trials, which leaves its `run.json` as it is.
    expires: OnceLock<Instant>,
}

pub struct Loaded {
    pub dir: RunDir,
    pub run: Finished,
    pub summary: Summary,
}

/// Changes whenever `run.json` is written or touched.
type Stamp = (u64, i64, i64);

fn stamp(folder: &Path) -> Option<Stamp> {
    folder
        .join("run.json")
        .metadata()
        .ok()
        .map(|file| (file.ino(), file.mtime(), file.mtime_nsec()))
}

impl Runs {
    pub fn new(cwd: &Path) -> Self {
        Self {
            cwd: cwd.to_owned(),
            entries: Mutex::default(),
            kept: Mutex::default(),
        }
    }

    /// Each is read only when it is reached. A damaged one is left out.
    pub fn newest_first(&self) -> impl Iterator<Item = Arc<Entry>> {
        let folders = Store::in_folder(&self.cwd).newest_first();
        folders
            .into_iter()
            .filter_map(|folder| self.entry(&folder).ok())
    }

    pub fn find(&self, id: &str) -> Result<(Arc<Entry>, Arc<Loaded>), PageError> {
        let runs = Store::in_folder(&self.cwd).root().join("runs");
        let is_inside = |folder: &PathBuf| {
            folder.starts_with(&self.cwd)
                || runs
                    .canonicalize()
                    .is_ok_and(|runs| folder.starts_with(runs))
        };
        let folder = runs
            .join(id)
            .canonicalize()
            .ok()
            .filter(|folder| !id.starts_with('.') && is_inside(folder));
        let entry = self.entry(&folder.ok_or_else(|| PageError::not_found("run"))?)?;
        let loaded = self.load(&entry)?;
        Ok((entry, loaded))
    }

    /// So that the first visit does not wait for the newest runs to be read.
    pub fn warm_up(&self) {
        let newest: Vec<_> = self.newest_first().take(RUNS_WARMED).collect();
        for entry in newest.iter().chain(newest.iter().take(2)) {
            _ = self.load(entry);
        }
    }

    pub fn load(&self, entry: &Entry) -> Result<Arc<Loaded>, Problem> {
        let mut slot = lock(&entry.loaded);
        let loaded = match slot.upgrade() {
            Some(loaded) => loaded,
            None => entry.settle(Instant::now(), skilltrial_engine::load(&entry.folder)?)?,
        };
        *slot = Arc::downgrade(&loaded);
        self.keep(&loaded);
        Ok(loaded)
    }

    pub fn digest<'e>(&self, entry: &'e Entry) -> Option<&'e Digest> {
        entry
            .digest
            .get()
            .or_else(|| self.load(entry).ok().and_then(|_| entry.digest.get()))
    }

    /// Takes in one result that this server has just changed, without reading all the others again.
    pub fn amend(&self, loaded: &Loaded, result: TrialResult) -> Result<(), Problem> {
        let Finished {
            folder, results, ..
        } = &loaded.run;
        let others = results
            .iter()
            .filter(|other| other.key != result.key)
            .cloned();
        let results = others.chain([result.clone()]).collect();
        lock(&self.entries).remove(folder);
        let entry = self.entry(folder)?;
        let loaded = entry.settle(Instant::now(), with_results(&loaded.run, results))?;
        *lock(&entry.loaded) = Arc::downgrade(&loaded);
        self.keep(&loaded);
        Ok(())
    }

    fn keep(&self, loaded: &Arc<Loaded>) {
        let mut kept = lock(&self.kept);
        kept.retain(|other| other.run.folder != loaded.run.folder);
        kept.push_front(Arc::clone(loaded));
        kept.truncate(RUNS_KEPT_WHOLE);
    }

    fn entry(&self, folder: &Path) -> Result<Arc<Entry>, Problem> {
        let folder = folder.canonicalize().unwrap_or_else(|_| folder.to_owned());
        let stamp = stamp(&folder).unwrap_or_default();
        let is_good = |entry: &&Arc<Entry>| {
            entry.stamp == stamp && entry.expires.get().is_none_or(|at| Instant::now() < *at)
        };
        if let Some(entry) = lock(&self.entries).get(&folder).filter(is_good) {
            return Ok(Arc::clone(entry));
        }
        let manifest = RunDir::open(&folder)?.1.manifest;
        let entry = Arc::new(Entry {
            id: manifest.plan.id.clone(),
            head: Head::new(manifest),
            folder: folder.clone(),
            stamp,
            loaded: Mutex::default(),
            digest: OnceLock::new(),
            expires: OnceLock::new(),
        });
        lock(&self.entries).insert(folder, Arc::clone(&entry));
        Ok(entry)
    }

    /// The run with all that its views show beside its results.
    pub fn view<'a>(&self, entry: &Entry, loaded: &'a Loaded) -> html::Run<'a> {
        let mut view = loaded.view();
        view.history = self.history_of_run(entry);
        view.choices = loaded.dir.choices().unwrap_or_default();
        view.explanation =
            fs_err::read_to_string(entry.folder.join(skilltrial_author::EXPLANATION_FILE)).ok();
        view
    }

    pub fn report(&self, entry: &Entry, loaded: &Loaded, host: &Host) -> String {
        let mut view = self.view(entry, loaded);
        view.history.iter_mut().for_each(|past| past.href = None);
        html::report(&view, &mut |key| {
            exhibits::work(&loaded.dir, key, host, &|_| None)
        })
    }
}

impl Entry {
    pub fn href(&self) -> String {
        format!("/runs/{}", self.id)
    }

    fn settle(&self, started: Instant, run: Finished) -> Result<Arc<Loaded>, Problem> {
        let loaded = Loaded {
            dir: RunDir::open(&self.folder)?.0,
            summary: run.summary(),
            run,
        };
        self.digest.get_or_init(|| Digest::new(&loaded.view()));
        let is_growing = loaded.summary.stopped.is_none() && loaded.summary.has_trials_to_run();
        if is_growing || loaded.run.manifest.outcome.duration_ms.is_none() {
            // Reading it again and again must not starve the run itself.
            _ = self
                .expires
                .set(Instant::now() + (started.elapsed() * 10).max(Duration::from_millis(300)));
        }
        Ok(Arc::new(loaded))
    }
}

impl Loaded {
    pub fn view(&self) -> html::Run<'_> {
        html::Run::new(&self.run.manifest, &self.run.results, &self.summary)
    }
}

fn with_results(run: &Finished, results: Vec<TrialResult>) -> Finished {
    Finished {
        folder: run.folder.clone(),
        manifest: run.manifest.clone(),
        results,
    }
}

/// A run as one HTML file, with the history of its tests from the store in `cwd`.
pub fn report(run: &Finished, cwd: &Path, host: &Host) -> Result<String, Problem> {
    let runs = Runs::new(cwd);
    let entry = runs.entry(&run.folder)?;
    let loaded = entry.settle(Instant::now(), with_results(run, run.results.clone()))?;
    Ok(runs.report(&entry, &loaded, host))
}
