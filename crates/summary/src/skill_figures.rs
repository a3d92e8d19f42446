//! One skill's figures over several suites together, as a row of an audit shows them.
//!
//! Trials that were never started are left out here. The order of trials does not depend on their
//! results, so what a cap let through is a fair sample.

use std::collections::BTreeMap;

use skilltrial_core::{Metric, PlannedCheck, Skill, without_plugin};
use skilltrial_stats::{Confusion, Observation, Paired, Series};

use crate::comparison::pair_up;
use crate::trials::{ArmTrials, CaseTrials, Mark, MarkedTrial, NO, YES, is_counted, is_trigger};
use crate::{EffectEstimate, IntervalEstimate, Resources};

/// Each suite's trials with the skill, and without it if the run had that arm.
pub type SuiteArms<'t, 'a> = (&'t ArmTrials<'a>, Option<&'t ArmTrials<'a>>);

/// Takes the trials that were never started out of an arm.
pub fn drop_skipped(arm: &mut ArmTrials) {
    for case in &mut arm.cases {
        case.trials.retain(|trial| trial.result.is_some());
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct TriggerFigures {
    pub recall: Option<IntervalEstimate>,
    pub false_firing: Option<IntervalEstimate>,
    /// For each neighbour that fired instead, the share of the skill's requests that it took.
    pub taken_by: BTreeMap<String, IntervalEstimate>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct TaskFigures {
    pub pass_rate: Option<IntervalEstimate>,
    /// It is known if the tasks also ran without the skill.
    pub gain: Option<Gain>,
    /// The share of trials in which the skill was loaded.
    pub loaded: Option<IntervalEstimate>,
    pub resources: Resources,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Gain {
    pub passes: EffectEstimate,
    pub scores: EffectEstimate,
}

/// How a rate differs between an older and a newer model, on the same cases.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RateChange {
    pub old: f64,
    pub new: f64,
    /// The one-sided p-values, however the unmeasured trials had gone.
    pub p_fell: f64,
    pub p_rose: f64,
}

impl TriggerFigures {
    pub fn of(skill: &Skill, arms: &[&ArmTrials]) -> Self {
        let cases = || arms.iter().flat_map(|arm| &arm.cases).enumerate();
        let mut labels = Confusion::binary();
        // For each measured trial of a positive case, its number and who fired instead.
        let mut rivals = Vec::new();
        for (number, case) in cases() {
            for trial in &case.trials {
                let Some((expected, mark)) = own_check(skill, trial) else {
                    continue;
                };
                if let Some(observed) = mark.observed(expected) {
                    labels.add(number, expected, observed);
                }
                if let Some(held) = mark.held().filter(|_| expected == YES) {
                    let activations = trial.result.into_iter().flat_map(|it| &it.activations);
                    let instead = activations.filter(|_| !held).map(|it| it.skill.to_string());
                    rivals.push((number, Vec::from_iter(instead)));
                }
            }
        }
        let mut taken_by = BTreeMap::new();
        for rival in rivals.iter().flat_map(|(_, names)| names) {
            if !skill.answers_to(rival) && !taken_by.contains_key(rival) {
                let mut taken = Series::default();
                for (number, names) in &rivals {
                    taken.add(*number, names.contains(rival).into());
                }
                taken_by.insert(rival.clone(), taken.rate().into());
            }
        }
        Self {
            recall: defined(labels.recall(YES).into()),
            false_firing: defined(labels.false_positive_rate(YES).into()),
            taken_by,
        }
    }
}

impl TaskFigures {
    pub fn of(skill: &Skill, arms: &[SuiteArms]) -> Self {
        let cases = Vec::from_iter(arms.iter().flat_map(|(with, _)| &with.cases));
        let (mut passes, mut loaded) = (Series::default(), Series::default());
        for (number, case) in cases.iter().enumerate() {
            for trial in &case.trials {
                if let Some(pass) = trial.compared_pass() {
                    passes.add(number, pass);
                }
                if let Some(has_loaded) = trial.loaded(Some(&skill.name))
                    && case.should_trigger() != Some(false)
                {
                    loaded.add(number, has_loaded.into());
                }
            }
        }
        let (with, without): (Vec<_>, Vec<_>) = compared_cases(arms).unzip();
        let effect =
            |observe| EffectEstimate::without_bootstrap(&pair_up(&with, &without, observe));
        let gain = Gain {
            passes: effect(|trial| trial.compared_pass()),
            scores: effect(|trial| trial.compared_score()),
        };
        Self {
            pass_rate: defined(passes.rate().into()),
            gain: gain.passes.delta.value.map(|_| gain),
            loaded: defined(loaded.rate().into()),
            resources: Resources::new(&cases),
        }
    }
}

impl RateChange {
    /// Of firing on the requests where the skill should, or on those where it should not. The two
    /// lists hold the same suites.
    pub fn of_firing(
        skill: &Skill,
        should_fire: bool,
        old: &[&ArmTrials],
        new: &[&ArmTrials],
    ) -> Option<Self> {
        let wanted = if should_fire { YES } else { NO };
        let fired = |trial: &MarkedTrial| {
            let (_, mark) = own_check(skill, trial).filter(|(expected, _)| *expected == wanted)?;
            Some(match mark.held() {
                Some(held) => Observation::from(held == should_fire),
                None => Observation::UNKNOWN,
            })
        };
        let observations = |arms: &[&ArmTrials]| {
            let cases = arms.iter().flat_map(|arm| &arm.cases);
            Vec::from_iter(cases.map(|case| case.trials.iter().filter_map(fired).collect()))
        };
        Self::between(&observations(old), &observations(new))
    }

    /// Of the pass rate without the skill.
    pub fn of_bare_model(old: &[SuiteArms], new: &[SuiteArms]) -> Option<Self> {
        let observations = |arms| {
            let cases = compared_cases(arms).map(|(_, without)| &without.trials);
            Vec::from_iter(cases.map(|trials| {
                trials
                    .iter()
                    .filter_map(MarkedTrial::compared_pass)
                    .collect()
            }))
        };
        Self::between(&observations(old), &observations(new))
    }

    /// Of the gain in pass rate. Each repeat of a case gives one difference between its two arms.
    pub fn of_gain(old: &[SuiteArms], new: &[SuiteArms]) -> Option<Self> {
        // The tests take values from 0 to 1, so a difference is moved there and back.
        let difference = |(with, without): (&MarkedTrial, &MarkedTrial)| {
            Some(
                match (
                    with.compared_pass()?.value(),
                    without.compared_pass()?.value(),
                ) {
                    (Some(with), Some(without)) => {
                        Observation::Measured((with - without + 1.0) / 2.0)
                    }
                    _ => Observation::UNKNOWN,
                },
            )
        };
        let observations = |arms| {
            Vec::from_iter(compared_cases(arms).map(|(with, without)| {
                let repeats = with.trials.iter().zip(&without.trials);
                repeats.filter_map(difference).collect()
            }))
        };
        let change = Self::between(&observations(old), &observations(new))?;
        Some(Self {
            old: change.old * 2.0 - 1.0,
            new: change.new * 2.0 - 1.0,
            ..change
        })
    }

    /// Each list has the observations of the same cases.
    fn between(old: &[Vec<Observation>], new: &[Vec<Observation>]) -> Option<Self> {
        let (mut fall, mut rise) = (Paired::default(), Paired::default());
        for (old, new) in old.iter().zip(new) {
            fall.add(old, new);
            rise.add(new, old);
        }
        let [old, new] = fall.means()?;
        Some(Self {
            old,
            new,
            p_fell: fall.one_sided(),
            p_rose: rise.one_sided(),
        })
    }
}

/// The floor that any of these suites puts on a metric.
pub fn floor_on(metric: &Metric, arms: &[&ArmTrials]) -> Option<f64> {
    let gates = arms.iter().flat_map(|arm| &arm.suite.gates);
    let floors = gates.filter(|gate| gate.metric == *metric);
    floors.map(|gate| gate.floor).reduce(f64::min)
}

fn compared_cases<'t, 'a>(
    arms: &'t [SuiteArms<'t, 'a>],
) -> impl Iterator<Item = (&'t CaseTrials<'a>, &'t CaseTrials<'a>)> {
    let compared = arms
        .iter()
        .filter_map(|(with, without)| Some((*with, (*without)?)));
    compared.flat_map(|(with, without)| with.cases.iter().zip(&without.cases))
}

/// The label that the trial's check on this skill expects, and its mark. A suite may check several.
fn own_check<'a>(skill: &Skill, trial: &MarkedTrial<'a>) -> Option<(&'a str, Mark<'a>)> {
    let is_own = |check: &PlannedCheck| {
        let named = check.skill.as_deref().map(without_plugin);
        is_trigger(check) && is_counted(check) && named.is_none_or(|name| skill.answers_to(name))
    };
    let (check, mark) = trial.counted().find(|(check, _)| is_own(check))?;
    Some((check.expected_label.as_deref()?, mark))
}

fn defined(estimate: IntervalEstimate) -> Option<IntervalEstimate> {
    estimate.value.map(|_| estimate)
}
