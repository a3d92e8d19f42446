//! What the trials suggest doing. Each module looks for one family of patterns in a candidate arm.

mod checks;
mod files;
mod firing;
mod worth;

use std::collections::HashMap;

use serde::Serialize;
use skilltrial_core::text::{check_in_words, count, one_line, shorten};
use skilltrial_core::{ArmRole, Listed, SuiteKind};

use crate::trials::{ArmTrials, by_suite};
use crate::{Comparison, SuiteSummary, Summary};

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Finding {
    pub kind: FindingKind,
    pub suite: String,
    pub arm: String,
    /// What was seen.
    pub message: String,
    /// What to do about it.
    pub advice: String,
    /// All the cases, checks or files that it is about.
    pub subjects: Vec<String>,
}

/// The kinds are declared in the order in which they deserve attention.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum FindingKind {
    Regressed,
    HelpsWhenForced,
    NoHelpWhenForced,
    NeverFired,
    Missed,
    FiredWrongly,
    /// Misses, where false firings are the greater fault.
    AlsoMissed,
    FailsWhenNotFired,
    Harms,
    PassesOnlyWithout,
    FailsInBoth,
    FailsEveryRepeat,
    Flips,
    CheckFails,
    /// A script of the skill's own fails whenever it is run, in many trials.
    ScriptFails,
    /// The trials can neither show a gain nor speak against one.
    TooFewTrials,
    Retire,
    CostWithoutGain,
    PassesInBoth,
    UnreadFiles,
    RepeatedScript,
    WorkflowFidelity,
    Keep,
    CostOfGain,
    PassesOnlyWith,
}

impl FindingKind {
    /// Whether it explains failed trials, as opposed to describing the skill or its tests.
    pub fn is_fault(self) -> bool {
        self <= Self::CheckFails
    }
}

/// A candidate arm, and the other arms of its suite that it can be compared with.
struct CandidateArm<'t, 'a> {
    trials: &'t ArmTrials<'a>,
    summary: &'t SuiteSummary,
    baseline: Option<(&'t SuiteSummary, &'t Comparison)>,
    /// The arm with the skill loaded by force, and its own comparison.
    forced: Option<(&'t SuiteSummary, Option<&'t Comparison>)>,
}

impl CandidateArm<'_, '_> {
    fn finding(
        &self,
        kind: FindingKind,
        message: String,
        advice: &str,
        subjects: Vec<String>,
    ) -> Finding {
        let suite = self.summary.id.clone();
        let arm = self.summary.arm.clone();
        Finding {
            kind,
            suite,
            arm,
            message,
            advice: advice.to_owned(),
            subjects,
        }
    }

    /// The baseline, if it is the agent without the skill.
    fn without_skill(&self) -> Option<(&SuiteSummary, &Comparison)> {
        self.baseline
            .filter(|(baseline, _)| baseline.role == ArmRole::WithoutSkill)
    }

    /// Whether there is a skill under test that no trial loaded. Its body then explains nothing.
    fn never_loaded(&self) -> bool {
        let firing = self.summary.firing;
        self.summary.skill.is_some() && firing.chances > 0 && firing.fired + firing.explicit == 0
    }
}

pub(crate) fn findings(arms: &[ArmTrials], summary: &Summary) -> Vec<Finding> {
    let suites: HashMap<_, _> = summary
        .suites
        .iter()
        .map(|suite| ((&suite.id, suite.arm.as_str()), suite))
        .collect();
    let comparisons: HashMap<_, _> = summary
        .comparisons
        .iter()
        .map(|comparison| ((&comparison.suite, comparison.arm.as_str()), comparison))
        .collect();
    let mut findings: Vec<Finding> = summary
        .all_comparisons()
        .filter_map(worth::regressed)
        .collect();
    for suite in by_suite(arms) {
        for trials in suite
            .iter()
            .filter(|arm| arm.arm.role == ArmRole::Candidate)
        {
            let summary_of =
                |arm: &ArmTrials| suites.get(&(&arm.suite.id, arm.arm.id.name())).copied();
            let comparison_of = |arm: &ArmTrials| {
                comparisons
                    .get(&(&arm.suite.id, arm.arm.id.name()))
                    .copied()
            };
            let is_name_only =
                summary_of(trials).and_then(|arm| summary.listed(arm)) == Some(Listed::NameOnly);
            let Some(summary) = summary_of(trials) else {
                continue;
            };
            let forced = suite.iter().find(|other| {
                other.arm.role == ArmRole::Forced
                    && (other.arm.agent, &other.arm.model) == (trials.arm.agent, &trials.arm.model)
            });
            let candidate = CandidateArm {
                trials,
                summary,
                baseline: trials
                    .baseline(suite)
                    .and_then(summary_of)
                    .zip(comparison_of(trials)),
                forced: forced
                    .and_then(|forced| Some((summary_of(forced)?, comparison_of(forced)))),
            };
            findings.extend(firing::findings(&candidate, is_name_only));
            if summary.kind == SuiteKind::Task {
                findings.extend(checks::findings(&candidate));
                findings.extend(files::findings(&candidate));
                findings.extend(worth::findings(&candidate));
            }
        }
    }
    findings.sort_by_key(|finding| finding.kind);
    findings
}

/// `"a" passes` or `"a" and 2 more checks pass`, from the verb's two forms.
fn first_and_rest(subjects: &[String], noun: &str, [one, many]: [&str; 2]) -> Option<String> {
    let (first, rest) = subjects.split_first()?;
    let first = shorten(&one_line(&check_in_words(first)), 60);
    Some(match rest.len() {
        0 => format!("\"{first}\" {one}"),
        more => {
            format!(
                "\"{first}\" and {} {many}",
                count(more, &format!("more {noun}"))
            )
        }
    })
}

fn percent(share: f64) -> String {
    let mut points = (share * 100.0).round();
    // Rounding must not turn "nearly" into "always" or "never".
    if share > 0.0 && share < 1.0 - 1e-9 {
        points = points.clamp(1.0, 99.0);
    }
    format!("{points}%")
}
