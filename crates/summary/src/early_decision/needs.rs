//! Which trials and counts each gate depends on.

use std::collections::{BTreeSet, HashMap};

use skilltrial_core::{
    ArmRole, Gate, Metric, PlannedCase, PlannedCheck, PlannedSuite, RunPlan, Scope,
};
use skilltrial_stats::{Figure, RISK};

use super::count::{Count, Subject};
use super::{Bounded, GateAt, Question, Slot};
use crate::trials::{NO, YES, is_counted, is_trigger};

struct Needs<'a, 'o> {
    plan: &'a RunPlan,
    order: &'o [Slot],
    counts: Vec<Count>,
    questions: Vec<Question<'a>>,
    /// The counts that share the risk.
    at_risk: BTreeSet<usize>,
}

pub(super) fn of<'a>(plan: &'a RunPlan, order: &[Slot]) -> (Vec<Count>, Vec<Question<'a>>) {
    let mut ranks: HashMap<(usize, usize), Vec<usize>> = HashMap::new();
    for (rank, place) in order.iter().enumerate() {
        ranks
            .entry((place.suite, place.arm))
            .or_default()
            .push(rank);
    }
    let ranks_of = |suite, arm| ranks.get(&(suite, arm)).map_or(&[][..], Vec::as_slice);
    let mut needs = Needs {
        plan,
        order,
        counts: Vec::new(),
        questions: Vec::new(),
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
            needs.add_gates(suite, arm, trials);
            candidates.extend(trials);
            let older = (planned.arms.iter()).position(|it| {
                it.role == ArmRole::OlderVersion && Some(&it.id) == candidate.against.as_ref()
            });
            if let Some(older) = older {
                needs.ask([trials, ranks_of(suite, older)].concat(), None);
            }
        }
    }
    if let Some(floor) = plan.min_pass_rate {
        candidates.sort_unstable();
        let count = needs.add_count(Subject::Passes, &candidates);
        needs.bound(GateAt::Overall, &Metric::PassRate, floor, vec![count]);
    }
    let share = RISK / needs.at_risk.len() as f64;
    needs
        .at_risk
        .iter()
        .for_each(|&count| needs.counts[count].allow(share));
    (needs.counts, needs.questions)
}

impl<'a> Needs<'a, '_> {
    fn add_gates(&mut self, suite: usize, arm: usize, trials: &[usize]) {
        let planned = &self.plan.suites[suite];
        let mut shared = HashMap::new();
        for (position, gate) in planned.gates.iter().enumerate() {
            if let Some(subjects) = subjects(planned, gate) {
                let count = |it| {
                    *shared
                        .entry(it)
                        .or_insert_with(|| self.add_count(it, trials))
                };
                let counts = subjects.into_iter().map(count).collect();
                self.bound(
                    GateAt::Arm {
                        suite,
                        arm,
                        gate: position,
                    },
                    &gate.metric,
                    gate.floor,
                    counts,
                );
            } else {
                let is_in_scope =
                    |case: &PlannedCase| !matches!(&gate.scope, Scope::Case(id) if *id != case.id);
                self.ask(self.among(trials, is_in_scope), None);
            }
        }
    }

    fn among(&self, trials: &[usize], is_wanted: impl Fn(&PlannedCase) -> bool) -> Vec<usize> {
        let case = |place: Slot| &self.plan.suites[place.suite].cases[place.case];
        trials
            .iter()
            .copied()
            .filter(|&rank| is_wanted(case(self.order[rank])))
            .collect()
    }

    fn add_count(&mut self, subject: Subject, trials: &[usize]) -> usize {
        self.counts.push(Count::new(
            subject,
            self.among(trials, |case| concerns(subject, case)),
        ));
        self.counts.len() - 1
    }

    fn bound(&mut self, at: GateAt, metric: &'a Metric, floor: f64, mut counts: Vec<usize>) {
        counts.retain(|&count| !self.counts[count].trials.is_empty());
        let is_expected = |label| {
            counts
                .iter()
                .any(|&count| self.counts[count].subject.label() == Some(label))
        };
        if !metric.label().is_none_or(is_expected) {
            return;
        }
        // No sample can show that nothing at all goes wrong, so such a floor has no use for a share of the risk.
        if floor < 1.0 {
            self.at_risk.extend(&counts);
        }
        let trials = counts
            .iter()
            .flat_map(|&count| self.counts[count].trials.clone())
            .collect();
        let mut gate = Bounded {
            at,
            metric,
            floor,
            counts,
            figure: Figure::default(),
        };
        gate.update(&self.counts);
        self.ask(trials, Some(gate));
    }

    fn ask(&mut self, mut trials: Vec<usize>, bounded: Option<Bounded<'a>>) {
        trials.sort_unstable_by(|a, b| b.cmp(a));
        self.questions.push(Question { trials, bounded });
    }
}

fn concerns(subject: Subject, case: &PlannedCase) -> bool {
    let counted = |position: usize| case.checks.get(position).filter(|check| is_counted(check));
    match subject {
        Subject::Passes => case.checks.iter().any(is_counted),
        Subject::Holds(position) => counted(position).is_some(),
        Subject::Label(position, label) => counted(position)
            .is_some_and(|it| is_trigger(it) && it.expected_label.as_deref() == Some(label)),
    }
}

/// What to count for this gate. `None` if its metric is no function of such counts.
fn subjects(suite: &PlannedSuite, gate: &Gate) -> Option<Vec<Subject>> {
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
        (Scope::Suite, Metric::PassRate) => return Some(vec![Subject::Passes]),
        (Scope::Suite, Metric::Score) => {
            return suite
                .cases
                .iter()
                .all(has_one_check)
                .then(|| vec![Subject::Passes]);
        }
        (&Scope::Check(at), Metric::PassRate | Metric::Score) => {
            return Some(vec![Subject::Holds(at)]);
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
            .flat_map(|label| positions.iter().map(move |&at| Subject::Label(at, label)))
            .collect()
    })
}
