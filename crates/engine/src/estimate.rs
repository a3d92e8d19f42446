//! What a plan is likely to take, before anything is spent.

use std::collections::{HashMap, HashSet};
use std::fmt;
use std::time::Duration;

use serde::Serialize;
use skilltrial_core::text::count;
use skilltrial_core::{Cost, Manifest, Spend, TrialResult};
use skilltrial_store::RunDir;

use crate::plan::{Plan, Slot};
use crate::schedule::Work;

/// How many of the newest runs are searched for trials like the planned ones.
const RUNS_CONSULTED: usize = 10;
/// Older runs are not read for an arm that has this many.
const ENOUGH_TRIALS: usize = 10;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Estimate {
    pub trials: usize,
    /// Those that are stored already. The figures below are for the others, and for judging these anew.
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

/// The trials of one arm that earlier runs paid for.
#[derive(Default)]
struct Past {
    trials: usize,
    agent: Sums,
    judge: Sums,
    seconds: f64,
}

#[derive(Clone, Copy, Default)]
struct Sums {
    requests: f64,
    tokens: f64,
    usd: f64,
    has_unknown_cost: bool,
}

impl Past {
    fn add(&mut self, result: &TrialResult) {
        self.trials += 1;
        self.agent.add(result.spend);
        self.judge.add(result.judge_spend);
        self.seconds += result.duration_ms as f64 / 1e3;
    }
}

impl Sums {
    fn add(&mut self, spend: Spend) {
        self.requests += spend.requests as f64;
        self.tokens += spend.tokens.total() as f64;
        self.usd += spend.cost.known().unwrap_or(0.0);
        self.has_unknown_cost |= spend.cost == Cost::Unknown;
    }
}

impl Estimate {
    pub fn paid_trials(&self) -> usize {
        self.trials - self.reused
    }
}

impl fmt::Display for Estimate {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&in_words(self))
    }
}

fn in_words(estimate: &Estimate) -> String {
    let mut text = count(estimate.trials, "trial");
    if estimate.reused > 0 {
        text += &format!(", {} of them already stored", estimate.reused);
    }
    if estimate.requests == 0 {
        return text;
    }
    let mut figures = vec![count(
        usize::try_from(estimate.requests).unwrap_or(usize::MAX),
        "request",
    )];
    figures.extend(
        estimate
            .tokens
            .map(|tokens| format!("{}k tokens", tokens.div_ceil(1000))),
    );
    figures.extend(estimate.usd.map(|usd| format!("${usd:.2}")));
    figures.extend(estimate.seconds.map(|seconds| {
        humantime::format_duration(Duration::from_secs(seconds.max(1))).to_string()
    }));
    match estimate.basis {
        Basis::EarlierRuns => format!(
            "{text}: about {}, going by earlier runs",
            figures.join(", ")
        ),
        Basis::FirstRequests if estimate.paid_trials() == 0 => {
            format!(
                "{text}. Judging them again takes at least {}.",
                figures.join(", ")
            )
        }
        Basis::FirstRequests => format!(
            "{text}. Their first requests alone, before any caching: {}.\nLater turns and the judge come on top; after one run the estimate includes them.",
            figures.join(", ")
        ),
    }
}

impl Plan<'_> {
    pub fn estimate(&self) -> Estimate {
        let past = self.past();
        let (mut trials, mut reused, mut basis) = (0, 0, Basis::EarlierRuns);
        let (mut requests, mut tokens, mut usd, mut seconds) =
            (0.0, Some(0.0), Some(0.0), Some(0.0));
        let add = |sum: &mut Option<f64>, more: Option<f64>| {
            *sum = sum.zip(more).map(|(sum, more)| sum + more)
        };
        for slot in self.slots() {
            let arm = self.arm(slot);
            trials += 1;
            reused += usize::from(self.recalled.has(slot));
            let Some(work) = self.recalled.work_for(slot) else {
                continue;
            };
            if let Some(past) = past
                .get(&(slot.suite, slot.arm))
                .filter(|past| past.trials > 0)
            {
                let (count, runs_agent) = (past.trials as f64, work == Work::Trial);
                for sums in [runs_agent.then_some(past.agent), Some(past.judge)]
                    .into_iter()
                    .flatten()
                {
                    requests += sums.requests / count;
                    add(&mut tokens, Some(sums.tokens / count));
                    add(
                        &mut usd,
                        (!sums.has_unknown_cost).then_some(sums.usd / count),
                    );
                }
                add(
                    &mut seconds,
                    Some(if runs_agent {
                        past.seconds / count
                    } else {
                        0.0
                    }),
                );
            } else if work == Work::Judging {
                (basis, requests, tokens, usd, seconds) =
                    (Basis::FirstRequests, requests + 1.0, None, None, None);
            } else if !arm.settings.absent {
                (basis, seconds) = (Basis::FirstRequests, None);
                requests += 1.0;
                add(
                    &mut tokens,
                    arm.first_request_tokens.map(|tokens| tokens as f64),
                );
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

    /// As the agent priced the rehearsal, which had next to no output and no cache.
    pub(crate) fn usd_per_token(&self, slot: Slot) -> Option<f64> {
        let arm = self.arm(slot);
        Some(arm.first_request_usd? / arm.first_request_tokens.filter(|tokens| *tokens > 0)? as f64)
    }

    /// For the arms with something to pay for, by the positions of suite and arm.
    fn past(&self) -> HashMap<(usize, usize), Past> {
        let paid = self
            .slots()
            .filter(|slot| self.recalled.work_for(*slot).is_some());
        let mut past: HashMap<_, _> = paid
            .map(|slot| ((slot.suite, slot.arm), Past::default()))
            .collect();
        for folder in self.store.newest_first().into_iter().take(RUNS_CONSULTED) {
            let Ok((dir, run)) = RunDir::open(&folder) else {
                continue;
            };
            let mut places = self.arms_also_in(&run.manifest);
            places.retain(|_, place| {
                past.get(place)
                    .is_some_and(|past| past.trials < ENOUGH_TRIALS)
            });
            if places.is_empty() {
                continue;
            }
            // A reused trial would count twice, and without its judge.
            let (results, _) = dir.results(&run.manifest);
            for result in results
                .iter()
                .filter(|result| result.unmeasured.is_none() && !result.reused)
            {
                if let Some(place) = places.get(&(&result.key.suite, result.key.arm.as_str())) {
                    past.entry(*place).or_default().add(result);
                }
            }
        }
        past
    }

    /// From the names of suite and arm to their positions in this plan.
    fn arms_also_in(&self, earlier: &Manifest) -> HashMap<(&String, &str), (usize, usize)> {
        let comparable = earlier
            .plan
            .suites
            .iter()
            .filter(|_| earlier.plan.model_source == self.manifest.plan.model_source);
        let then: HashSet<_> = comparable
            .flat_map(|suite| {
                suite
                    .arms
                    .iter()
                    .map(|arm| (&suite.id, arm.id.name(), arm.agent, &arm.model))
            })
            .collect();
        let mut places = HashMap::new();
        for (suite, planned) in self.manifest.plan.suites.iter().enumerate() {
            for (arm, now) in planned.arms.iter().enumerate() {
                if then.contains(&(&planned.id, now.id.name(), now.agent, &now.model)) {
                    places.insert((&planned.id, now.id.name()), (suite, arm));
                }
            }
        }
        places
    }
}
