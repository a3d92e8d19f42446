//! What a plan is likely to take, before anything is spent.

use std::collections::HashMap;

use serde::Serialize;
use skilltrial_core::{Cost, TrialResult};

use crate::plan::Plan;

/// How many of the newest runs are searched for trials like the planned ones.
const RUNS_CONSULTED: usize = 3;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Estimate {
    pub trials: usize,
    /// Those that are stored already. The figures below are for the others.
    pub reused: usize,
    pub basis: Basis,
    pub requests: u64,
    pub tokens: Option<u64>,
    pub usd: Option<f64>,
    pub seconds: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Basis {
    /// The means of the same suites and arms, judges included.
    EarlierRuns,
    /// Where there is no earlier run, only each trial's first request, with no cache.
    FirstRequests,
}

/// Sums over one arm's trials.
#[derive(Default)]
struct Past {
    trials: f64,
    requests: f64,
    tokens: f64,
    usd: f64,
    has_unknown_cost: bool,
    seconds: f64,
}

impl Past {
    fn add(&mut self, result: &TrialResult) {
        let spend = result.spend + result.judge_spend;
        self.trials += 1.0;
        self.requests += spend.requests as f64;
        self.tokens += spend.tokens.total() as f64;
        self.usd += spend.cost.known().unwrap_or(0.0);
        self.has_unknown_cost |= spend.cost == Cost::Unknown;
        self.seconds += result.duration_ms as f64 / 1e3;
    }
}

impl Estimate {
    pub fn paid_trials(&self) -> usize {
        self.trials - self.reused
    }
}

impl Plan<'_> {
    pub fn estimate(&self) -> Estimate {
        let past = self.past();
        let (mut trials, mut reused, mut basis) = (0, 0, Basis::EarlierRuns);
        let (mut requests, mut tokens, mut usd, mut seconds) = (0.0, Some(0.0), Some(0.0), Some(0.0));
        let add =
            |sum: &mut Option<f64>, more: Option<f64>| *sum = sum.zip(more).map(|(sum, more)| sum + more);
        for slot in self.slots() {
            let arm = self.arm(slot);
            trials += 1;
            if self.recalled.has(slot) {
                reused += 1;
            } else if let Some(past) = past.get(&(slot.suite, slot.arm)) {
                requests += past.requests / past.trials;
                add(&mut tokens, Some(past.tokens / past.trials));
                add(&mut usd, (!past.has_unknown_cost).then_some(past.usd / past.trials));
                add(&mut seconds, Some(past.seconds / past.trials));
            } else if !arm.settings.absent {
                (basis, seconds) = (Basis::FirstRequests, None);
                requests += 1.0;
                add(&mut tokens, arm.first_request_tokens.map(|tokens| tokens as f64));
                add(&mut usd, arm.first_request_usd);
            }
        }
        let at_once = self.jobs().min(trials - reused).max(1) as f64;
        let whole = |value: f64| value.round() as u64;
        Estimate {
            trials,
            reused,
            basis,
            requests: whole(requests),
            tokens: tokens.map(whole),
            usd,
            seconds: seconds.map(|seconds| whole(seconds / at_once)),
        }
    }

    /// By the positions of suite and arm.
    fn past(&self) -> HashMap<(usize, usize), Past> {
        let mut past = HashMap::<_, Past>::new();
        let runs = self
            .store
            .newest_first()
            .into_iter()
            .take(RUNS_CONSULTED)
            .filter_map(|folder| crate::load(&folder).ok());
        for run in runs.filter(|run| run.manifest.realism == self.manifest.realism) {
            let mut places = HashMap::new();
            for (suite, planned) in self.manifest.suites.iter().enumerate() {
                let Some(then) = run.manifest.suites.iter().find(|it| it.id == planned.id) else { continue };
                for (arm, now) in planned.arms.iter().enumerate() {
                    if then
                        .arms
                        .iter()
                        .any(|it| (&it.name, it.agent, &it.model) == (&now.name, now.agent, &now.model))
                    {
                        places.insert((&planned.id, &now.name), (suite, arm));
                    }
                }
            }
            for result in run.results.iter().filter(|result| result.unmeasured.is_none()) {
                if let Some(place) = places.get(&(&result.key.suite, &result.key.arm)) {
                    past.entry(*place).or_default().add(result);
                }
            }
        }
        past
    }
}
