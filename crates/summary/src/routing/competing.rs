//! Holds a skill to its gates once more, with the requests of the skills beside it as further negatives.
//!
//! The gates must also hold on its own cases alone, since many easy negatives would hide its near misses.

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
        let candidates = group
            .iter()
            .filter(|own| own.arm.role == ArmRole::Candidate);
        added.extend(
            candidates
                .filter_map(|own| Some(((&own.suite.id, own.arm.id.name()), pooled(own, group)?))),
        );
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
                && own.gate.metric != Metric::Recall(YES.into())
        };
        let worse = summary
            .gates
            .iter()
            .filter(is_about_negatives)
            .filter_map(|own| {
                let again = GateResult {
                    with_competing: true,
                    check: own.check.clone(),
                    ..GateResult::new(&own.gate, accumulator)
                };
                (again.status > own.status.max(Status::Pass)).then_some(again)
            });
        summary.gates.extend(Vec::from_iter(worse));
    }
}

/// `None` if no other skill's request competes.
fn pooled<'a>(own: &ArmTrials<'a>, group: &[&ArmTrials<'a>]) -> Option<MetricAccumulator<'a>> {
    let skill = own.suite.skill.as_deref()?;
    let (same, others): (Vec<&&ArmTrials>, Vec<_>) = group
        .iter()
        .partition(|it| it.suite.skill.as_deref() == Some(skill));
    // Where the skill's own tests have the request too, their label stands.
    let labelled: HashSet<_> = same
        .iter()
        .flat_map(|it| &it.suite.cases)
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
            let fired = trial.loaded(Some(skill));
            accumulator.add_negative(
                number,
                fired.map_or(ObservedLabel::Missing, |it| {
                    ObservedLabel::Label(if it { YES } else { NO })
                }),
            );
        }
    }
    Some(accumulator)
}
