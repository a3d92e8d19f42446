//! The tally of a judge's blind choices between two arms' outputs.

use std::collections::BTreeMap;

use serde::Serialize;
use skilltrial_core::{Preference, PreferenceOutcome, Winner};
use skilltrial_stats::{Observation, Paired, RISK, Range, mean};

use crate::Direction;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct BlindTally {
    pub wins: usize,
    pub losses: usize,
    pub ties: usize,
    /// The ties in which the choice changed with the order of the outputs.
    pub order_flips: usize,
    pub unmeasured: usize,
    /// The p-value of a sign test over cases, since a case's repeats tend to go the same way. It
    /// decides nothing.
    pub p: f64,
    pub verdict: Direction,
    pub criteria: Vec<CriterionMeans>,
    pub choices: Vec<BlindChoice>,
}

/// Mean scores from 1 to 5.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct CriterionMeans {
    pub name: String,
    pub arm: f64,
    pub against: f64,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct BlindChoice {
    pub case: String,
    pub repeat: u32,
    /// `None` if the judge gave no usable answer.
    pub winner: Option<Winner>,
    /// The arm's output is called A, and the other B.
    pub reason: Option<String>,
}

impl BlindTally {
    pub(crate) fn new(preferences: &[&Preference]) -> Option<Self> {
        if preferences.is_empty() {
            return None;
        }
        let mut choices = Vec::new();
        let mut order_flips = 0;
        for preference in preferences {
            choices.push(BlindChoice::new(preference));
            if let PreferenceOutcome::Judged {
                orders_agree: false,
                ..
            } = preference.outcome
            {
                order_flips += 1;
            }
        }
        let chosen = |winner| {
            choices
                .iter()
                .filter(|choice| choice.winner == winner)
                .count()
        };
        let tails = sign_test(preferences, &choices).test();
        let verdict = if tails.better <= RISK {
            Direction::Better
        } else if tails.worse <= RISK {
            Direction::Worse
        } else {
            Direction::NotShown
        };
        Some(Self {
            wins: chosen(Some(Winner::Arm)),
            losses: chosen(Some(Winner::Against)),
            ties: chosen(Some(Winner::Tie)),
            order_flips,
            unmeasured: chosen(None),
            p: tails.p(),
            verdict,
            criteria: criteria(preferences),
            choices,
        })
    }
}

impl BlindChoice {
    fn new(preference: &Preference) -> Self {
        let (winner, reason) = match &preference.outcome {
            PreferenceOutcome::Judged {
                winner, reasons, ..
            } => (Some(*winner), reasons.first().cloned()),
            PreferenceOutcome::Unmeasured(fault) => (None, Some(fault.to_string())),
        };
        Self {
            case: preference.case.clone(),
            repeat: preference.repeat,
            winner,
            reason,
        }
    }
}

/// Each case becomes one pair: a point to the arm that won more of its repeats.
fn sign_test(preferences: &[&Preference], choices: &[BlindChoice]) -> Paired {
    let mut leads: BTreeMap<(&str, &str), (i64, i64)> = BTreeMap::new();
    for (preference, choice) in preferences.iter().zip(choices) {
        let (lead, missing) = leads
            .entry((&preference.suite, &preference.case))
            .or_default();
        match choice.winner {
            Some(Winner::Arm) => *lead += 1,
            Some(Winner::Against) => *lead -= 1,
            Some(Winner::Tie) => {}
            None => *missing += 1,
        }
    }
    let mut paired = Paired::default();
    for (lead, missing) in leads.into_values() {
        let wins = |lead: i64| {
            Observation::Missing(Range {
                low: f64::from(lead > missing),
                high: f64::from(lead > -missing),
            })
        };
        paired.add(&[wins(lead)], &[wins(-lead)]);
    }
    paired
}

fn criteria(preferences: &[&Preference]) -> Vec<CriterionMeans> {
    let mut scores: BTreeMap<&String, (Vec<f64>, Vec<f64>)> = BTreeMap::new();
    for preference in preferences {
        let PreferenceOutcome::Judged { criteria, .. } = &preference.outcome else {
            continue;
        };
        for criterion in criteria {
            let (arm, against) = scores.entry(&criterion.name).or_default();
            arm.push(criterion.arm);
            against.push(criterion.against);
        }
    }
    let mut means = Vec::new();
    for (name, (arm, against)) in scores {
        if let (Some(arm), Some(against)) = (mean(&arm), mean(&against)) {
            means.push(CriterionMeans {
                name: name.clone(),
                arm,
                against,
            });
        }
    }
    means
}
