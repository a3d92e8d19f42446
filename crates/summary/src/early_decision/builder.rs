//! Turns a plan's gates into requirements, each with the trials and counters that it depends on.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use skilltrial_core::{
    ArmRole, DrawRule, Gate, Metric, PlannedCase, PlannedCheck, PlannedSuite, RunPlan, Scope, Slot,
};
use skilltrial_stats::Figure;

use super::counter::{Criterion, OutcomeCounter};
use super::requirement::{BoundedGate, GatePosition, Requirement};
use super::risk::LowerBounds;
use crate::trials::{NO, YES, is_counted, is_trigger};

struct RequirementsBuilder<'a, 'o> {
    plan: &'a RunPlan,
    order: &'o [Slot],
    counters: Vec<OutcomeCounter>,
    requirements: Vec<Requirement<'a>>,
    /// The counters that share the risk, each with the number of counters of its gate.
    at_risk: BTreeMap<usize, usize>,
}

pub(super) fn build<'a>(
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
        at_risk: BTreeMap::new(),
    };
    let mut candidates = Vec::new();
    for (suite, planned) in plan.suites.iter().enumerate() {
        for (arm, candidate) in planned.arms.iter().enumerate() {
            if candidate.role != ArmRole::Candidate {
                continue;
            }
            let trials = ranks_of(suite, arm);
            builder.add_gates(suite, arm, trials);
            candidates.extend(trials);
            let older = (planned.arms.iter()).position(|other| {
                other.role == ArmRole::OlderVersion && Some(&other.id) == candidate.against.as_ref()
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
    for (&counter, &of_gate) in &builder.at_risk {
        let counter = &mut builder.counters[counter];
        let (trials, of_run) = (counter.trials.len(), builder.at_risk.len());
        counter.allow_risk(LowerBounds::new(plan.draw_rule, trials, of_gate, of_run));
    }
    (builder.counters, builder.requirements)
}

impl<'a> RequirementsBuilder<'a, '_> {
    fn add_gates(&mut self, suite: usize, arm: usize, trials: &[usize]) {
        let planned = &self.plan.suites[suite];
        let mut shared = HashMap::new();
        for (position, gate) in planned.gates.iter().enumerate() {
            if self.plan.draw_rule == DrawRule::ByGate {
                // A counter's risk depends on its gate.
                shared.clear();
            }
            if let Some(criteria) = criteria(planned, gate, self.plan.draw_rule) {
                let mut counters = Vec::new();
                for criterion in criteria {
                    let counter = shared
                        .entry(criterion)
                        .or_insert_with(|| self.add_counter(criterion, trials));
                    counters.push(*counter);
                }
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

    /// The ranks among `trials` whose case is wanted.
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

    /// Adds a requirement that these counters can decide before all its trials have run.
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
        // No sample can show that nothing at all goes wrong, so such a floor has no use for a share
        // of the risk.
        if floor < 1.0 {
            self.at_risk
                .extend(counters.iter().map(|&counter| (counter, counters.len())));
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

/// Whether this case's trials count towards the criterion.
fn concerns(criterion: Criterion, case: &PlannedCase) -> bool {
    let counted = |position: usize| case.checks.get(position).filter(|check| is_counted(check));
    match criterion {
        Criterion::Passes => case.checks.iter().any(is_counted),
        Criterion::Holds(position) => counted(position).is_some(),
        Criterion::EitherLabel(position) => [YES, NO]
            .into_iter()
            .any(|label| concerns(Criterion::Label(position, label), case)),
        Criterion::Label(position, label) => counted(position).is_some_and(|check| {
            is_trigger(check) && check.expected_label.as_deref() == Some(label)
        }),
    }
}

/// What to count for this gate. `None` if its metric is no function of such counts.
fn criteria(suite: &PlannedSuite, gate: &Gate, rule: DrawRule) -> Option<Vec<Criterion>> {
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
            // With one check to a case, the score is the pass rate.
            if !suite.cases.iter().all(has_one_check) {
                return None;
            }
            return Some(vec![Criterion::Passes]);
        }
        (&Scope::Check(at), Metric::PassRate | Metric::Score) => {
            return Some(vec![Criterion::Holds(at)]);
        }
        (Scope::Suite, metric) => metric.is_classification() && checks().any(is_of_triggers),
        (Scope::Check(_), metric) => metric.is_classification() && checks().all(is_of_triggers),
        (Scope::Case(_) | Scope::EveryCase, _) => false,
    };
    if !has_two_labels {
        return None;
    }
    let positions: BTreeSet<usize> = checks().map(|(at, _)| at).collect();
    // One count of both labels is bounded more tightly than the sum of two.
    if gate.metric == Metric::Accuracy && rule == DrawRule::ByGate {
        return Some(positions.into_iter().map(Criterion::EitherLabel).collect());
    }
    let mut criteria = Vec::new();
    for label in [YES, NO] {
        // A recall depends only on the cases that expect its label.
        if matches!(&gate.metric, Metric::Recall(recalled) if recalled != label) {
            continue;
        }
        for &position in &positions {
            criteria.push(Criterion::Label(position, label));
        }
    }
    Some(criteria)
}
