//! Every planned trial with what it counts for. All figures and exports start from here.

use std::collections::HashMap;

use serde::Serialize;
use skilltrial_core::{
    ArmRole, Cause, CheckKind, Manifest, Outcome, PlannedArm, PlannedCase, PlannedCheck,
    PlannedSuite, TrialResult, Unmeasured,
};
use skilltrial_stats::{Observation, ObservedLabel, Range};

/// One suite on one arm.
pub struct ArmTrials<'a> {
    pub suite: &'a PlannedSuite,
    pub arm: &'a PlannedArm,
    /// The cases, in the suite's order.
    pub cases: Vec<CaseTrials<'a>>,
}

/// The repeats of one case on one arm.
pub struct CaseTrials<'a> {
    pub case: &'a PlannedCase,
    pub trials: Vec<MarkedTrial<'a>>,
}

pub struct MarkedTrial<'a> {
    /// Repeats are numbered from 0.
    pub repeat: u32,
    /// `None` if it was skipped.
    pub result: Option<&'a TrialResult>,
    /// One for each check of the case, in order.
    pub marks: Vec<(&'a PlannedCheck, Mark<'a>)>,
}

/// What one check counts for in one trial.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mark<'a> {
    Scored {
        score: f64,
        held: bool,
        observed: Option<&'a str>,
        evidence: &'a str,
    },
    Missing,
    NotApplicable,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct PassCount {
    pub passed: usize,
    pub measured: usize,
}

/// `planned` is the sum of the next three, and `reused` is part of `measured`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct TrialCounts {
    pub planned: usize,
    pub measured: usize,
    pub unmeasured: usize,
    pub skipped: usize,
    pub reused: usize,
}

/// The trials of each suite and arm, in the manifest's order. Of two results for one trial the
/// later counts.
pub fn line_up<'a>(manifest: &'a Manifest, results: &'a [TrialResult]) -> Vec<ArmTrials<'a>> {
    let case_of =
        |result: &'a TrialResult| (&*result.key.suite, &*result.key.arm, &*result.key.case);
    let mut by_case: HashMap<_, Vec<&TrialResult>> = HashMap::new();
    // A case's repeats mostly lie together, and hashing its key once for all of them is much faster.
    for repeats in results.chunk_by(|one, other| one.key.is_repeat_of(&other.key)) {
        by_case
            .entry(case_of(&repeats[0]))
            .or_default()
            .extend(repeats);
    }
    let mut arms = Vec::new();
    for suite in &manifest.plan.suites {
        for arm in &suite.arms {
            let mut cases = Vec::with_capacity(suite.cases.len());
            for case in &suite.cases {
                let mut by_repeat = vec![None; arm.repeats as usize];
                let key = (suite.id.as_str(), arm.id.name(), case.id.as_str());
                for &result in by_case.get(&key).into_iter().flatten() {
                    if let Some(place) = by_repeat.get_mut(result.key.repeat as usize) {
                        *place = Some(result);
                    }
                }
                let marked = |(repeat, result)| MarkedTrial::new(case, repeat, result);
                let mut trials = Vec::from_iter((0..).zip(by_repeat).map(marked));
                if matches!(arm.role, ArmRole::WithoutSkill | ArmRole::Baseline) {
                    trials.iter_mut().for_each(MarkedTrial::excuse_uncompared);
                }
                cases.push(CaseTrials { case, trials });
            }
            arms.push(ArmTrials { suite, arm, cases });
        }
    }
    arms
}

/// Splits what [`line_up`] gives into the arms of each suite.
pub fn by_suite<'t, 'a>(arms: &'t [ArmTrials<'a>]) -> impl Iterator<Item = &'t [ArmTrials<'a>]> {
    arms.chunk_by(|a, b| std::ptr::eq(a.suite, b.suite))
}

impl<'a> ArmTrials<'a> {
    pub fn trials(&self) -> impl Iterator<Item = &MarkedTrial<'a>> {
        self.cases.iter().flat_map(|case| &case.trials)
    }

    /// The arm that this one is compared with, among those of its suite.
    pub fn baseline<'t>(&self, arms: &'t [Self]) -> Option<&'t Self> {
        arms.iter()
            .find(|other| Some(&other.arm.id) == self.arm.against.as_ref())
    }

    /// The models that answered, else the one that was asked for.
    pub fn models(&self) -> Vec<String> {
        let mut models: Vec<&String> = self
            .trials()
            .filter_map(|trial| trial.usable_result()?.model.as_ref())
            .collect();
        models.sort_unstable();
        models.dedup();
        if models.is_empty() {
            self.arm.model.iter().cloned().collect()
        } else {
            models.into_iter().cloned().collect()
        }
    }
}

impl CaseTrials<'_> {
    /// How many trials passed, and how many were measured and count.
    pub fn pass_count(&self) -> PassCount {
        let mut count = PassCount::default();
        for pass in self.trials.iter().filter_map(|trial| trial.pass()?.value()) {
            count.measured += 1;
            count.passed += usize::from(pass > 0.0);
        }
        count
    }

    /// Whether some skill is meant to fire, if the case checks that at all.
    pub fn should_trigger(&self) -> Option<bool> {
        let mut triggers = self.case.checks.iter().filter(|check| is_trigger(check));
        if triggers
            .clone()
            .any(|check| check.expected_label.as_deref() == Some(YES))
        {
            Some(true)
        } else if triggers.next().is_some() || self.case.forbids_skills {
            Some(false)
        } else {
            None
        }
    }
}

impl<'a> MarkedTrial<'a> {
    pub(crate) fn new(case: &'a PlannedCase, repeat: u32, result: Option<&'a TrialResult>) -> Self {
        let usable = result.filter(|result| result.unmeasured.is_none());
        let mark = |position, check| {
            usable.map_or(Mark::Missing, |result| Mark::new(result, position, check))
        };
        let marks = case
            .checks
            .iter()
            .enumerate()
            .map(|(position, check)| (check, mark(position, check)));
        Self {
            repeat,
            result,
            marks: marks.collect(),
        }
    }

    /// A baseline is not held to the checks that only an arm with the skill can pass.
    fn excuse_uncompared(&mut self) {
        for (check, mark) in &mut self.marks {
            if check.is_uncompared {
                *mark = Mark::NotApplicable;
            }
        }
    }

    /// Its result, if the agent's part of it stands. Some of its checks may still be unmeasured.
    pub fn usable_result(&self) -> Option<&'a TrialResult> {
        self.result.filter(|result| result.unmeasured.is_none())
    }

    /// Its usable result, unless the trial was forfeited.
    pub(crate) fn unforfeited_result(&self) -> Option<&'a TrialResult> {
        self.usable_result()
            .filter(|result| result.forfeited.is_none())
    }

    /// The mark of the check at this position.
    pub(crate) fn mark(&self, position: usize) -> Option<Mark<'a>> {
        self.marks.get(position).map(|&(_, mark)| mark)
    }

    /// Whether it was measured and did not pass.
    pub(crate) fn has_failed(&self) -> bool {
        self.pass().and_then(Observation::value) == Some(0.0)
    }

    pub fn is_measured(&self) -> bool {
        self.usable_result().is_some() && self.counted().all(|(_, mark)| mark != Mark::Missing)
    }

    /// Why a trial that was started is not measured.
    pub fn fault(&self) -> Option<Unmeasured> {
        let result = self.result?;
        result.unmeasured.clone().or_else(|| {
            let position = self
                .marks
                .iter()
                .position(|(check, mark)| is_counted(check) && *mark == Mark::Missing)?;
            Some(match result.outcome(position) {
                Some(Outcome::Unmeasured(fault)) => fault.clone(),
                _ => Unmeasured::new(Cause::CheckBroken, "the check was never graded"),
            })
        })
    }

    /// The checks that have weight and apply to this trial.
    pub fn counted(&self) -> impl Iterator<Item = (&'a PlannedCheck, Mark<'a>)> {
        self.marks
            .iter()
            .copied()
            .filter(|(check, mark)| is_counted(check) && *mark != Mark::NotApplicable)
    }

    /// 1 if every counted check held, else 0. `None` if no check counts.
    pub fn pass(&self) -> Option<Observation> {
        self.pass_of(|_| true)
    }

    /// The pass over the checks by which arms are compared.
    pub(crate) fn compared_pass(&self) -> Option<Observation> {
        self.pass_of(|check| !check.is_uncompared)
    }

    /// The score over the same checks.
    pub(crate) fn compared_score(&self) -> Option<Observation> {
        self.score_of(|check| !check.is_uncompared)
    }

    fn pass_of(&self, chosen: impl Fn(&PlannedCheck) -> bool) -> Option<Observation> {
        let checks = || self.counted().filter(|(check, _)| chosen(check));
        checks().next()?;
        let failed = checks().any(|(_, mark)| mark.held() == Some(false));
        let could_pass = Range {
            low: 0.0,
            high: f64::from(!failed),
        };
        Some(if self.is_measured() {
            Observation::from(!failed)
        } else {
            Observation::Missing(could_pass)
        })
    }

    /// The weighted share of counted checks that held. `None` if no check counts.
    pub fn score(&self) -> Option<Observation> {
        self.score_of(|_| true)
    }

    /// The score over the checks that are `chosen`.
    pub fn score_of(&self, chosen: impl Fn(&PlannedCheck) -> bool) -> Option<Observation> {
        let checks = || self.counted().filter(|(check, _)| chosen(check));
        // Weights are scaled first, since their sum could overflow.
        let heaviest = checks().map(|(check, _)| check.weight).reduce(f64::max)?;
        let mut total = 0.0;
        let mut held = 0.0;
        let mut not_failed = 0.0;
        for (check, mark) in checks() {
            let weight = check.weight / heaviest;
            total += weight;
            let earned = match mark {
                Mark::Scored { score, .. } if check.counts_by_score => Some(score),
                _ => mark.held().map(f64::from),
            };
            held += weight * earned.unwrap_or(0.0);
            not_failed += weight * earned.unwrap_or(1.0);
        }
        if checks().any(|(_, mark)| mark == Mark::Missing) {
            return Some(Observation::Missing(Range {
                low: held / total,
                high: not_failed / total,
            }));
        }
        Some(Observation::Measured(held / total))
    }

    /// Whether the skill with this name, or any skill if there is none, was loaded by any means.
    pub fn loaded(&self, skill: Option<&str>) -> Option<bool> {
        let mut activations = self.usable_result()?.activations.iter();
        Some(activations.any(|activation| skill.is_none_or(|skill| activation.skill == skill)))
    }

    /// Whether the prompt called a skill by `/name`.
    pub fn is_explicit(&self) -> bool {
        self.usable_result().is_some_and(|result| {
            result
                .activations
                .iter()
                .any(|activation| activation.explicit)
        })
    }
}

impl<'a> Mark<'a> {
    fn new(result: &'a TrialResult, position: usize, check: &PlannedCheck) -> Self {
        let outcome = result.outcome(position);
        let observed = match outcome {
            Some(Outcome::Scored { observed_label, .. }) => observed_label.as_deref(),
            _ => None,
        };
        match (outcome, &result.forfeited) {
            (Some(Outcome::NotApplicable { .. }), _) => Self::NotApplicable,
            (_, Some(reason)) => {
                // A forfeit takes away a right label, but does not hide a wrong one.
                let observed =
                    observed.filter(|&label| Some(label) != check.expected_label.as_deref());
                Self::Scored {
                    score: 0.0,
                    held: false,
                    observed,
                    evidence: reason,
                }
            }
            (
                Some(Outcome::Scored {
                    score, evidence, ..
                }),
                None,
            ) => Self::Scored {
                score: score.get(),
                held: check.holds(score.get()),
                observed,
                evidence,
            },
            (Some(Outcome::Unmeasured(_)) | None, None) => Self::Missing,
        }
    }

    /// What a classifying check saw. `None` where it does not apply.
    pub(crate) fn observed(self, expected: &'a str) -> Option<ObservedLabel<'a>> {
        Some(match self {
            Self::Scored {
                observed: Some(label),
                ..
            } => ObservedLabel::Label(label),
            // A person's grade may name no label.
            Self::Scored {
                held: true, score, ..
            } if score > 0.0 => ObservedLabel::Label(expected),
            Self::Scored { .. } => ObservedLabel::Nothing,
            Self::Missing => ObservedLabel::Missing,
            Self::NotApplicable => return None,
        })
    }

    pub fn held(self) -> Option<bool> {
        match self {
            Self::Scored { held, .. } => Some(held),
            Self::Missing | Self::NotApplicable => None,
        }
    }
}

impl TrialCounts {
    pub(crate) fn of<'t, 'a: 't>(trials: impl Iterator<Item = &'t MarkedTrial<'a>>) -> Self {
        let mut counts = Self::default();
        for trial in trials {
            counts.planned += 1;
            match trial.result {
                None => counts.skipped += 1,
                Some(result) if trial.is_measured() => {
                    counts.measured += 1;
                    counts.reused += usize::from(result.reused);
                }
                Some(_) => counts.unmeasured += 1,
            }
        }
        counts
    }
}

pub(crate) const YES: &str = "yes";
pub(crate) const NO: &str = "no";

pub(crate) fn is_trigger(check: &PlannedCheck) -> bool {
    check.kind == CheckKind::SkillTriggered
}

/// A check with no weight is shown, but is in no rate and no gate.
pub(crate) fn is_counted(check: &PlannedCheck) -> bool {
    check.weight > 0.0
}
