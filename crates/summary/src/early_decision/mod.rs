//! `--until-decided`: which trial to run next, and which gates the results so far decide.
//!
//! All the planned trials are shuffled once, so any subset of them is in random order too. A gate
//! is a function of a few counts, each over such a subset. The decision depends only on the plan
//! and the set of results, so the scheduler, a resumed run and a report all reach the same one.

mod builder;
mod counter;
mod requirement;
mod risk;

use std::collections::{BTreeSet, HashMap};

use serde::Serialize;
use skilltrial_core::{RunPlan, Slot, TrialResult};
use skilltrial_stats::sample::Generator;
use skilltrial_stats::{Decision, Figure, RISK};

use crate::trials::{ArmTrials, MarkedTrial, by_suite};
use crate::{GateResult, Status, Summary};
use counter::OutcomeCounter;
use requirement::{GatePosition, Requirement};

/// Mixed into the seed, so that the order differs from that of `--sample`, which has the same seed.
const STREAM: u64 = 0x6472_6177;

/// How `--until-decided` ended a run before all its trials had run.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct EarlyDecision {
    /// The chance, at most, that all the trials would have given another verdict.
    pub risk: f64,
    pub seed: u64,
    /// Whether the skipped trials are all ones that the verdict does not need.
    pub needs_no_more: bool,
}

/// Chooses the trials of a run that is to end once its verdict is decided.
pub struct EarlyDecider<'a> {
    plan: &'a RunPlan,
    /// The planned trials, shuffled. A trial's position here is its rank, by which the rest name
    /// it.
    order: Vec<Slot>,
    ranks: HashMap<Slot, usize>,
    started: Vec<bool>,
    counters: Vec<OutcomeCounter>,
    counters_of_trial: Vec<Vec<usize>>,
    requirements: Vec<Requirement<'a>>,
    /// The ranks of the trials that have not started, and whose case has just failed.
    repeats_of_failures: BTreeSet<usize>,
}

impl<'a> EarlyDecider<'a> {
    /// `None` unless the run is to end once its verdict is decided.
    pub fn new(plan: &'a RunPlan) -> Option<Self> {
        let mut generator = Generator::new(plan.draw_seed? ^ STREAM);
        let mut order = Vec::new();
        for (suite, planned) in plan.suites.iter().enumerate() {
            for (arm, repeats) in planned.arms.iter().map(|arm| arm.repeats).enumerate() {
                for case in 0..planned.cases.len() {
                    for repeat in 0..repeats {
                        order.push(Slot {
                            suite,
                            arm,
                            case,
                            repeat,
                        });
                    }
                }
            }
        }
        generator.shuffle(&mut order);
        let (counters, requirements) = builder::build(plan, &order);
        let mut counters_of_trial = vec![Vec::new(); order.len()];
        for (number, counter) in counters.iter().enumerate() {
            for &rank in &counter.trials {
                counters_of_trial[rank].push(number);
            }
        }
        let ranks = order
            .iter()
            .enumerate()
            .map(|(rank, &slot)| (slot, rank))
            .collect();
        let started = vec![false; order.len()];
        Some(Self {
            plan,
            order,
            ranks,
            started,
            counters,
            counters_of_trial,
            requirements,
            repeats_of_failures: BTreeSet::new(),
        })
    }

    /// The trial to start next, or `None` if the verdict needs none beyond those that have started.
    pub fn wanted(&self) -> Option<Slot> {
        let mut open = Vec::new();
        for requirement in &self.requirements {
            match requirement.decision() {
                Decision::Fail => return None,
                Decision::Open if !requirement.trials.is_empty() => open.push(requirement),
                Decision::Open | Decision::Pass => {}
            }
        }
        // One failed gate ends the run, so a gate that is heading that way is the cheapest to
        // settle.
        let failing = open
            .iter()
            .filter(|requirement| requirement.is_below_floor())
            .min_by_key(|requirement| requirement.trials.len());
        let rank = match failing {
            Some(requirement) => self
                .likely_failure(requirement)
                .or(requirement.trials.last().copied()),
            None => open
                .iter()
                .filter_map(|requirement| requirement.trials.last().copied())
                .min(),
        };
        self.order.get(rank?).copied()
    }

    /// Repeats of a case mostly agree, so those of a failed case soonest make a failure certain.
    fn likely_failure(&self, requirement: &Requirement<'_>) -> Option<usize> {
        let is_needed = |rank: &usize| {
            requirement
                .trials
                .binary_search_by(|other| rank.cmp(other))
                .is_ok()
        };
        self.repeats_of_failures.iter().copied().find(is_needed)
    }

    /// Keeps track of the repeats that have not started, of cases whose latest trial failed.
    fn note_outcome(&mut self, slot: Slot, has_failed: bool) {
        for repeat in 0..self.plan.suites[slot.suite].arms[slot.arm].repeats {
            let Some(&rank) = self.ranks.get(&Slot { repeat, ..slot }) else {
                continue;
            };
            if has_failed && !self.started[rank] {
                self.repeats_of_failures.insert(rank);
            } else {
                self.repeats_of_failures.remove(&rank);
            }
        }
    }

    /// Any trial may be started, wanted or not, as a stored one is. That biases nothing, since its
    /// result is counted in its turn.
    pub fn start(&mut self, slot: Slot) {
        let Some(&rank) = self.ranks.get(&slot) else {
            return;
        };
        self.started[rank] = true;
        self.repeats_of_failures.remove(&rank);
        self.drop_started();
    }

    pub fn record(&mut self, slot: Slot, result: &TrialResult) {
        let Some(&rank) = self.ranks.get(&slot) else {
            return;
        };
        let case = &self.plan.suites[slot.suite].cases[slot.case];
        let trial = MarkedTrial::new(case, slot.repeat, Some(result));
        self.count(rank, &trial);
        self.note_outcome(
            slot,
            trial.pass().and_then(|pass| pass.value()) == Some(0.0),
        );
        let changed = &self.counters_of_trial[rank];
        for gate in self
            .requirements
            .iter_mut()
            .filter_map(|requirement| requirement.bounded.as_mut())
        {
            if changed
                .iter()
                .any(|counter| gate.counters.contains(counter))
            {
                gate.update(&self.counters);
            }
        }
    }

    /// Counts every result that the run has, and returns the figure of each bounded gate.
    fn replay(&mut self, suites: &[&[ArmTrials]]) -> HashMap<GatePosition, Figure> {
        for rank in 0..self.order.len() {
            if let Some(trial) = trial_at(suites, self.order[rank])
                && trial.result.is_some()
            {
                self.started[rank] = true;
                self.count(rank, trial);
            }
        }
        self.drop_started();
        let mut figures = HashMap::new();
        for requirement in &mut self.requirements {
            if let Some(gate) = &mut requirement.bounded {
                gate.update(&self.counters);
                figures.insert(gate.at, gate.figure);
            }
        }
        figures
    }

    fn count(&mut self, rank: usize, trial: &MarkedTrial) {
        for &counter in &self.counters_of_trial[rank] {
            self.counters[counter].record(rank, trial);
        }
    }

    fn drop_started(&mut self) {
        for requirement in &mut self.requirements {
            while requirement
                .trials
                .last()
                .is_some_and(|&rank| self.started[rank])
            {
                requirement.trials.pop();
            }
        }
    }
}

/// Decides the gates that the certain bounds leave open and the confidence bounds do not.
pub(crate) fn decide(plan: &RunPlan, arms: &[ArmTrials], summary: &mut Summary) {
    let (Some(mut decider), Some(seed)) = (EarlyDecider::new(plan), plan.draw_seed) else {
        return;
    };
    let suites: Vec<&[ArmTrials]> = by_suite(arms).collect();
    let figures = decider.replay(&suites);
    let mut suite_summaries = summary.suites.iter_mut();
    for (suite, arms) in suites.iter().enumerate() {
        for (arm, suite_summary) in (0..arms.len()).zip(&mut suite_summaries) {
            suite_summary.partial = suite_summary.trials.skipped > 0;
            for (gate, result) in suite_summary.gates.iter_mut().enumerate() {
                settle(result, figures.get(&GatePosition::Arm { suite, arm, gate }));
            }
        }
    }
    if let Some(result) = &mut summary.overall_gate {
        settle(result, figures.get(&GatePosition::Overall));
    }
    if summary.trials.skipped > 0 {
        summary.partial = Some(EarlyDecision {
            risk: RISK,
            seed,
            needs_no_more: decider.wanted().is_none(),
        });
    }
}

fn trial_at<'t, 'a>(suites: &[&'t [ArmTrials<'a>]], slot: Slot) -> Option<&'t MarkedTrial<'a>> {
    let arm = suites.get(slot.suite)?.get(slot.arm)?;
    arm.cases.get(slot.case)?.trials.get(slot.repeat as usize)
}

/// Passes or fails a gate that is not measured, if the confidence bounds in `figure` decide it.
fn settle(result: &mut GateResult, figure: Option<&Figure>) {
    let Some(figure) = figure else { return };
    if result.status != Status::NotMeasured {
        return;
    }
    result.status = match figure.against(result.gate.floor) {
        Decision::Pass => Status::Pass,
        Decision::Fail => Status::Fail,
        Decision::Open => return,
    };
    result.bounds = figure.bounds.map(Into::into);
    result.at_risk = true;
}
