//! Which trials and counts each gate depends on.

use std::collections::{BTreeSet, HashMap};

use skilltrial_core::{
    ArmRole, Gate, Metric, PlannedCase, PlannedCheck, PlannedSuite, RunPlan, Scope,
};
use skilltrial_stats::{Figure, RISK};

use super::counter::{Criterion, OutcomeCounter};
use super::{BoundedGate, GatePosition, Requirement, Slot};
use crate::trials::{NO, YES, is_counted, is_trigger};

struct RequirementsBuilder<'a, 'o> {
    plan: &'a RunPlan,
    order: &'o [Slot],
    counters: Vec<OutcomeCounter>,
    requirements: Vec<Requirement<'a>>,
    /// The counts that share the risk.
    at_risk: BTreeSet<usize>,
}

pub(super) fn of<'a>(
    plan: &'a RunPlan,
    order: &[Slot],
) -> (Vec<OutcomeCounter>, Vec<Requirement<'a>>) {
    let mut ranks: HashMap<(usize, usize), Vec<usize>> = HashMap::new();
    for (rank, slot) in order.iter().enumerate() {
        ranks.entry((slot.suite, slot.arm)).or_default().push(rank);
    }
    let ranks_of = |suite, arm| ranks.get(&(suite, arm)).map_or(&[][..], Vec::as_slice);
    let mut builder = RequirementsBuilder {
        plan,
        order,
        counters: Vec::new(),
        requirements: Vec::new(),
        at_risk: BTreeSet::new(),
    };
    let mut candidates = Vec::new();
    for (suite, planned) in plan.suites.iter().enumerate() {
        for (arm, candidate) in planned
            .arms
            .iter()
            .enumerate()
            .filter(|(_, it)| it.role == ArmRole::Candidate)
        {
            let trials = ranks_of(suite, arm);
            builder.add_gates(suite, arm, trials);
            candidates.extend(trials);
            let older = (planned.arms.iter()).position(|it| {
                it.role == ArmRole::OlderVersion && Some(&it.id) == candidate.against.as_ref()
            });
            if let Some(older) = older {
                builder.require([trials, ranks_of(suite, older)].concat(), None);
            }
        }
    }
    if let Some(floor) = plan.min_pass_rate {
        candidates.sort_unstable();
        let counter = builder.add_counter(Criterion::Passes, &candidates);
        builder.require_bounded(
            GatePosition::Overall,
            &Metric::PassRate,
            floor,
            vec![counter],
        );
    }
    let share = RISK / builder.at_risk.len() as f64;
    builder
        .at_risk
        .iter()
        .for_each(|&counter| builder.counters[counter].allow_risk(share));
    (builder.counters, builder.requirements)
}

impl<'a> RequirementsBuilder<'a, '_> {
    fn add_gates(&mut self, suite: usize, arm: usize, trials: &[usize]) {
        let planned = &self.plan.suites[suite];
        let mut shared = HashMap::new();
        for (position, gate) in planned.gates.iter().enumerate() {
            if let Some(criteria) = criteria(planned, gate) {
                let counter = |it| {
                    *shared
                        .entry(it)
                        .or_insert_with(|| self.add_counter(it, trials))
                };
                let counters = criteria.into_iter().map(counter).collect();
                self.require_bounded(
                    GatePosition::Arm {
                        suite,
                        arm,
                        gate: position,
                    },
                    &gate.metric,
                    gate.floor,
                    counters,
                );
            } else {
                let is_in_scope =
                    |case: &PlannedCase| !matches!(&gate.scope, Scope::Case(id) if *id != case.id);
                self.require(self.among(trials, is_in_scope), None);
            }
        }
    }

    fn among(&self, trials: &[usize], is_wanted: impl Fn(&PlannedCase) -> bool) -> Vec<usize> {
        let case = |slot: Slot| &self.plan.suites[slot.suite].cases[slot.case];
        trials
            .iter()
            .copied()
            .filter(|&rank| is_wanted(case(self.order[rank])))
            .collect()
    }

    fn add_counter(&mut self, criterion: Criterion, trials: &[usize]) -> usize {
        self.counters.push(OutcomeCounter::new(
            criterion,
            self.among(trials, |case| concerns(criterion, case)),
        ));
        self.counters.len() - 1
    }

    fn require_bounded(
        &mut self,
        at: GatePosition,
        metric: &'a Metric,
        floor: f64,
        mut counters: Vec<usize>,
    ) {
        counters.retain(|&counter| !self.counters[counter].trials.is_empty());
        let is_expected = |label| {
            counters
                .iter()
                .any(|&counter| self.counters[counter].criterion.label() == Some(label))
        };
        if !metric.label().is_none_or(is_expected) {
            return;
        }
        // No sample can show that nothing at all goes wrong, so such a floor has no use for a share of the risk.
        if floor < 1.0 {
            self.at_risk.extend(&counters);
        }
        let trials = counters
            .iter()
            .flat_map(|&counter| self.counters[counter].trials.clone())
            .collect();
        let mut gate = BoundedGate {
            at,
            metric,
            floor,
            counters,
            figure: Figure::default(),
        };
        gate.update(&self.counters);
        self.require(trials, Some(gate));
    }

    fn require(&mut self, mut trials: Vec<usize>, bounded: Option<BoundedGate<'a>>) {
        trials.sort_unstable_by(|a, b| b.cmp(a));
        self.requirements.push(Requirement { trials, bounded });
    }
}

fn concerns(criterion: Criterion, case: &PlannedCase) -> bool {
    let counted = |position: usize| case.checks.get(position).filter(|check| is_counted(check));
    match criterion {
        Criterion::Passes => case.checks.iter().any(is_counted),
        Criterion::Holds(position) => counted(position).is_some(),
        Criterion::Label(position, label) => counted(position)
            .is_some_and(|it| is_trigger(it) && it.expected_label.as_deref() == Some(label)),
    }
}

/// What to count for this gate. `None` if its metric is no function of such counts.
fn criteria(suite: &PlannedSuite, gate: &Gate) -> Option<Vec<Criterion>> {
    let checks = || {
        let all = suite
            .cases
            .iter()
            .flat_map(|case| case.checks.iter().enumerate());
        all.filter(|&(at, check)| {
            is_counted(check) && [Scope::Suite, Scope::Check(at)].contains(&gate.scope)
        })
    };
    let has_one_check =
        |case: &PlannedCase| case.checks.iter().filter(|check| is_counted(check)).count() <= 1;
    let is_of_triggers = |(_, check): (usize, &PlannedCheck)| is_trigger(check);
    let has_two_labels = match (&gate.scope, &gate.metric) {
        (Scope::Suite, Metric::PassRate) => return Some(vec![Criterion::Passes]),
        (Scope::Suite, Metric::Score) => {
            return suite
                .cases
                .iter()
                .all(has_one_check)
                .then(|| vec![Criterion::Passes]);
        }
        (&Scope::Check(at), Metric::PassRate | Metric::Score) => {
            return Some(vec![Criterion::Holds(at)]);
        }
        (Scope::Suite, metric) => metric.is_classification() && checks().any(is_of_triggers),
        (Scope::Check(_), metric) => metric.is_classification() && checks().all(is_of_triggers),
        (Scope::Case(_) | Scope::EveryCase, _) => false,
    };
    let labels = [YES, NO]
        .into_iter()
        .filter(|label| !matches!(&gate.metric, Metric::Recall(it) if it != label));
    let positions: BTreeSet<usize> = checks().map(|(at, _)| at).collect();
    has_two_labels.then(|| {
        labels
            .flat_map(|label| positions.iter().map(move |&at| Criterion::Label(at, label)))
            .collect()
    })
}
