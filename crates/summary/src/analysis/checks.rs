//! Patterns in single checks: between the two arms, and between repeats.

use skilltrial_core::text::count;
use skilltrial_core::{ArmRole, CheckKind};

use super::{CandidateArm, Finding, FindingKind, first_and_rest};
use crate::CheckSummary;

pub(super) fn findings(candidate: &CandidateArm) -> Vec<Finding> {
    let mut findings = between_arms(candidate);
    findings.extend(fails_every_repeat(candidate));
    findings.extend(flips(candidate));
    findings.extend(fails(candidate));
    findings
}

fn tests_the_work(check: &CheckSummary) -> bool {
    check.counted && check.measured > 0 && check.kind != CheckKind::SkillTriggered
}

/// `Some(true)` if it held every time, `Some(false)` if it never did.
fn constant_outcome(check: &CheckSummary) -> Option<bool> {
    if !tests_the_work(check) {
        return None;
    }
    if check.held == check.measured {
        Some(true)
    } else if check.held == 0 {
        Some(false)
    } else {
        None
    }
}

fn between_arms(candidate: &CandidateArm) -> Vec<Finding> {
    let Some((baseline, _)) = candidate.baseline else {
        return Vec::new();
    };
    if candidate.never_loaded() {
        return Vec::new();
    }
    let is_without_skill = baseline.role == ArmRole::WithoutSkill;
    let (only_with, only_without) = if is_without_skill {
        (
            "only with the skill".to_owned(),
            "only without the skill".to_owned(),
        )
    } else {
        (
            format!("only in {}", candidate.summary.arm),
            format!("only in {}", baseline.arm),
        )
    };
    let passes = ["passes", "pass"];
    let pattern = |kind, wanted: (bool, bool), verb, place: &str, advice| {
        let pairs = candidate.summary.checks.iter().zip(&baseline.checks);
        let matching = pairs.filter(|(own, other)| {
            constant_outcome(own).zip(constant_outcome(other)) == Some(wanted)
        });
        let checks: Vec<String> = matching.map(|(own, _)| own.description.clone()).collect();
        let message = format!("{} {place}", first_and_rest(&checks, "check", verb)?);
        Some(candidate.finding(kind, message, advice, checks))
    };
    let harmful = "find the instruction in the skill that works against this";
    let unreachable = "make sure that the check can pass; if it can, teach it in the skill's body";
    let too_easy = "such a check does not test the skill";
    let mut findings = Vec::new();
    findings.extend(pattern(
        FindingKind::PassesOnlyWithout,
        (false, true),
        passes,
        &only_without,
        harmful,
    ));
    findings.extend(pattern(
        FindingKind::FailsInBoth,
        (false, false),
        ["fails", "fail"],
        "in both arms",
        unreachable,
    ));
    // Two versions of a skill are meant to agree, so this pattern counts only against no skill.
    if is_without_skill {
        findings.extend(pattern(
            FindingKind::PassesInBoth,
            (true, true),
            passes,
            "in both arms",
            too_easy,
        ));
    }
    findings.extend(pattern(
        FindingKind::PassesOnlyWith,
        (true, false),
        passes,
        &only_with,
        "keep what teaches this",
    ));
    findings
}

/// What to change when the work is wrong, which depends on whether a skill had a hand in it.
fn advice_for_wrong_work(candidate: &CandidateArm) -> &'static str {
    let firing = candidate.summary.firing;
    if firing.fired + firing.explicit > 0 {
        "the skill fired and the work still failed: revise its body, guided by the evidence"
    } else {
        "read the evidence for the failed checks: no skill under test had a hand in them"
    }
}

fn fails_every_repeat(candidate: &CandidateArm) -> Option<Finding> {
    let failing = candidate
        .summary
        .cases
        .iter()
        .filter(|case| case.always_fails());
    let cases: Vec<String> = failing.map(|case| case.id.clone()).collect();
    let message = format!(
        "case {} in every repeat",
        first_and_rest(&cases, "case", ["fails", "fail"])?
    );
    Some(candidate.finding(
        FindingKind::FailsEveryRepeat,
        message,
        advice_for_wrong_work(candidate),
        cases,
    ))
}

fn flips(candidate: &CandidateArm) -> Option<Finding> {
    let flipping = candidate
        .summary
        .checks
        .iter()
        .filter(|check| tests_the_work(check) && check.flips > 0);
    let checks: Vec<String> = flipping.map(|check| check.description.clone()).collect();
    let message = format!(
        "{} between repeats",
        first_and_rest(&checks, "check", ["flips", "flip"])?
    );
    let advice = "make the instruction behind it plainer, or the check less open to chance";
    Some(candidate.finding(FindingKind::Flips, message, advice, checks))
}

fn fails(candidate: &CandidateArm) -> Option<Finding> {
    let failing = candidate
        .summary
        .checks
        .iter()
        .filter(|check| tests_the_work(check) && check.held < check.measured);
    let checks: Vec<String> = failing.map(|check| check.description.clone()).collect();
    if checks.is_empty() {
        return None;
    }
    let message = format!("{} failed at least once", count(checks.len(), "check"));
    Some(candidate.finding(
        FindingKind::CheckFails,
        message,
        advice_for_wrong_work(candidate),
        checks,
    ))
}
