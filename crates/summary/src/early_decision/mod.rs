//! `--until-decided`: which trial to run next, and which gates the results so far decide.
//!
//! All the planned trials are shuffled once, so any subset of them is in random order too. A gate is a
//! function of a few counts, each over such a subset. The decision depends only on the plan and the set
//! of results, so the scheduler, a resumed run and a report all reach the same one.

mod builder;
mod counter;

use std::collections::HashMap;

use serde::Serialize;
use skilltrial_core::{Metric, RunPlan, TrialResult};
use skilltrial_stats::sample::Generator;
use skilltrial_stats::{Confusion, Decision, Figure, ObservedLabel, RISK, Range, meets};

use crate::trials::{ArmTrials, MarkedTrial, NO, YES, by_suite};
use crate::{GateResult, Status, Summary, accumulator};
use counter::OutcomeCounter;

/// Keeps the order apart from that of `--sample`, which has the same seed.
const STREAM: u64 = 0x6472_6177;

/// The position of one trial in a plan. Each index counts from 0, in the plan's order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Slot {
    pub suite: usize,
    pub arm: usize,
    pub case: usize,
    pub repeat: u32,
}

/// What to know of a run that was to end once its verdict was decided.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct EarlyDecision {
    /// The chance, at most, that all the trials would have given another verdict.
    pub risk: f64,
    pub seed: u64,
    /// Whether the skipped trials are all ones that the verdict does not need.
    pub needs_no_more: bool,
}

pub struct EarlyDecider<'a> {
    plan: &'a RunPlan,
    /// Everything else names a trial by its rank here.
    order: Vec<Slot>,
    ranks: HashMap<Slot, usize>,
    started: Vec<bool>,
    counters: Vec<OutcomeCounter>,
    counters_of_trial: Vec<Vec<usize>>,
    requirements: Vec<Requirement<'a>>,
}

/// Where a summary holds a gate's result.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum GatePosition {
    Arm {
        suite: usize,
        arm: usize,
        gate: usize,
    },
    Overall,
}

/// Something that the verdict waits for.
struct Requirement<'a> {
    /// The trials that it depends on and that may not have started, the next one last.
    trials: Vec<usize>,
    /// Without one, it needs all its trials.
    bounded: Option<BoundedGate<'a>>,
}

struct BoundedGate<'a> {
    at: GatePosition,
    metric: &'a Metric,
    floor: f64,
    counters: Vec<usize>,
    figure: Figure,
}

impl<'a> EarlyDecider<'a> {
    /// `None` unless the run is to end once its verdict is decided.
    pub fn new(plan: &'a RunPlan) -> Option<Self> {
        let mut generator = Generator::new(plan.draw_seed? ^ STREAM);
        let mut order = Vec::new();
        for (suite, planned) in plan.suites.iter().enumerate() {
            for (arm, repeats) in planned.arms.iter().map(|arm| arm.repeats).enumerate() {
                let repeats_of = |case| {
                    (0..repeats).map(move |repeat| Slot {
                        suite,
                        arm,
                        case,
                        repeat,
                    })
                };
                order.extend((0..planned.cases.len()).flat_map(repeats_of));
            }
        }
        generator.shuffle(&mut order);
        let (counters, requirements) = builder::of(plan, &order);
        let mut counters_of_trial = vec![Vec::new(); order.len()];
        for (number, counter) in counters.iter().enumerate() {
            counter
                .trials
                .iter()
                .for_each(|&rank| counters_of_trial[rank].push(number));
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
        })
    }

    /// The trial to start next, or `None` if the verdict needs none beyond those that have started.
    pub fn wanted(&self) -> Option<Slot> {
        if self
            .requirements
            .iter()
            .any(|requirement| requirement.decision() == Decision::Fail)
        {
            return None;
        }
        let open = || {
            self.requirements
                .iter()
                .filter(|it| it.decision() == Decision::Open && !it.trials.is_empty())
        };
        // One failed gate ends the run, so a gate that is heading that way is the cheapest to settle.
        let failing = open()
            .filter(|requirement| requirement.is_below_floor())
            .min_by_key(|it| it.trials.len());
        let rank = match failing {
            Some(requirement) => requirement.trials.last(),
            None => open()
                .filter_map(|requirement| requirement.trials.last())
                .min(),
        };
        self.order.get(*rank?).copied()
    }

    /// Any trial may be started, wanted or not, as a stored one is. It tilts nothing: it is counted in its turn.
    pub fn start(&mut self, slot: Slot) {
        let Some(&rank) = self.ranks.get(&slot) else {
            return;
        };
        self.started[rank] = true;
        self.drop_started();
    }

    pub fn record(&mut self, slot: Slot, result: &TrialResult) {
        let Some(&rank) = self.ranks.get(&slot) else {
            return;
        };
        let case = &self.plan.suites[slot.suite].cases[slot.case];
        self.count(rank, &MarkedTrial::new(case, slot.repeat, Some(result)));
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

    fn count(&mut self, rank: usize, trial: &MarkedTrial) {
        self.counters_of_trial[rank]
            .iter()
            .for_each(|&counter| self.counters[counter].record(rank, trial));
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

impl Requirement<'_> {
    fn decision(&self) -> Decision {
        self.bounded
            .as_ref()
            .map_or(Decision::Open, |gate| gate.figure.against(gate.floor))
    }

    fn is_below_floor(&self) -> bool {
        self.bounded.as_ref().is_some_and(|gate| {
            gate.figure
                .value
                .is_some_and(|value| !meets(value, gate.floor))
        })
    }
}

impl BoundedGate<'_> {
    /// The verdict rule's own bounds, once the results that the counts vouch for are filled in.
    fn update(&mut self, counters: &[OutcomeCounter]) {
        let mut labels = Confusion::binary();
        let (mut all_right, mut all_wrong, mut all) = (0, 0, 0);
        for counter in self.counters.iter().map(|&counter| &counters[counter]) {
            let (right, wrong) = counter.at_least();
            (all_right, all_wrong, all) = (
                all_right + right,
                all_wrong + wrong,
                all + counter.trials.len(),
            );
            if let Some(expected) = counter.criterion.label() {
                labels.add_many(0, expected, ObservedLabel::Label(expected), right);
                labels.add_many(
                    0,
                    expected,
                    ObservedLabel::Label(if expected == YES { NO } else { YES }),
                    wrong,
                );
                labels.add_many(
                    0,
                    expected,
                    ObservedLabel::Missing,
                    counter.trials.len() - right - wrong,
                );
            }
        }
        self.figure =
            accumulator::classification_figure(&labels, self.metric).unwrap_or_else(|| {
                let share =
                    |part: usize, whole: usize| (whole > 0).then(|| part as f64 / whole as f64);
                let ends = share(all_right, all).zip(share(all - all_wrong, all));
                let bounds = ends.map(|(low, high)| Range { low, high });
                Figure {
                    value: share(all_right, all_right + all_wrong),
                    bounds,
                    cases: None,
                }
            });
    }
}

/// Decides the gates that the certain bounds leave open and the confidence bounds do not.
pub(crate) fn decide(plan: &RunPlan, arms: &[ArmTrials], summary: &mut Summary) {
    let (Some(mut decider), Some(seed)) = (EarlyDecider::new(plan), plan.draw_seed) else {
        return;
    };
    let suites: Vec<&[ArmTrials]> = by_suite(arms).collect();
    for rank in 0..decider.order.len() {
        let Slot {
            suite,
            arm,
            case,
            repeat,
        } = decider.order[rank];
        let trial = suites
            .get(suite)
            .and_then(|it| it.get(arm)?.cases.get(case)?.trials.get(repeat as usize));
        if let Some(trial) = trial.filter(|trial| trial.result.is_some()) {
            decider.started[rank] = true;
            decider.count(rank, trial);
        }
    }
    decider.drop_started();
    let mut decided = HashMap::new();
    for gate in decider
        .requirements
        .iter_mut()
        .filter_map(|requirement| requirement.bounded.as_mut())
    {
        gate.update(&decider.counters);
        decided.insert(gate.at, gate.figure);
    }
    let settle = |at: GatePosition, result: &mut GateResult| {
        let Some(figure) = decided
            .get(&at)
            .filter(|_| result.status == Status::NotMeasured)
        else {
            return;
        };
        result.status = match figure.against(result.gate.floor) {
            Decision::Pass => Status::Pass,
            Decision::Fail => Status::Fail,
            Decision::Open => return,
        };
        (result.bounds, result.at_risk) = (figure.bounds.map(Into::into), true);
    };
    let places = suites
        .iter()
        .enumerate()
        .flat_map(|(suite, arms)| (0..arms.len()).map(move |arm| (suite, arm)));
    for ((suite, arm), summary) in places.zip(&mut summary.suites) {
        summary.partial = summary.trials.skipped > 0;
        for (gate, result) in summary.gates.iter_mut().enumerate() {
            settle(GatePosition::Arm { suite, arm, gate }, result);
        }
    }
    summary
        .overall_gate
        .iter_mut()
        .for_each(|result| settle(GatePosition::Overall, result));
    let partial = EarlyDecision {
        risk: RISK,
        seed,
        needs_no_more: decider.wanted().is_none(),
    };
    summary.partial = (summary.trials.skipped > 0).then_some(partial);
}
