//! What a run set out to do. With the trial results, it is all that a summary is made from.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{
    AgentKind, Category, Format, Gate, Part, Preference, Problem, Purpose, Source, Spend,
    SuiteKind, TrialKey, Unmeasured,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Manifest {
    pub id: String,
    /// A hash of the cases, arms, settings and skills.
    pub plan_hash: String,
    pub started_at: String,
    /// Absent until the run ends.
    pub duration_ms: Option<u64>,
    /// The paths as the user typed them, for commands that we suggest.
    pub paths: Vec<String>,
    /// The flags that shaped the run, by name, for those commands and for `regrade`.
    #[serde(default)]
    pub flags: serde_json::Map<String, serde_json::Value>,
    pub isolation: Isolation,
    pub realism: ModelSource,
    pub suites: Vec<PlannedSuite>,
    /// A floor on the pass rate of the whole selection.
    pub min_pass_rate: Option<f64>,
    /// Set under `--until-decided`. The order of the trials follows from it, and with their results the decision.
    #[serde(default)]
    pub draw_seed: Option<u64>,
    pub rehearsals: Vec<Rehearsal>,
    /// Requests that belong to no trial, such as a judge's control.
    pub other_spend: Spend,
    /// Why the run ended before every trial had started.
    pub stopped: Option<Unmeasured>,
    pub problems: Vec<Problem>,
    /// The blind comparisons. Their spend is not part of `other_spend`.
    #[serde(default)]
    pub preferences: Vec<Preference>,
    /// Set under `--shard`. `suites` then has only this shard's cases.
    #[serde(default)]
    pub part: Option<Part>,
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
    pub arms: Vec<PlannedArm>,
    pub cases: Vec<PlannedCase>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PlannedArm {
    /// Unique in its suite.
    pub name: String,
    pub role: ArmRole,
    /// The arm of this suite that it is compared with.
    pub against: Option<String>,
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
    /// As in [`crate::Rule::kind`].
    pub kind: String,
    /// Zero for a check that is shown but not counted in this run.
    pub weight: f64,
    pub pass_threshold: f64,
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

impl PlannedArm {
    /// Part of the name of every arm of simulated selection.
    pub const SIMULATED: &str = "@simulated";

    pub fn is_simulated(&self) -> bool {
        self.name.contains(Self::SIMULATED)
    }
}

impl ModelSource {
    /// Whether its requests go to a provider.
    pub fn is_paid(self) -> bool {
        matches!(self, Self::Model | Self::Simulated)
    }
}

impl Manifest {
    /// Every trial that the run planned.
    pub fn trial_keys(&self) -> impl Iterator<Item = TrialKey> {
        self.suites.iter().flat_map(|suite| {
            suite.arms.iter().flat_map(move |arm| {
                suite.cases.iter().flat_map(move |case| {
                    (0..arm.repeats).map(move |repeat| TrialKey {
                        suite: suite.id.clone(),
                        case: case.id.clone(),
                        arm: arm.name.clone(),
                        repeat,
                    })
                })
            })
        })
    }
}
