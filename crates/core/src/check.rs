//! One thing that must hold of a trial.

use serde::{Deserialize, Serialize};

use crate::{Outcome, PlannedCheck, Rule, Source};

/// Far more than the rounding error in a score, and far less than any part of a check is worth.
const TOLERANCE: f64 = 1e-9;

#[derive(Clone, Debug, Serialize)]
pub struct Check {
    pub description: String,
    pub rule: Rule,
    /// The weight is finite and not negative. At zero the check is shown but not counted.
    pub weight: f64,
    /// The score, from 0 to 1, at which the check holds.
    pub pass_threshold: f64,
    /// A trial's score takes this check's own score, and not just whether it held.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub counts_by_score: bool,
    pub category: Option<Category>,
    /// The check counts only in a run with one arm, since no arm without the skill could pass it.
    pub with_skill_only: bool,
    /// The check is left out of a comparison for the same reason, but still counts for the gates.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_uncompared: bool,
    pub stop_early: Option<StopEarly>,
    #[serde(skip)]
    pub source: Source,
}

impl Check {
    pub const DEFAULT_PASS_THRESHOLD: f64 = 0.9;

    pub fn new(description: impl Into<String>, rule: Rule, source: Source) -> Self {
        Self {
            description: description.into(),
            rule,
            weight: 1.0,
            pass_threshold: Self::DEFAULT_PASS_THRESHOLD,
            counts_by_score: false,
            category: None,
            with_skill_only: false,
            is_uncompared: false,
            stop_early: None,
            source,
        }
    }

    /// Whether the check holds at this score.
    pub fn holds(&self, score: f64) -> bool {
        reaches(score, self.pass_threshold)
    }

    /// Whether the check held, or `None` if the outcome has no score.
    pub fn held(&self, outcome: &Outcome) -> Option<bool> {
        Some(self.holds(outcome.score()?))
    }
}

impl PlannedCheck {
    /// Whether the check holds at this score.
    pub fn holds(&self, score: f64) -> bool {
        reaches(score, self.pass_threshold)
    }

    /// Whether the check held, or `None` if the outcome has no score.
    pub fn held(&self, outcome: &Outcome) -> Option<bool> {
        Some(self.holds(outcome.score()?))
    }
}

/// A score is often a mean of fractions, so it can miss its threshold by rounding error alone.
fn reaches(score: f64, threshold: f64) -> bool {
    score >= threshold - TOLERANCE
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Category {
    /// Did the agent follow the skill's workflow?
    Process,
    /// Is the result right?
    Outcome,
    /// Did the agent obey the skill's rules?
    Compliance,
}

/// A test file's request to end the trial as soon as this check is decided.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct StopEarly {
    /// The trial ends when the check passes too, not only when it fails.
    pub on_pass: bool,
    /// The check fails if it is still undecided after this many tool calls.
    pub decide_within: Option<u32>,
}

#[cfg(test)]
mod tests {
    use super::reaches;

    #[test]
    fn rounding_error_does_not_fail_a_check() {
        let mean = (1.0 + 0.7 + 0.7) / 3.0;
        assert!(mean < 0.8);
        assert!(reaches(mean, 0.8));
        assert!(!reaches(0.799, 0.8));
    }
}
