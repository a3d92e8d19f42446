//! Whether the skill was loaded when it should have been. Only its description decides that.

use std::collections::BTreeSet;

use skilltrial_core::SuiteKind;
use skilltrial_core::text::count;

use super::{CandidateArm, Finding, FindingKind, percent};
use crate::{CheckFailure, Direction, Status};

const WIDEN: &str =
    "reword the description to cover these requests; the body is not read until the skill fires";
const NAME_ONLY: &str =
    "this agent showed the model only the skill's name, so no wording of the description can help";

pub(super) fn findings(
    candidate: &CandidateArm,
    is_name_only: bool,
) -> impl Iterator<Item = Finding> {
    let findings = [
        forced(candidate),
        unfired(candidate),
        missed(candidate),
        fired_wrongly(candidate),
    ];
    findings
        .into_iter()
        .flatten()
        .map(move |finding| match finding.kind {
            FindingKind::NoHelpWhenForced => finding,
            _ if is_name_only => Finding {
                advice: NAME_ONLY.to_owned(),
                ..finding
            },
            _ => finding,
        })
}

fn trigger_failures<'s>(
    candidate: &'s CandidateArm,
    expected: bool,
) -> Vec<(&'s String, &'s CheckFailure)> {
    let cases = candidate.summary.cases.iter();
    cases
        .filter_map(|case| {
            Some((
                &case.id,
                case.failures
                    .iter()
                    .find(|it| it.should_trigger == Some(expected))?,
            ))
        })
        .collect()
}

fn missed(candidate: &CandidateArm) -> Option<Finding> {
    let misses = trigger_failures(candidate, true);
    // Where only false firings fail a gate, widening the description would make matters worse.
    let failed = |metric: &str| {
        candidate
            .summary
            .gates
            .iter()
            .any(|it| it.status == Status::Fail && it.gate.metric.to_string() == metric)
    };
    let rate = |metric| candidate.summary.value(metric).unwrap_or(1.0);
    let is_lesser_fault = !failed("recall.yes")
        && (failed("recall.no")
            || failed("precision.yes")
            || rate("recall.no") < rate("recall.yes"));
    let is_told_as_unfired = candidate.summary.kind == SuiteKind::Task && candidate.never_loaded();
    if misses.is_empty() || is_told_as_unfired {
        return None;
    }
    let rivals: BTreeSet<&str> = misses
        .iter()
        .flat_map(|(_, miss)| &miss.fired_instead)
        .map(String::as_str)
        .collect();
    let advice = match rivals.first() {
        Some(rival) => {
            format!(
                "reword the description to cover the missed requests, and to set it apart from {rival}"
            )
        }
        None => "reword the description to cover the missed requests".to_owned(),
    };
    let message = format!(
        "the skill missed {} that it should take",
        count(misses.len(), "request")
    );
    let kind = if is_lesser_fault {
        FindingKind::AlsoMissed
    } else {
        FindingKind::Missed
    };
    Some(candidate.finding(
        kind,
        message,
        &advice,
        misses.iter().map(|(id, _)| (*id).clone()).collect(),
    ))
}

fn fired_wrongly(candidate: &CandidateArm) -> Option<Finding> {
    let cases: Vec<String> = trigger_failures(candidate, false)
        .into_iter()
        .map(|(id, _)| id.clone())
        .collect();
    let message = format!(
        "the skill fired on {} that it should leave",
        count(cases.len(), "request")
    );
    let advice = "narrow the description, and say in it what the skill is not for";
    (!cases.is_empty())
        .then(|| candidate.finding(FindingKind::FiredWrongly, message, advice, cases))
}

/// Task trials that went without the skill because the model never chose it.
fn unfired(candidate: &CandidateArm) -> Option<Finding> {
    let skill = candidate
        .summary
        .skill
        .as_deref()
        .filter(|_| candidate.summary.kind == SuiteKind::Task)?;
    if candidate.never_loaded() {
        let trials = count(candidate.summary.firing.chances, "task trial");
        let message =
            format!("{skill} never fired in {trials}, so they say nothing about its body");
        return Some(candidate.finding(FindingKind::NeverFired, message, WIDEN, Vec::new()));
    }
    let (mut failed, mut unfired, mut cases) = (0, 0, Vec::new());
    for case in candidate
        .trials
        .cases
        .iter()
        .filter(|case| case.should_trigger() != Some(false))
    {
        let failures = || {
            case.trials
                .iter()
                .filter(|trial| trial.pass().and_then(|pass| pass.value()) == Some(0.0))
        };
        let without = failures()
            .filter(|trial| trial.loaded(Some(skill)) == Some(false))
            .count();
        failed += failures().count();
        unfired += without;
        cases.extend((without > 0).then(|| case.case.id.clone()));
    }
    let message = format!(
        "{skill} did not fire in {unfired} of {}",
        count(failed, "failed trial")
    );
    (unfired * 2 > failed)
        .then(|| candidate.finding(FindingKind::FailsWhenNotFired, message, WIDEN, cases))
}

/// Tells "it never fired" from "it fired and did not help".
fn forced(candidate: &CandidateArm) -> Option<Finding> {
    let (forced, comparison) = candidate.forced?;
    let (own_rate, forced_rate) = (
        candidate.summary.value("pass_rate")?,
        forced.value("pass_rate")?,
    );
    if own_rate >= 1.0 {
        return None;
    }
    let firing = candidate.summary.firing;
    let figures = format!(
        "loaded by force it passes {}; left to the model it fired in {} of {} and passes {}",
        percent(forced_rate),
        firing.fired,
        count(firing.chances, "trial"),
        percent(own_rate)
    );
    let is_shown = comparison.is_some_and(|it| it.pass_rate.verdict == Direction::Better);
    let (kind, reading, advice) = match (
        firing.fired < firing.chances && forced_rate > own_rate,
        is_shown,
    ) {
        (true, true) => (
            FindingKind::HelpsWhenForced,
            "the skill helps, but fires too seldom",
            WIDEN,
        ),
        (true, false) => (
            FindingKind::HelpsWhenForced,
            "the skill may help when it fires, though that is not shown",
            WIDEN,
        ),
        (false, _) => (
            FindingKind::NoHelpWhenForced,
            "firing is not what holds the skill back",
            "revise the body: the failures remain when the skill is loaded",
        ),
    };
    Some(candidate.finding(kind, format!("{reading}: {figures}"), advice, Vec::new()))
}
