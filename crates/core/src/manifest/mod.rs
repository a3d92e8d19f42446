//! The record of a run. With the trial results, it is all that a summary is made from.

mod slot;
mod stored;

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::{
    AgentKind, ArmId, Category, CheckKind, Code, Format, Gate, Part, Preference, Problem, Purpose,
    Source, Spend, SuiteKind, TrialKey, Unmeasured,
};

pub use slot::Slot;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "stored::StoredManifest")]
pub struct Manifest {
    #[serde(flatten)]
    pub plan: RunPlan,
    #[serde(flatten)]
    pub outcome: RunOutcome,
    /// What was found wrong, both before the run and during it.
    pub problems: Vec<Problem>,
}

/// What a run set out to do. It is fixed before the first paid request.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct RunPlan {
    pub id: String,
    /// A hash of the cases, arms, settings and skills. Only a run with the same hash can be resumed.
    pub plan_hash: String,
    pub started_at: String,
    /// The paths as the user typed them, for commands that we suggest.
    pub paths: Vec<String>,
    /// The flags that shaped the run, by name, for those commands and for `regrade`.
    pub flags: serde_json::Map<String, serde_json::Value>,
    /// The weakest isolation of any arm.
    pub isolation: Isolation,
    #[serde(rename = "realism")]
    pub model_source: ModelSource,
    pub suites: Vec<PlannedSuite>,
    /// A floor on the pass rate of the whole selection.
    pub min_pass_rate: Option<f64>,
    /// Set under `--until-decided`, where it gives the order in which trials are drawn.
    pub draw_seed: Option<u64>,
    pub draw_rule: DrawRule,
    pub rehearsals: Vec<Rehearsal>,
    /// Set under `--shard`. `suites` then has only this shard's cases.
    pub part: Option<Part>,
    /// The codes to leave out of the summary's warnings about the whole run.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub silenced: Vec<Code>,
}

/// How `--until-decided` shares out its risk. A stored run keeps the rule that it was decided by.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DrawRule {
    /// Evenly over all the counts. This is the rule of a run that names none.
    #[default]
    ByCount,
    /// Each gate has the whole risk of a wrong pass, and all share that of a wrong failure.
    ByGate,
}

/// How a run went, apart from the results of its trials.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct RunOutcome {
    /// Another process was carrying out the run when it was read.
    #[serde(skip)]
    pub is_in_progress: bool,
    /// Absent until the run ends.
    pub duration_ms: Option<u64>,
    /// Requests that belong to no trial, such as a judge's control.
    pub other_spend: Spend,
    /// Why the run ended before every trial had started.
    pub stopped: Option<Unmeasured>,
    /// The blind comparisons. Their spend is not part of `other_spend`.
    pub preferences: Vec<Preference>,
}

impl RunOutcome {
    pub const NOT_STARTED: Self = Self {
        is_in_progress: false,
        duration_ms: None,
        other_spend: Spend::NOTHING,
        stopped: None,
        preferences: Vec::new(),
    };
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Isolation {
    Container,
    Bubblewrap,
    /// A temporary folder, with the agent confining its own shell.
    AgentSandbox,
    /// A temporary folder and nothing more.
    TemporaryFolder,
}

impl Isolation {
    /// Whether the whole agent program is inside, with a view of the files that is its own.
    pub fn encloses(self) -> bool {
        matches!(self, Self::Container | Self::Bubblewrap)
    }
}

impl fmt::Display for Isolation {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Container => "a container",
            Self::Bubblewrap => "bubblewrap",
            Self::AgentSandbox => "the agent's own sandbox",
            Self::TemporaryFolder => "a temporary folder, unconfined",
        })
    }
}

/// What played the model. Every view must say so unless it was a model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ModelSource {
    Model,
    KeywordEstimate,
    /// A model picked from names and descriptions alone. No agent ran.
    Simulated,
    Scripted,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PlannedSuite {
    pub id: String,
    pub kind: SuiteKind,
    pub format: Format,
    pub source: Source,
    /// The name of the skill under test.
    pub skill: Option<String>,
    pub purpose: Option<Purpose>,
    /// The files of that skill other than `SKILL.md`, relative to it.
    pub skill_files: Vec<String>,
    /// A hash of each of that skill's files, to tell when the results are out of date.
    #[serde(default)]
    pub skill_hashes: BTreeMap<String, String>,
    /// A hash of the cases, to tell whether two runs had the same tests.
    pub tests_hash: String,
    /// Trials ended after this many model turns.
    pub window: Option<u32>,
    /// Applied to every arm that is not a baseline.
    pub gates: Vec<Gate>,
    /// Every case runs on every arm.
    #[serde(deserialize_with = "stored::read_arms")]
    pub arms: Vec<PlannedArm>,
    pub cases: Vec<PlannedCase>,
    /// The codes to leave out of the summary's warnings about this suite.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub silenced: Vec<Code>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct PlannedArm {
    pub id: ArmId,
    pub role: ArmRole,
    /// The arm of this suite that it is compared with.
    pub against: Option<ArmId>,
    pub agent: AgentKind,
    pub agent_version: String,
    /// As asked for; each trial records the model that answered.
    pub model: Option<String>,
    /// A hash of the installed skills' files.
    pub skills_hash: String,
    pub repeats: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ArmRole {
    /// What is under test. Only these are gated.
    Candidate,
    /// The skill is loaded by force.
    Forced,
    WithoutSkill,
    /// An earlier version of the skill. Being worse than it fails the run.
    OlderVersion,
    /// Any other baseline: another skill, or an experiment's control.
    Baseline,
    /// Simulated selection beside the real arm. It is never gated, compared or pooled.
    Simulated,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PlannedCase {
    pub id: String,
    pub prompt: String,
    pub source: Source,
    pub checks: Vec<PlannedCheck>,
    /// Of its prompt, files and checks, wherever the project lies.
    #[serde(default)]
    pub hash: String,
    /// A check on tool calls forbids loading any skill.
    #[serde(default)]
    pub forbids_skills: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PlannedCheck {
    pub description: String,
    pub kind: CheckKind,
    /// Zero for a check that is shown but not counted in this run.
    pub weight: f64,
    pub pass_threshold: f64,
    /// A trial's score takes this check's own score, and not just whether it held.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub counts_by_score: bool,
    /// It counts for the gates, but neither in a comparison nor in the baseline.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_uncompared: bool,
    pub category: Option<Category>,
    /// Present on classifying checks.
    pub expected_label: Option<String>,
    /// The skill that a `skill_triggered` check is about.
    pub skill: Option<String>,
}

/// What the agent sent to the stand-in when it was started as one arm's trials are.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rehearsal {
    pub arm: String,
    pub agent: AgentKind,
    pub model: String,
    /// How many skills the model is told of, the agent's own included.
    pub skills_listed: usize,
    /// How each skill under test appears.
    pub offers: Vec<Offer>,
    /// How each of the other skills that the arm installs appears, but for those that hide themselves.
    #[serde(default)]
    pub neighbours: Vec<Offer>,
    /// How many other skills of the installed plugins the arm does without.
    #[serde(default)]
    pub siblings_left_out: usize,
    pub tools: Vec<String>,
    /// An estimate from the size of the first request.
    pub request_tokens: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Offer {
    pub skill: String,
    pub listed: Listed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Listed {
    InFull,
    /// Its description is cut, or is not the one in its frontmatter.
    InPart,
    NameOnly,
    Absent,
}

impl ModelSource {
    /// Whether its requests go to a provider.
    pub fn is_paid(self) -> bool {
        matches!(self, Self::Model | Self::Simulated)
    }
}

impl RunPlan {
    /// A stored run is shared and moved, so it names files from the project's folder.
    pub fn make_paths_relative(&mut self, project: &Path) {
        for suite in &mut self.suites {
            let of_cases = suite.cases.iter_mut().map(|case| &mut case.source);
            for source in of_cases.chain([&mut suite.source]) {
                if let Ok(relative) = source.file.strip_prefix(project) {
                    source.file = relative.into();
                }
            }
        }
    }

    /// Every trial that the run planned.
    pub fn trial_keys(&self) -> impl Iterator<Item = TrialKey> {
        self.suites.iter().flat_map(|suite| {
            suite.arms.iter().flat_map(move |arm| {
                suite.cases.iter().flat_map(move |case| {
                    (0..arm.repeats).map(move |repeat| TrialKey {
                        suite: suite.id.clone(),
                        case: case.id.clone(),
                        arm: arm.id.to_string(),
                        repeat,
                    })
                })
            })
        })
    }
}
