//! The vocabulary that every other crate shares. No I/O and no outside file format lives here.
//!
//! What is read: [`Skill`], [`Suite`], [`Case`], [`Check`]. What a run writes: a [`Manifest`], and a
//! [`Transcript`] with a [`TrialResult`] for each trial.

mod agent_kind;
mod arm;
mod cancel;
mod case;
mod check;
mod check_kind;
mod code;
mod config;
mod container;
mod gate;
mod manifest;
mod metric;
mod mock;
pub mod model_id;
mod options;
mod pattern;
mod preference;
pub mod prices;
mod problem;
pub mod quote;
mod rendering;
pub mod rule;
pub mod secret;
mod settings;
mod shard;
mod skill;
mod spend;
mod suite;
mod test_counts;
pub mod text;
mod transcript;
mod trial;
mod unmeasured;
mod user;
mod workspace;

pub use agent_kind::{AGENT_HOMES, AgentKind, COPILOT_ARGUMENTS, COPILOT_TOOLS};
pub use arm::{ArmId, ArmMethod, MatrixLabel};
pub use cancel::Cancel;
pub use case::{Case, SlashCommand};
pub use check::{Category, Check, StopEarly};
pub use check_kind::CheckKind;
pub use code::{Code, CodeGroup};
pub use config::{Config, ConfigSection};
pub use container::{Container, ImageSource, Mount, WorkingDir};
pub use gate::{Gate, Scope};
pub use manifest::{
    ArmRole, DrawRule, Isolation, Listed, Manifest, ModelSource, Offer, PlannedArm, PlannedCase,
    PlannedCheck, PlannedSuite, Rehearsal, RunOutcome, RunPlan, Slot,
};
pub use metric::Metric;
pub use mock::{Expected, MockServer, MockTool};
pub use options::{
    IsolationChoice, Method, Only, OptionKind, Options, UserChoice, parse_choice, parse_dollars,
};
pub use pattern::{Pattern, PatternGaveUp};
pub use preference::{CriterionScores, Preference, PreferenceOutcome, Winner};
pub use prices::{Price, Prices};
pub use problem::{Problem, Severity, Source};
pub use rendering::{DocumentKind, Rendering};
pub use rule::Rule;
pub use settings::{Caps, JudgeSettings, RunSettings, Sample, SuiteSettings};
pub use shard::{Part, Shard};
pub use skill::{
    Form, Install, Plugin, Purpose, Skill, names_tool, without_plugin, without_skill_folder,
};
pub use spend::{Cost, Spend, Usage};
pub use suite::{
    AgentSettings, CheckIdentity, Format, Limits, MAX_REPEATS, Sampling, Suite, SuiteDefaults,
    SuiteKind, Variant,
};
pub use test_counts::TestCounts;
pub use transcript::{Activation, Ending, LoadedSkill, Step, ToolCall, ToolStatus, Transcript};
pub use trial::{Artifact, Attempt, Change, Grade, Grader, Outcome, Score, TrialKey, TrialResult};
pub use unmeasured::{Cause, Unmeasured};
pub use user::{Persona, User};
pub use workspace::{FakeCli, FakeResponse, Input, Script, SetupNeeds, Workspace, WorkspacePath};
