//! Choices that a flag or `skilltrial.yaml` can make.

use std::collections::BTreeMap;
use std::fmt;
use std::num::{NonZeroU32, NonZeroU64, NonZeroUsize};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::{Code, Gate, MockServer, Needs, Purpose};

/// Declares [`Options`] once, so that no field can be forgotten when two are merged.
macro_rules! options {
    ($($(#[$doc:meta])* $name:ident: $kind:ty,)*) => {
        /// One field for each flag of `run`, named as in `skilltrial.yaml`. `None` means not chosen here.
        #[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
        #[serde(default, deny_unknown_fields)]
        pub struct Options {
            $($(#[$doc])* pub $name: Option<$kind>,)*
        }

        impl Options {
            /// Each field's name and Rust type.
            pub const FIELDS: &[(&str, &str)] = &[$((stringify!($name), stringify!($kind)),)*];

            /// These choices, with `fallback` for those not made.
            pub fn or(&self, fallback: &Self) -> Self {
                Self { $($name: self.$name.clone().or_else(|| fallback.$name.clone()),)* }
            }
        }
    };
}

options! {
    agent: Vec<AgentKind>,
    model: Vec<String>,
    judge_model: String,
    judge_votes: NonZeroU32,
    jobs: NonZeroUsize,
    repeats: NonZeroU32,
    only: Only,
    sample: NonZeroUsize,
    sample_per_stratum: NonZeroUsize,
    seed: u64,
    tags: Vec<String>,
    exclude_tags: Vec<String>,
    include_skipped: bool,
    changed_since: String,
    against: String,
    library: Vec<String>,
    method: Method,
    user: UserChoice,
    force_skill: bool,
    blind: bool,
    window: NonZeroU32,
    timeout: NonZeroU64,
    allow_tools: Vec<String>,
    isolation: IsolationChoice,
    env: Vec<String>,
    min_pass_rate: f64,
    max_trials: NonZeroUsize,
    max_cost: f64,
    fresh: bool,
    until_decided: bool,
    run_dir: PathBuf,
    yes: bool,
}

/// One level of `skilltrial.yaml`: the project's, or one skill's.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Settings {
    pub options: Options,
    /// Variables that `env` gives a value. Those it only names are in `options.env`.
    pub env_values: BTreeMap<String, String>,
    /// These replace the default gates of trigger suites.
    pub trigger_gates: Vec<Gate>,
    /// These replace the default gates of task suites.
    pub task_gates: Vec<Gate>,
    pub needs: Needs,
    /// For every suite, beside its own; see [`crate::AgentSettings`].
    pub mcp_servers: BTreeMap<String, serde_json::Value>,
    pub mocks: Vec<MockServer>,
    pub purpose: Option<Purpose>,
    /// Codes of warnings and notes to leave out.
    pub silence: Vec<Code>,
}

/// The whole of `skilltrial.yaml`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Config {
    pub project: Settings,
    /// By skill name, each already merged over the project's.
    pub skills: BTreeMap<String, Settings>,
}

impl Config {
    pub fn for_skill(&self, name: Option<&str>) -> &Settings {
        name.and_then(|name| self.skills.get(name))
            .unwrap_or(&self.project)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum AgentKind {
    ClaudeCode,
    Codex,
    Gemini,
    Opencode,
    Builtin,
    /// Any other agent, through an adapter of the user's.
    Command,
}

impl fmt::Display for AgentKind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::ClaudeCode => "claude-code",
            Self::Codex => "codex",
            Self::Gemini => "gemini",
            Self::Opencode => "opencode",
            Self::Builtin => "builtin",
            Self::Command => "command",
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Only {
    Triggers,
    Tasks,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum IsolationChoice {
    /// The strongest that works here.
    #[default]
    Auto,
    Bubblewrap,
    /// The agent's own sandbox.
    Agent,
    None,
}

/// How a trigger case finds out which skill is chosen.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Method {
    /// By running the agent.
    #[default]
    Real,
    /// By asking a model to pick from the names and descriptions.
    Simulated,
    Both,
}

/// Who answers the agent's questions in a task that names no user.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum UserChoice {
    #[default]
    Simulated,
    None,
}
