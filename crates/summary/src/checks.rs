//! Figures for each check of a suite, and for each category of check.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde::Serialize;
use skilltrial_core::{Category, CheckIdentity, CheckKind, PlannedCheck};
use skilltrial_stats::Series;

use crate::accumulator::MetricAccumulator;
use crate::trials::{ArmTrials, CaseTrials, Mark, is_counted};
use crate::{ConfusionCell, IntervalEstimate, Metrics};

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct CheckSummary {
    pub description: String,
    pub kind: CheckKind,
    pub category: Option<Category>,
    /// False for a check that is shown but is in no rate and no gate.
    pub counted: bool,
    pub held: usize,
    pub measured: usize,
    /// In how many cases it held in one repeat and failed in another.
    pub flips: usize,
    pub metrics: Metrics,
    pub confusion: Vec<ConfusionCell>,
}

/// Checks of different cases that have the same key are the same check.
#[derive(PartialEq, Eq, Hash)]
enum CheckKey<'a> {
    Position(usize),
    Wording(CheckKind, &'a str),
}

/// The marks of one check, over all the cases that have it.
struct CheckGroup<'a> {
    /// The check as the first case words it.
    check: &'a PlannedCheck,
    accumulator: MetricAccumulator<'a>,
    /// The numbers of the cases in which it held in one repeat and failed in another.
    flipping_cases: BTreeSet<usize>,
}

/// Every arm of a suite gives the same checks in the same order.
pub(crate) fn summarize(arm: &ArmTrials) -> Vec<CheckSummary> {
    let mut group_numbers = HashMap::new();
    let mut groups: Vec<CheckGroup> = Vec::new();
    for (number, case) in arm.cases.iter().enumerate() {
        for (position, check) in case.case.checks.iter().enumerate() {
            let identity = match arm.suite.format.check_identity() {
                CheckIdentity::Position => CheckKey::Position(position),
                CheckIdentity::Wording => CheckKey::Wording(check.kind, &check.description),
            };
            let group_number = *group_numbers
                .entry((identity, is_counted(check)))
                .or_insert(groups.len());
            if group_number == groups.len() {
                groups.push(CheckGroup::new(check));
            }
            let group = &mut groups[group_number];
            for mark in case.trials.iter().filter_map(|trial| trial.mark(position)) {
                group.accumulator.add_mark(number, check, mark);
            }
            if flips(case, position) {
                group.flipping_cases.insert(number);
            }
        }
    }
    groups.iter().map(CheckGroup::summary).collect()
}

impl<'a> CheckGroup<'a> {
    fn new(check: &'a PlannedCheck) -> Self {
        Self {
            check,
            accumulator: MetricAccumulator::of_check(check),
            flipping_cases: BTreeSet::new(),
        }
    }

    fn summary(&self) -> CheckSummary {
        let count = self.accumulator.pass_count();
        CheckSummary {
            description: self.check.description.clone(),
            kind: self.check.kind,
            category: self.check.category,
            counted: is_counted(self.check),
            held: count.passed,
            measured: count.measured,
            flips: self.flipping_cases.len(),
            metrics: self.accumulator.check_metrics(),
            confusion: self.accumulator.confusion(),
        }
    }
}

/// Whether the check at this position held in one repeat of the case and failed in another.
fn flips(case: &CaseTrials, position: usize) -> bool {
    let mut has_held = false;
    let mut has_failed = false;
    for trial in &case.trials {
        // A forfeit fails every check, and so says nothing about this one.
        if trial.unforfeited_result().is_none() {
            continue;
        }
        match trial.mark(position).and_then(Mark::held) {
            Some(true) => has_held = true,
            Some(false) => has_failed = true,
            None => {}
        }
    }
    has_held && has_failed
}

/// The score over each category's checks, for the categories that have any.
pub(crate) fn categories(arm: &ArmTrials) -> BTreeMap<Category, IntervalEstimate> {
    let mut scores = BTreeMap::new();
    for category in [Category::Process, Category::Outcome, Category::Compliance] {
        if let Some(score) = score_over(arm, |check| check.category == Some(category)) {
            scores.insert(category, score);
        }
    }
    scores
}

/// The score over some of the checks, if any of them counts.
pub(crate) fn score_over(
    arm: &ArmTrials,
    chosen: impl Fn(&PlannedCheck) -> bool,
) -> Option<IntervalEstimate> {
    let mut series = Series::default();
    for (number, case) in arm.cases.iter().enumerate() {
        for trial in &case.trials {
            if let Some(score) = trial.score_of(&chosen) {
                series.add(number, score);
            }
        }
    }
    if series.is_empty() {
        return None;
    }
    Some(series.rate().into())
}
