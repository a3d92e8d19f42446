//! One case, on one arm, once: its identity and its grades.

use serde::{Deserialize, Serialize};

use crate::{Activation, Ending, Spend, Unmeasured};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct TrialKey {
    pub suite: String,
    pub case: String,
    pub arm: String,
    /// From 0.
    pub repeat: u32,
}

impl TrialKey {
    /// Whether the two are trials of one case on one arm.
    pub fn is_repeat_of(&self, other: &Self) -> bool {
        self.case == other.case && self.arm == other.arm && self.suite == other.suite
    }
}

/// All that a summary needs of a trial. Its transcript is stored beside it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TrialResult {
    pub key: TrialKey,
    /// A hash of everything that the agent's behaviour depended on.
    pub fingerprint: String,
    pub started_at: String,
    /// Earlier tries that ended in a passing fault.
    pub retried: Vec<Attempt>,
    pub ending: Ending,
    /// Set when the trial as a whole has no result. Its grades then count for nothing.
    pub unmeasured: Option<Unmeasured>,
    /// Set when the trial fails whatever its checks say, as after a timeout. Then no check holds.
    pub forfeited: Option<String>,
    /// Only ever appended to; see [`TrialResult::outcome`].
    pub grades: Vec<Grade>,
    pub activations: Vec<Activation>,
    pub model: Option<String>,
    pub turns: u32,
    pub duration_ms: u64,
    /// The agent's last attempt.
    pub spend: Spend,
    /// All judging of this trial, and its simulated user.
    pub judge_spend: Spend,
    /// What the agent changed in its workspace.
    pub artifacts: Vec<Artifact>,
    /// The files of the skill under test that the agent opened or ran, relative to the skill.
    pub skill_files_read: Vec<String>,
    /// Those of them that are scripts, and failed each time that they were run.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub failed_scripts: Vec<String>,
    /// Taken from an earlier run instead of being paid for again.
    pub reused: bool,
}

impl TrialResult {
    /// The standing outcome of the check at this position: a person's last grade, else the last one.
    pub fn outcome(&self, check: usize) -> Option<&Outcome> {
        let grades = || {
            self.grades
                .iter()
                .rev()
                .filter(move |grade| grade.check == check)
        };
        grades()
            .find(|grade| grade.by == Grader::Person)
            .or_else(|| grades().next())
            .map(|grade| &grade.outcome)
    }

    /// Everything that this trial took, retries and judges included.
    pub fn total_spend(&self) -> Spend {
        self.retried
            .iter()
            .map(|attempt| attempt.spend)
            .chain([self.spend, self.judge_spend])
            .sum()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Attempt {
    pub fault: Unmeasured,
    pub spend: Spend,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Grade {
    /// The check's position in its case.
    pub check: usize,
    pub by: Grader,
    pub outcome: Outcome,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", tag = "type")]
pub enum Grader {
    Code,
    /// `agreeing` of its `votes` gave this outcome.
    Judge {
        model: String,
        votes: u32,
        agreeing: u32,
        /// Whether the judge saw nothing that is known to tell the arm. Older runs do not say.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        blind: Option<bool>,
    },
    Person,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", tag = "type")]
pub enum Outcome {
    Scored {
        score: Score,
        evidence: String,
        /// What a classifying check saw.
        observed_label: Option<String>,
    },
    Unmeasured(Unmeasured),
    /// The check says nothing about this trial and counts nowhere, as with firing after `/name`.
    NotApplicable {
        reason: String,
    },
}

impl Outcome {
    pub fn scored(score: impl Into<Score>, evidence: impl Into<String>) -> Self {
        Self::Scored {
            score: score.into(),
            evidence: evidence.into(),
            observed_label: None,
        }
    }

    pub fn score(&self) -> Option<f64> {
        match self {
            Self::Scored { score, .. } => Some(score.get()),
            _ => None,
        }
    }
}

/// A number from 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Serialize, Deserialize)]
#[serde(from = "f64")]
pub struct Score(f64);

impl Score {
    pub fn get(self) -> f64 {
        self.0
    }
}

impl From<f64> for Score {
    fn from(value: f64) -> Self {
        Self(if value.is_nan() {
            0.0
        } else {
            value.clamp(0.0, 1.0)
        })
    }
}

impl From<bool> for Score {
    fn from(held: bool) -> Self {
        Self(f64::from(u8::from(held)))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Artifact {
    /// Relative to the workspace, with `/` between folders.
    pub path: String,
    pub change: Change,
    pub bytes: u64,
    /// Why there is no copy of it in `artifacts/`.
    pub not_kept: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Change {
    Created,
    Modified,
    Deleted,
}
