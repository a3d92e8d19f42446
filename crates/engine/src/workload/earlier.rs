//! What the trials of earlier runs took, where those are like the planned ones.

use std::collections::HashMap;

use skilltrial_core::{Cost, Price, RunPlan, Spend, TrialResult};
use skilltrial_store::{RunDir, Store};
use skilltrial_summary::{Spread, UsdRange};

use super::Workload;
use crate::schedule::Work;

/// How many of the newest runs are searched for trials like the planned ones.
const RUNS_CONSULTED: usize = 10;
/// Older runs are not read for an arm that has this many trials.
const ENOUGH_TRIALS: usize = 10;
/// A few trials can agree by chance, so their deviation is taken to be this share of their mean at least.
const LEAST_DEVIATION: f64 = 0.25;
/// However much trials vary, the low end is this share of the likely cost at least.
const LOWEST_SHARE: f64 = 0.25;

/// The position of a suite in the plan, and that of one of its arms.
type ArmPosition = (usize, usize);

/// The trials of one arm that earlier runs paid for.
#[derive(Default)]
pub(super) struct EarlierTrials {
    /// How many of the arm's trials are now to be paid for.
    planned: usize,
    /// Today's prices, by which the earlier tokens are priced again.
    agents_price: Option<Price>,
    judges_price: Option<Price>,
    agent: Vec<Spend>,
    judge: Vec<Spend>,
    seconds: f64,
}

impl EarlierTrials {
    pub fn len(&self) -> usize {
        self.agent.len()
    }

    pub fn total_spend(&self, work: Work) -> Spend {
        self.spends(work).sum()
    }

    /// The most requests that the judge took for one trial.
    pub fn most_judge_requests(&self) -> f64 {
        let requests = self.judge.iter().map(|spend| spend.requests).max();
        requests.unwrap_or(0) as f64
    }

    /// The judge's time is not recorded.
    pub fn total_seconds(&self, work: Work) -> f64 {
        if work == Work::Trial {
            self.seconds
        } else {
            0.0
        }
    }

    /// One trial's share of the range for all the planned ones, which spans two standard errors.
    pub fn usd_of_one(&self, work: Work) -> Option<UsdRange> {
        let both = self.agent.iter().zip(&self.judge);
        let costs = both.map(|(agent, judge)| match work {
            Work::Trial => Some(agent.best_usd()? + judge.best_usd()?),
            _ => judge.best_usd(),
        });
        let Spread { mean, sd, .. } = Spread::of(&costs.collect::<Option<Vec<_>>>()?)?;
        let deviation = sd.unwrap_or(0.0).max(LEAST_DEVIATION * mean);
        let margin = 2.0 * deviation * (1.0 / self.planned as f64 + 1.0 / self.len() as f64).sqrt();
        Some(UsdRange {
            low: (mean - margin).max(LOWEST_SHARE * mean),
            likely: mean,
            high: mean + margin,
        })
    }

    fn spends(&self, work: Work) -> impl Iterator<Item = Spend> {
        let both = self.agent.iter().zip(&self.judge);
        both.map(move |(agent, judge)| {
            if work == Work::Trial {
                *agent + *judge
            } else {
                *judge
            }
        })
    }

    fn add(&mut self, result: &TrialResult) {
        let (mut agent, mut judge) = (result.spend, result.judge_spend);
        agent.estimate_cost(self.agents_price);
        // The judge may have been another model, whose reported cost says nothing about this one.
        if self.judges_price.is_some() && judge.tokens.total() > 0 {
            judge.cost = Cost::Unknown;
        }
        judge.estimate_cost(self.judges_price);
        self.agent.push(agent);
        self.judge.push(judge);
        self.seconds += result.duration_ms as f64 / 1e3;
    }
}

/// It has an entry for each arm that has something to pay for, and has run before.
pub(super) fn earlier_trials(
    workload: &Workload<'_>,
    store: &Store,
) -> HashMap<ArmPosition, EarlierTrials> {
    let mut by_arm: HashMap<_, EarlierTrials> = HashMap::new();
    for (slot, trial) in &workload.trials {
        if trial.work.is_some() {
            let earlier = by_arm.entry((slot.suite, slot.arm)).or_default();
            earlier.planned += 1;
            earlier.agents_price = trial.first_request.and_then(|request| request.model.price);
            earlier.judges_price = trial.judge.and_then(|judge| judge.price);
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
                .is_some_and(|earlier| earlier.len() < ENOUGH_TRIALS)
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
    by_arm.retain(|_, earlier| earlier.len() > 0);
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
