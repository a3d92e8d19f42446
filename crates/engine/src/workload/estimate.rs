//! What a workload is likely to take, before anything is spent.

use std::collections::HashMap;

use skilltrial_core::{RunPlan, Spend, TrialResult};
use skilltrial_store::{RunDir, Store};
use skilltrial_summary::{CostEstimate, EstimateBasis};

use super::{TrialWork, Workload};
use crate::schedule::Work;

/// How many of the newest runs are searched for trials like the planned ones.
const RUNS_CONSULTED: usize = 10;
/// Older runs are not read for an arm that has this many trials.
const ENOUGH_TRIALS: usize = 10;

/// The position of a suite in the plan, and that of one of its arms.
type ArmPosition = (usize, usize);

pub(super) fn estimate(workload: &Workload<'_>, store: &Store) -> CostEstimate {
    let earlier = earlier_trials(workload, store);
    let mut total = Amounts::ZERO;
    let mut basis = EstimateBasis::EarlierRuns;
    let mut to_run = 0;
    for (slot, trial) in workload.in_order() {
        let Some(work) = trial.work else {
            continue;
        };
        if work == Work::Trial {
            to_run += 1;
        }
        match earlier.get(&(slot.suite, slot.arm)) {
            Some(earlier) if earlier.trials > 0 => total.add(earlier.mean_of(work)),
            _ if work == Work::Trial && !trial.has_agent => {}
            _ => {
                basis = EstimateBasis::FirstRequests;
                total.add(first_request_of(trial));
            }
        }
    }
    let at_once = workload.settings.jobs.min(to_run).max(1) as f64;
    let whole = |value: f64| value.round() as u64;
    CostEstimate {
        trials: workload.trials.len(),
        reused: workload.trials.len() - to_run,
        basis,
        requests: whole(total.requests),
        tokens: total.tokens.map(whole),
        usd: total.usd,
        seconds: total.seconds.map(|seconds| whole(seconds / at_once)),
    }
}

/// An amount is `None` once any part of it is unknown.
#[derive(Clone, Copy)]
struct Amounts {
    requests: f64,
    tokens: Option<f64>,
    usd: Option<f64>,
    seconds: Option<f64>,
}

impl Amounts {
    const ZERO: Self = Self {
        requests: 0.0,
        tokens: Some(0.0),
        usd: Some(0.0),
        seconds: Some(0.0),
    };

    fn of(spend: Spend, milliseconds: u64) -> Self {
        Self {
            requests: spend.requests as f64,
            tokens: Some(spend.tokens.total() as f64),
            usd: spend.cost.known(),
            seconds: Some(milliseconds as f64 / 1e3),
        }
    }

    fn add(&mut self, other: Self) {
        let sum = |one: Option<f64>, other: Option<f64>| Some(one? + other?);
        self.requests += other.requests;
        self.tokens = sum(self.tokens, other.tokens);
        self.usd = sum(self.usd, other.usd);
        self.seconds = sum(self.seconds, other.seconds);
    }

    fn divided_by(self, count: usize) -> Self {
        let divide = |amount: f64| amount / count as f64;
        Self {
            requests: divide(self.requests),
            tokens: self.tokens.map(divide),
            usd: self.usd.map(divide),
            seconds: self.seconds.map(divide),
        }
    }
}

/// Only the agent's request was rehearsed, so of a judge's we know only that there is one.
fn first_request_of(trial: &TrialWork<'_>) -> Amounts {
    let mut amounts = Amounts {
        requests: 1.0,
        tokens: None,
        usd: None,
        seconds: None,
    };
    if trial.work == Some(Work::Trial)
        && let Some(request) = trial.first_request
    {
        let tokens = request.tokens as f64;
        amounts.tokens = Some(tokens);
        amounts.usd = request.usd_per_token.map(|price| price * tokens);
    }
    amounts
}

/// The sums over the trials of one arm that earlier runs paid for.
struct EarlierTrials {
    trials: usize,
    agent: Amounts,
    judge: Amounts,
}

impl EarlierTrials {
    const NONE: Self = Self {
        trials: 0,
        agent: Amounts::ZERO,
        judge: Amounts::ZERO,
    };

    fn add(&mut self, result: &TrialResult) {
        self.trials += 1;
        self.agent
            .add(Amounts::of(result.spend, result.duration_ms));
        self.judge.add(Amounts::of(result.judge_spend, 0));
    }

    fn mean_of(&self, work: Work) -> Amounts {
        let mut sum = self.judge;
        if work == Work::Trial {
            sum.add(self.agent);
        }
        sum.divided_by(self.trials)
    }
}

/// It has an entry for each arm that has something to pay for.
fn earlier_trials(workload: &Workload<'_>, store: &Store) -> HashMap<ArmPosition, EarlierTrials> {
    let mut by_arm = HashMap::new();
    for (slot, trial) in &workload.trials {
        if trial.work.is_some() {
            by_arm.insert((slot.suite, slot.arm), EarlierTrials::NONE);
        }
    }
    for folder in store.newest_first().into_iter().take(RUNS_CONSULTED) {
        let Ok((dir, run)) = RunDir::open(&folder) else {
            continue;
        };
        let mut positions = shared_arms(workload.plan, &run.manifest.plan);
        positions.retain(|_, position| {
            by_arm
                .get(position)
                .is_some_and(|earlier| earlier.trials < ENOUGH_TRIALS)
        });
        if positions.is_empty() {
            continue;
        }
        let (results, _) = dir.results(&run.manifest);
        // A reused trial would count twice, and without its judge.
        for result in results
            .iter()
            .filter(|result| result.unmeasured.is_none() && !result.reused)
        {
            let position = positions.get(&(result.key.suite.as_str(), result.key.arm.as_str()));
            if let Some(earlier) = position.and_then(|position| by_arm.get_mut(position)) {
                earlier.add(result);
            }
        }
    }
    by_arm
}

/// The arms that both plans run on the same agent and model, by the names of suite and arm.
fn shared_arms<'a>(
    plan: &'a RunPlan,
    earlier: &RunPlan,
) -> HashMap<(&'a str, &'a str), ArmPosition> {
    let mut positions = HashMap::new();
    if earlier.model_source != plan.model_source {
        return positions;
    }
    let earlier_suites: HashMap<_, _> = earlier
        .suites
        .iter()
        .map(|suite| (&suite.id, suite))
        .collect();
    for (suite_position, suite) in plan.suites.iter().enumerate() {
        let Some(earlier_suite) = earlier_suites.get(&suite.id) else {
            continue;
        };
        for (arm_position, arm) in suite.arms.iter().enumerate() {
            let is_shared = earlier_suite.arms.iter().any(|other| {
                other.id.name() == arm.id.name()
                    && other.agent == arm.agent
                    && other.model == arm.model
            });
            if is_shared {
                positions.insert(
                    (suite.id.as_str(), arm.id.name()),
                    (suite_position, arm_position),
                );
            }
        }
    }
    positions
}
