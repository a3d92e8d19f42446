//! The stored runs as the pages reach them: by the id in a URL, or as rows of the list of runs.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use skilltrial_history::{CachedRun, LoadedRun, RunCache};
use skilltrial_report::html::parts;
use skilltrial_report::words;
use skilltrial_store::Store;
use skilltrial_summary::{Status, Summary};

use crate::web::PageError;

/// This many of the newest runs are read when the server starts.
const RUNS_WARMED: usize = 30;
/// Of those, this many are sure to stay in memory with their results.
const RUNS_WARMED_WHOLE: usize = 2;

pub struct Runs {
    pub cache: RunCache,
    cwd: PathBuf,
    /// The headline of each run by its id. It holds for as long as the cache has that very run.
    headlines: Mutex<HashMap<String, (Weak<CachedRun>, RunHeadline)>>,
}

/// What the list of runs says about one run.
#[derive(Clone)]
pub struct RunHeadline {
    pub status: Status,
    pub verdict: String,
    pub heading: String,
    pub totals: String,
}

impl Runs {
    pub fn new(cwd: &Path) -> Self {
        Self {
            cache: RunCache::new(cwd),
            cwd: cwd.to_owned(),
            headlines: Mutex::default(),
        }
    }

    /// The run that a URL names by its id, or as `latest`.
    pub fn open(&self, id: &str) -> Result<Arc<LoadedRun>, PageError> {
        let Some(folder) = self.folder_of(id) else {
            return Err(PageError::not_found("run"));
        };
        let run = self.cache.get(&folder)?;
        Ok(self.cache.load(&run)?)
    }

    /// An id may be a link. It is followed only to a folder in the project or in its store.
    fn folder_of(&self, id: &str) -> Option<PathBuf> {
        if id.starts_with('.') {
            return None;
        }
        let store = Store::in_folder(&self.cwd);
        let runs = store.root().join("runs").canonicalize().ok()?;
        let folder = runs.join(id).canonicalize().ok()?;
        let is_inside = folder.starts_with(&self.cwd) || folder.starts_with(&runs);
        is_inside.then_some(folder)
    }

    /// The run's headline, or `None` if the run cannot be read.
    pub fn headline(&self, run: &Arc<CachedRun>) -> Option<RunHeadline> {
        let this_run = Arc::downgrade(run);
        if let Some((source, headline)) = self.headlines.lock().get(&run.plan.id)
            && source.ptr_eq(&this_run)
        {
            return Some(headline.clone());
        }
        let headline = RunHeadline::new(&self.cache.load(run).ok()?.summary);
        let mut headlines = self.headlines.lock();
        headlines.insert(run.plan.id.clone(), (this_run, headline.clone()));
        Some(headline)
    }

    /// Reads the newest runs.
    pub fn warm_up(&self) {
        let newest: Vec<_> = self.cache.newest_first().take(RUNS_WARMED).collect();
        for run in &newest {
            self.headline(run);
        }
        // The older runs have just pushed the newest ones out of memory.
        for run in newest.iter().take(RUNS_WARMED_WHOLE) {
            _ = self.cache.load(run);
        }
    }
}

impl RunHeadline {
    fn new(summary: &Summary) -> Self {
        Self {
            status: summary.status(),
            verdict: parts::verdict_word(summary),
            heading: words::run::heading(summary).unwrap_or_default(),
            totals: words::run::totals(summary).join(" · "),
        }
    }
}
