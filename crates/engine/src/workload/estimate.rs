//! What a workload is likely to take, before anything is spent.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::ops::Add;

use skilltrial_core::prices::LIST_DATE;
use skilltrial_core::{Slot, Usage};
use skilltrial_store::Store;
use skilltrial_summary::{CostEstimate, EstimateBasis, SkillEstimate, UsdRange};

use super::assumptions::Scenario;
use super::earlier::{EarlierTrials, earlier_trials};
use super::{TrialWork, Workload};
use crate::pricing::PricedModel;
use crate::schedule::Work;

pub(super) fn estimate(workload: &Workload<'_>, store: &Store) -> CostEstimate {
    let earlier = earlier_trials(workload, store);
    let mut by_skill: BTreeMap<Option<&str>, (usize, Amounts)> = BTreeMap::new();
    let mut basis = EstimateBasis::EarlierRuns;
    let mut started_arms = HashSet::new();
    let mut has_control = false;
    for (slot, trial) in workload.in_order() {
        let Some(work) = trial.work else {
            continue;
        };
        let is_first_of_arm = started_arms.insert((slot.suite, slot.arm));
        let mut amounts = match earlier.get(&(slot.suite, slot.arm)) {
            Some(earlier) => {
                // More votes, or new checks, take requests that the earlier trials did not make.
                let more = f64::from(trial.judge_requests) - earlier.most_judge_requests();
                let added = Amounts::of(trial.judge, |it| (more.max(0.0), it.judge_tokens()));
                Amounts::like(earlier, work) + added
            }
            None => {
                basis = EstimateBasis::FirstRequests;
                assumed(workload, slot, trial, is_first_of_arm)
            }
        };
        // A judge passes one control, and a blind comparison reads two outputs in both orders.
        if trial.judge_requests > 0 && !std::mem::replace(&mut has_control, true) {
            amounts = amounts + Amounts::of(trial.judge, |_| (1.0, Scenario::Low.judge_tokens()));
        }
        if trial.is_compared_blind {
            let both = |it: Scenario| (2.0, it.judge_tokens() + it.judge_tokens());
            amounts = amounts + Amounts::of(trial.judge, both);
        }
        let (trials, sum) = by_skill
            .entry(workload.skill(slot))
            .or_insert((0, Amounts::ZERO));
        *trials += usize::from(work == Work::Trial);
        *sum = *sum + amounts;
    }

    let to_run: usize = by_skill.values().map(|(trials, _)| trials).sum();
    let total = by_skill
        .values()
        .fold(Amounts::ZERO, |total, (_, amounts)| total + *amounts);
    let of_skill = |(skill, (trials, amounts)): (Option<&str>, (usize, Amounts))| SkillEstimate {
        skill: skill.map(str::to_owned),
        trials,
        usd: amounts.usd,
    };
    let at_once = workload.settings.jobs.min(to_run).max(1) as f64;
    let whole = |value: f64| value.round() as u64;
    CostEstimate {
        trials: workload.trials.len(),
        reused: workload.trials.len() - to_run,
        basis,
        requests: whole(total.requests),
        tokens: Some(whole(total.tokens)),
        usd: total.usd,
        seconds: match basis {
            EstimateBasis::EarlierRuns => Some(whole(total.seconds / at_once)),
            EstimateBasis::FirstRequests => None,
        },
        by_skill: by_skill.into_iter().map(of_skill).collect(),
        prices_as_of: LIST_DATE,
        unpriced_models: Vec::from_iter(BTreeSet::from_iter(
            workload
                .trials
                .values()
                .flat_map(TrialWork::unpriced_models)
                .map(|model| model.name.clone()),
        )),
    }
}

/// What a trial takes by the rehearsal's first request and our assumptions about the rest.
fn assumed(workload: &Workload<'_>, slot: Slot, trial: &TrialWork<'_>, is_first: bool) -> Amounts {
    let judge_requests = f64::from(trial.judge_requests);
    let mut amounts = Amounts::of(trial.judge, |it| (judge_requests, it.judge_tokens()));
    if trial.work != Some(Work::Trial) || !trial.has_agent {
        return amounts;
    }
    if let Some(persona) = trial.simulated_user {
        let asked = |it: Scenario| {
            (
                it.user_requests(persona.only_answers_questions),
                it.user_tokens(),
            )
        };
        amounts = amounts + Amounts::of(trial.users_model, asked);
    }
    let kind = workload.plan.suites[slot.suite].kind;
    let turns = |it: Scenario| it.turns(kind, trial.most_turns);
    let first_request = trial.first_request.map_or(0, |request| request.tokens);
    let model = trial.first_request.map(|request| &request.model);
    let agent = Amounts {
        requests: f64::from(turns(Scenario::Likely)),
        ..Amounts::of(model, |it| {
            (1.0, it.agent_tokens(first_request, turns(it), is_first))
        })
    };
    amounts + agent
}

/// All but the cost are the likely amounts.
#[derive(Clone, Copy)]
struct Amounts {
    requests: f64,
    tokens: f64,
    /// It is `None` once any part has no price.
    usd: Option<UsdRange>,
    seconds: f64,
}

impl Amounts {
    const ZERO: Self = Self {
        requests: 0.0,
        tokens: 0.0,
        usd: Some(UsdRange::ZERO),
        seconds: 0.0,
    };

    /// `usage` gives, for each scenario, a number of requests and the tokens of each.
    fn of(model: Option<&PricedModel>, usage: impl Fn(Scenario) -> (f64, Usage)) -> Self {
        let scenarios = Scenario::ALL.map(&usage);
        if scenarios.iter().all(|(requests, _)| *requests == 0.0) {
            return Self::ZERO;
        }
        let usd = model.and_then(|model| model.price).map(|price| {
            let [low, likely, high] =
                scenarios.map(|(requests, each)| requests * price.usd_for(each));
            // Writing the cache can cost more than doing without it.
            UsdRange {
                low,
                likely,
                high: high.max(likely),
            }
        });
        let (requests, each) = usage(Scenario::Likely);
        Self {
            requests,
            tokens: requests * each.total() as f64,
            usd,
            seconds: 0.0,
        }
    }

    fn like(earlier: &EarlierTrials, work: Work) -> Self {
        let spend = earlier.total_spend(work);
        let trials = earlier.len() as f64;
        Self {
            requests: spend.requests as f64 / trials,
            tokens: spend.tokens.total() as f64 / trials,
            usd: earlier.usd_of_one(work),
            seconds: earlier.total_seconds(work) / trials,
        }
    }
}

impl Add for Amounts {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            requests: self.requests + other.requests,
            tokens: self.tokens + other.tokens,
            usd: self.usd.zip(other.usd).map(|(one, other)| one + other),
            seconds: self.seconds + other.seconds,
        }
    }
}
