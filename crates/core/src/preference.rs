//! Which of two outputs a judge preferred, without knowing whose they were.

use serde::{Deserialize, Serialize};

use crate::{Spend, Unmeasured};

/// The blind comparison of two trials of one case.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Preference {
    pub suite: String,
    pub case: String,
    /// From 0.
    pub repeat: u32,
    pub arm: String,
    pub against: String,
    pub outcome: PreferenceOutcome,
    /// Absent when the judge was not asked, as for identical outputs.
    pub model: Option<String>,
    pub spend: Spend,
}

impl Preference {
    pub fn winner(&self) -> Option<Winner> {
        match self.outcome {
            PreferenceOutcome::Judged { winner, .. } => Some(winner),
            PreferenceOutcome::Unmeasured(_) => None,
        }
    }

    /// Whether both are about the same two trials.
    pub fn is_same_pair(&self, other: &Self) -> bool {
        (
            &self.suite,
            &self.case,
            self.repeat,
            &self.arm,
            &self.against,
        ) == (
            &other.suite,
            &other.case,
            other.repeat,
            &other.arm,
            &other.against,
        )
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", tag = "type")]
pub enum PreferenceOutcome {
    Judged {
        winner: Winner,
        /// False when the choice changed with the order of the outputs, which makes a tie.
        orders_agree: bool,
        /// Empty for identical outputs.
        criteria: Vec<CriterionScores>,
        /// One for each order. The arm's output is called A, and the other B.
        reasons: Vec<String>,
    },
    Unmeasured(Unmeasured),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Winner {
    Arm,
    Against,
    Tie,
}

/// Scores run from 1 to 5, and are the mean of the two orders.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CriterionScores {
    /// `correctness`, `completeness`, `accuracy`, `organization`, `formatting` or `usability`.
    pub name: String,
    pub arm: f64,
    pub against: f64,
    /// One for each order.
    pub reasons: Vec<String>,
}
