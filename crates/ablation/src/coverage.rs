//! The result of an ablation, as it is stored and shown.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use skilltrial_core::{AgentKind, ModelSource};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Coverage {
    pub skill: String,
    /// The skill's folder, from the project's.
    pub path: String,
    pub measured_at: String,
    pub agent: AgentKind,
    pub models: Vec<String>,
    pub model_source: ModelSource,
    pub cases: usize,
    pub trials: usize,
    /// How many of those trials count: they were measured, and the skill loaded.
    pub counted_trials: usize,
    /// A model said which checks speak to which parts. Without that, no part is `not_shown`.
    pub has_map: bool,
    pub parts: Vec<PartResult>,
    /// A hash of each of the skill's files, to tell when this is out of date.
    pub skill_hashes: BTreeMap<String, String>,
    /// The same for the tasks' prompts and checks.
    pub tests_hash: String,
    /// The files that have changed since. This and the next are worked out when the result is read.
    #[serde(skip)]
    pub changed: Vec<String>,
    #[serde(skip)]
    pub have_tests_changed: bool,
    /// It is shown beside the result of `--trim`, and so need not advise that.
    #[serde(skip)]
    pub is_being_trimmed: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PartResult {
    pub title: String,
    /// The path within the skill.
    pub file: String,
    /// The further files of a part that joins several.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub more_files: Vec<String>,
    /// It is a file of its own, and no passage of the body.
    pub is_file: bool,
    pub first_line: usize,
    pub last_line: usize,
    /// How many headings it lies under, apart from its own.
    pub depth: usize,
    pub tokens: u64,
    pub verdict: PartVerdict,
    /// The checks on which it has an effect, with the confirmed one first.
    pub checks: Vec<AffectedCheck>,
    /// The checks that speak to it, in a model's opinion.
    pub mapped_checks: Vec<String>,
    /// For `not_shown`, the largest drop in one of those that the trials do not rule out.
    pub largest_loss: Option<f64>,
    /// It seems to be needed, and fresh trials have not settled that.
    pub is_in_doubt: bool,
    /// It is a file that the agent was told of, and never opened or ran.
    pub was_never_used: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PartVerdict {
    Needed,
    Harmful,
    NotShown,
    Untested,
    NotMeasured,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct AffectedCheck {
    pub suite: String,
    pub case: String,
    pub check: String,
    /// Otherwise it only seems affected, and the counts are from trials that lacked other parts too.
    pub confirmed: bool,
    pub with: HeldCount,
    pub without: HeldCount,
    /// A trial without the part that shows the effect.
    pub trial: Option<TrialLink>,
}

/// In how many of its measured trials a check held.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct HeldCount {
    pub held: usize,
    pub trials: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TrialLink {
    pub run: String,
    pub arm: String,
    /// The trial's folder, from the project's.
    pub folder: String,
}

impl Coverage {
    pub fn parts_with(&self, verdict: PartVerdict) -> impl Iterator<Item = &PartResult> + Clone {
        self.parts.iter().filter(move |it| it.verdict == verdict)
    }

    pub fn is_current(&self) -> bool {
        self.changed.is_empty() && !self.have_tests_changed
    }

    pub fn is_complete(&self) -> bool {
        self.parts_with(PartVerdict::NotMeasured).next().is_none()
    }
}

impl PartVerdict {
    pub const ALL: [Self; 5] = [
        Self::Needed,
        Self::Harmful,
        Self::NotShown,
        Self::Untested,
        Self::NotMeasured,
    ];

    pub fn label(self) -> &'static str {
        match self {
            Self::Needed => "needed",
            Self::Harmful => "harmful",
            Self::NotShown => "not shown",
            Self::Untested => "untested",
            Self::NotMeasured => "not measured",
        }
    }
}
