//! Whether the skill was loaded when it should have been. Only its description decides that.

use std::collections::BTreeSet;

use skilltrial_core::text::count;
use skilltrial_core::{Metric, SuiteKind};

use super::{CandidateArm, Finding, FindingKind, percent};
use crate::{CheckFailure, Direction, Status};

const WIDEN: &str =
    "reword the description to cover these requests; the body is not read until the skill fires";
const NAME_ONLY: &str =
    "this agent showed the model only the skill's name, so no wording of the description can help";

pub(super) fn findings(candidate: &CandidateArm, is_name_only: bool) -> Vec<Finding> {
    let mut findings = Vec::new();
    findings.extend(forced(candidate));
    findings.extend(unfired(candidate));
    findings.extend(missed(candidate));
    findings.extend(fired_wrongly(candidate));
    if is_name_only {
        for finding in &mut findings {
            if finding.kind != FindingKind::NoHelpWhenForced {
                finding.advice = NAME_ONLY.to_owned();
            }
        }
    }
    findings
}

fn trigger_failures<'s>(
    candidate: &'s CandidateArm,
    expected: bool,
) -> Vec<(&'s String, &'s CheckFailure)> {
    let mut failures = Vec::new();
    for case in &candidate.summary.cases {
        let is_wanted = |failure: &&CheckFailure| failure.should_trigger == Some(expected);
        if let Some(failure) = case.failures.iter().find(is_wanted) {
            failures.push((&case.id, failure));
        }
    }
    failures
}

fn missed(candidate: &CandidateArm) -> Option<Finding> {
    let misses = trigger_failures(candidate, true);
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
    let kind = if is_false_firing_worse(candidate) {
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

/// Whether false firings are the greater fault, so that widening the description would do harm.
fn is_false_firing_worse(candidate: &CandidateArm) -> bool {
    let failed = |metric: Metric| {
        let mut results = candidate.summary.gates.iter();
        results.any(|result| result.status == Status::Fail && result.gate.metric == metric)
    };
    let rate = |metric: Metric| candidate.summary.value(metric).unwrap_or(1.0);
    if failed(Metric::recall_yes()) {
        return false;
    }
    failed(Metric::recall_no())
        || failed(Metric::precision_yes())
        || rate(Metric::recall_no()) < rate(Metric::recall_yes())
}

fn fired_wrongly(candidate: &CandidateArm) -> Option<Finding> {
    let cases: Vec<String> = trigger_failures(candidate, false)
        .into_iter()
        .map(|(id, _)| id.clone())
        .collect();
    if cases.is_empty() {
        return None;
    }
    let message = format!(
        "the skill fired on {} that it should leave",
        count(cases.len(), "request")
    );
    let advice = "narrow the description, and say in it what the skill is not for";
    Some(candidate.finding(FindingKind::FiredWrongly, message, advice, cases))
}

/// Task trials that went without the skill because the model never chose it.
fn unfired(candidate: &CandidateArm) -> Option<Finding> {
    if candidate.summary.kind != SuiteKind::Task {
        return None;
    }
    let skill = candidate.summary.skill.as_deref()?;
    if candidate.never_loaded() {
        let trials = count(candidate.summary.firing.chances, "task trial");
        let message =
            format!("{skill} never fired in {trials}, so they say nothing about its body");
        return Some(candidate.finding(FindingKind::NeverFired, message, WIDEN, Vec::new()));
    }
    let mut failed = 0;
    let mut unfired = 0;
    let mut cases = Vec::new();
    for case in &candidate.trials.cases {
        if case.should_trigger() == Some(false) {
            continue;
        }
        let mut unfired_in_case = 0;
        for trial in case.trials.iter().filter(|trial| trial.has_failed()) {
            failed += 1;
            if trial.loaded(Some(skill)) == Some(false) {
                unfired_in_case += 1;
            }
        }
        if unfired_in_case > 0 {
            unfired += unfired_in_case;
            cases.push(case.case.id.clone());
        }
    }
    if unfired * 2 <= failed {
        return None;
    }
    let message = format!(
        "{skill} did not fire in {unfired} of {}",
        count(failed, "failed trial")
    );
    Some(candidate.finding(FindingKind::FailsWhenNotFired, message, WIDEN, cases))
}

/// Tells "it never fired" from "it fired and did not help".
fn forced(candidate: &CandidateArm) -> Option<Finding> {
    let (forced, comparison) = candidate.forced?;
    let own_rate = candidate.summary.value(Metric::PassRate)?;
    let forced_rate = forced.value(Metric::PassRate)?;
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
    let is_shown =
        comparison.is_some_and(|comparison| comparison.pass_rate.verdict == Direction::Better);
    let does_better_forced = firing.fired < firing.chances && forced_rate > own_rate;
    let (kind, reading, advice) = match (does_better_forced, is_shown) {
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
