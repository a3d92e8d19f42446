//! A run with the results of its trials.

use std::path::{Path, PathBuf};

use skilltrial_core::{Cause, Manifest, Problem, TrialResult};
use skilltrial_store::{RunDir, Store};
use skilltrial_summary::{Summary, summarize};

use crate::outline::PlanOutline;

/// The file in a run's folder that holds what a model wrote about the run.
pub const EXPLANATION_FILE: &str = "explanation.md";

/// [`StoredRun::previous`] looks at no more than this many of the newest runs.
const RUNS_SEARCHED: usize = 50;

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
        let (_, run) = Self::load_with_dir(folder)?;
        Ok(run)
    }

    pub(crate) fn load_with_dir(folder: &Path) -> Result<(RunDir, Self), Problem> {
        let (dir, stored) = RunDir::open(folder)?;
        let mut manifest = stored.manifest;
        let (results, problems) = dir.results(&manifest);
        manifest.problems.extend(problems);
        let outcome = &mut manifest.outcome;
        if let Some(stopped) = &mut outcome.stopped
            && stopped.cause == Cause::Interrupted
            && dir.is_in_progress()
        {
            stopped.detail = "the run is still going".to_owned();
            outcome.is_in_progress = true;
        }
        tracing::debug!(
            run = manifest.plan.id,
            results = results.len(),
            "loaded a stored run"
        );
        let run = Self {
            folder: folder.to_owned(),
            manifest,
            results,
        };
        Ok((dir, run))
    }

    pub fn summary(&self) -> Summary {
        summarize(&self.manifest, &self.results)
    }

    /// The Markdown that a model wrote about the run, if one was asked to.
    pub fn explanation(&self) -> Option<String> {
        fs_err::read_to_string(self.folder.join(EXPLANATION_FILE)).ok()
    }

    /// The run to compare this one with: the newest earlier run of the same suites on another
    /// version of the skill, or else on the same version. A run that was stopped does not count,
    /// nor does one in which something else played the model.
    pub fn previous(&self, cwd: &Path) -> Option<Self> {
        let plan = &self.manifest.plan;
        let outline = PlanOutline::new(&self.folder, plan, cwd);
        let folders = Store::in_folder(cwd).newest_first();
        let mut same_version = None;
        for folder in folders.iter().take(RUNS_SEARCHED) {
            let Ok((_, stored)) = RunDir::open(folder) else {
                continue;
            };
            let earlier = &stored.manifest;
            let is_comparable = earlier.plan.id < plan.id
                && earlier.plan.model_source == plan.model_source
                && earlier.outcome.stopped.is_none();
            if !is_comparable {
                continue;
            }
            match tested_same_version(&outline, &PlanOutline::new(folder, &earlier.plan, cwd)) {
                Some(false) => return Self::load(folder).ok(),
                Some(true) => same_version = same_version.or(Some(folder)),
                None => {}
            }
        }
        Self::load(same_version?).ok()
    }
}

/// Whether two runs tested the same version of the skill, or `None` if they share no suite.
fn tested_same_version(newer: &PlanOutline, older: &PlanOutline) -> Option<bool> {
    newer.suites.iter().find_map(|suite| {
        let before = older
            .suites
            .iter()
            .find(|other| other.is_same_suite(suite))?;
        Some(before.skill_hashes == suite.skill_hashes)
    })
}

/// The folder of the run that `latest` names, and then those in the store, newest first. The latest
/// run lies outside the store if it was started with `--run-dir`.
pub fn run_folders_latest_first(cwd: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let store = Store::in_folder(cwd);
    store.find("latest").into_iter().chain(store.newest_first())
}
