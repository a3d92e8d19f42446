//! Holds a skill to its gates once more, with the requests of the skills beside it as further
//! negatives.
//!
//! The gates must also hold on its own cases alone, since many easy negatives would hide its near
//! misses.

use std::collections::{HashMap, HashSet};

use skilltrial_core::{ArmRole, Metric, Scope};
use skilltrial_stats::ObservedLabel;

use super::{meant_for, side_by_side};
use crate::accumulator::MetricAccumulator;
use crate::trials::{ArmTrials, NO, YES};
use crate::{GateResult, Status, SuiteSummary};

/// Adds each gate that does worse this way than on the suite's own cases.
pub(crate) fn gate_on_competing(arms: &[ArmTrials], summaries: &mut [SuiteSummary]) {
    let mut added = HashMap::new();
    for group in side_by_side(arms).iter().filter(|group| group.len() > 1) {
        for own in group {
            if own.arm.role == ArmRole::Candidate
                && let Some(accumulator) = with_competing_requests(own, group)
            {
                added.insert((&own.suite.id, own.arm.id.name()), accumulator);
            }
        }
    }
    for summary in summaries {
        let Some(accumulator) = added.get(&(&summary.id, &summary.arm)) else {
            continue;
        };
        let is_about_negatives = |own: &&GateResult| {
            let is_on_the_skill = own.gate.scope == Scope::Suite
                || (own.gate.scope == Scope::Check(0) && summary.checks.len() == 1);
            is_on_the_skill
                && own.gate.metric.is_classification()
                && own.gate.metric != Metric::recall_yes()
        };
        let mut worse = Vec::new();
        for own in summary.gates.iter().filter(is_about_negatives) {
            let again = GateResult {
                with_competing: true,
                check: own.check.clone(),
                ..GateResult::new(&own.gate, accumulator)
            };
            if again.status > own.status.max(Status::Pass) {
                worse.push(again);
            }
        }
        summary.gates.extend(worse);
    }
}

/// The arm's own results, plus the other skills' requests as negatives.
/// It is `None` if no other skill's request competes.
fn with_competing_requests<'a>(
    own: &ArmTrials<'a>,
    group: &[&ArmTrials<'a>],
) -> Option<MetricAccumulator<'a>> {
    let skill = own.suite.skill.as_deref()?;
    let (same, others): (Vec<&&ArmTrials>, Vec<_>) = group
        .iter()
        .partition(|arm| arm.suite.skill.as_deref() == Some(skill));
    // Where the skill's own tests have the request too, their label stands.
    let labelled: HashSet<_> = same
        .iter()
        .flat_map(|arm| &arm.suite.cases)
        .map(|case| &case.prompt)
        .collect();
    let competing = others.iter().flat_map(|other| &other.cases).filter(|case| {
        let wanted = meant_for(case.case);
        !wanted.is_empty() && !wanted.contains(skill) && !labelled.contains(&case.case.prompt)
    });
    let mut competing = competing.peekable();
    competing.peek()?;
    let mut accumulator = MetricAccumulator::of_trials(&Vec::from_iter(&own.cases));
    for (number, case) in (own.cases.len()..).zip(competing) {
        for trial in case.trials.iter().filter(|trial| !trial.is_explicit()) {
            let observed = match trial.loaded(Some(skill)) {
                Some(true) => ObservedLabel::Label(YES),
                Some(false) => ObservedLabel::Label(NO),
                None => ObservedLabel::Missing,
            };
            accumulator.add_negative(number, observed);
        }
    }
    Some(accumulator)
}
