//! The same tests over several runs.

use std::collections::HashMap;
use std::sync::Arc;

use skilltrial_core::SuiteKind;
use skilltrial_summary::{Status, TestTally};

use crate::digest::{StartedSuite, overall_status, total_tally};
use crate::outline::SuiteOutline;
use crate::{CachedRun, LoadedRun, PlanOutline, RunCache, TestedOn};

const RUNS_IN_TIMELINE: usize = 10;

/// One run in a timeline, as far as it concerns the tests in question.
pub struct PastRun {
    pub id: String,
    pub started_at: String,
    pub status: Status,
    pub tested_on: TestedOn,
    pub triggers: Option<TestTally>,
    pub tasks: Option<TestTally>,
    /// Whether the skill differs from the last run before this one that had the same suite.
    pub skill_changed: bool,
    /// Whether the tests differ from that run.
    pub tests_changed: bool,
}

/// A run and the last few runs before it that had any of its suites, newest first. It is empty if
/// there is no such earlier run.
pub fn timeline_of_run(cache: &RunCache, run: &LoadedRun) -> Vec<PastRun> {
    let Ok(this_run) = cache.get(&run.stored.folder) else {
        return Vec::new();
    };
    let own_suites = this_run.plan.suites.iter();
    let by_id: HashMap<_, _> = own_suites.map(|suite| (&suite.id, suite)).collect();
    let shared_suites = |plan: &PlanOutline| {
        let mut positions = Vec::new();
        for (position, suite) in plan.suites.iter().enumerate() {
            if by_id
                .get(&suite.id)
                .is_some_and(|own| own.is_same_suite(suite))
            {
                positions.push(position);
            }
        }
        positions
    };
    let earlier = cache
        .newest_first()
        .filter(|other| other.plan.id.as_str() < run.id());
    let runs = std::iter::once(Arc::clone(&this_run)).chain(earlier);
    let past_runs = timeline(cache, runs, shared_suites);
    if past_runs.len() > 1 {
        past_runs
    } else {
        Vec::new()
    }
}

/// The first few of `runs` that started one of the suites whose positions `select` gives.
pub(crate) fn timeline(
    cache: &RunCache,
    runs: impl IntoIterator<Item = Arc<CachedRun>>,
    select: impl Fn(&PlanOutline) -> Vec<usize>,
) -> Vec<PastRun> {
    // One run more is read than is shown, to tell what had changed in the oldest that is shown.
    let runs: Vec<_> = runs
        .into_iter()
        .filter(|run| !cache.started_suites(run, &select(&run.plan)).is_empty())
        .take(RUNS_IN_TIMELINE + 1)
        .collect();
    let suites_by_run: Vec<_> = runs
        .iter()
        .map(|run| cache.started_suites(run, &select(&run.plan)))
        .collect();

    let mut past_runs = Vec::new();
    for (position, (run, suites)) in runs.iter().zip(&suites_by_run).enumerate() {
        let earlier = suites_by_run.get(position + 1..).unwrap_or_default();
        past_runs.extend(past_run(&run.plan, suites, earlier));
    }
    past_runs.truncate(RUNS_IN_TIMELINE);
    past_runs
}

/// `earlier` holds the suites of each run before this one, newest first.
fn past_run(
    plan: &PlanOutline,
    suites: &[StartedSuite],
    earlier: &[Vec<StartedSuite>],
) -> Option<PastRun> {
    let mut skill_changed = false;
    let mut tests_changed = false;
    for suite in suites {
        let now = suite.planned;
        let mut earlier_suites = earlier.iter().flatten().map(|other| other.planned);
        if let Some(before) = earlier_suites.find(|other| other.id == now.id) {
            skill_changed |= skill_differs(before, now, suites);
            tests_changed |= before.tests_hash != now.tests_hash;
        }
    }
    Some(PastRun {
        id: plan.id.clone(),
        started_at: plan.started_at.clone(),
        status: overall_status(suites),
        tested_on: suites.first()?.digest.tested_on.clone(),
        triggers: total_tally(suites, Some(SuiteKind::Trigger)),
        tasks: total_tally(suites, Some(SuiteKind::Task)),
        skill_changed,
        tests_changed,
    })
}

/// Whether a file of the skill differs between two runs, other than the test files of `suites`.
fn skill_differs(before: &SuiteOutline, now: &SuiteOutline, suites: &[StartedSuite]) -> bool {
    let is_test_file = |name: &str| {
        let mut files = suites.iter().map(|suite| &suite.planned.file);
        files.any(|file| file.ends_with(name))
    };
    let mut names = now.skill_hashes.keys().chain(before.skill_hashes.keys());
    names.any(|name| {
        now.skill_hashes.get(name) != before.skill_hashes.get(name) && !is_test_file(name)
    })
}
