//! Choices that a flag or `skilltrial.yaml` can make, before defaults and precedence are applied.
//!
//! [`RunSettings`](crate::RunSettings) and [`SuiteSettings`](crate::SuiteSettings) resolve them.

use std::num::{NonZeroU32, NonZeroU64, NonZeroUsize};
use std::path::PathBuf;

use crate::AgentKind;
use serde::de::{DeserializeOwned, IntoDeserializer, value};
use serde::{Deserialize, Serialize};

/// How an option is written in `skilltrial.yaml`. Its reader and its schema both go by this.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OptionKind {
    Switch,
    /// A whole number from 0.
    Whole,
    /// A whole number from 1.
    Count,
    /// A count of repetitions, up to [`MAX_REPEATS`](crate::MAX_REPEATS).
    Repeats,
    /// A number from 0 to 1.
    Share,
    Dollars,
    Text,
    /// One of a few fixed words.
    Choice,
    /// A list of words, which may be written as one value with commas.
    List,
    Path,
    /// A folder, or else a keyword, a revision or the name of an arm.
    Baseline,
    /// Folders of skills, or `installed`.
    Libraries,
    /// Names of variables, or a map with their values.
    Variables,
}

/// Declares [`Options`] once, so that no field can be forgotten when two are merged.
macro_rules! options {
    ($($name:ident: $type:ty as $kind:ident,)*) => {
        /// One field for each flag of `run`, named as in `skilltrial.yaml`. `None` means that
        /// this source makes no choice.
        #[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
        #[serde(default, deny_unknown_fields)]
        pub struct Options {
            $(pub $name: Option<$type>,)*
        }

        impl Options {
            pub const FIELDS: &[(&str, OptionKind)] =
                &[$((stringify!($name), OptionKind::$kind),)*];

            /// These choices, with those of `fallback` for the rest.
            pub fn or(&self, fallback: &Self) -> Self {
                Self { $($name: self.$name.clone().or_else(|| fallback.$name.clone()),)* }
            }
        }
    };
}

options! {
    agent: Vec<AgentKind> as List,
    model: Vec<String> as List,
    judge_model: String as Text,
    judge_votes: NonZeroU32 as Count,
    jobs: NonZeroUsize as Count,
    repeats: NonZeroU32 as Repeats,
    only: Only as Choice,
    sample: NonZeroUsize as Count,
    sample_per_stratum: NonZeroUsize as Count,
    seed: u64 as Whole,
    tags: Vec<String> as List,
    exclude_tags: Vec<String> as List,
    include_skipped: bool as Switch,
    changed_since: String as Text,
    against: String as Baseline,
    library: Vec<String> as Libraries,
    method: Method as Choice,
    user: UserChoice as Choice,
    force_skill: bool as Switch,
    blind: bool as Switch,
    window: NonZeroU32 as Count,
    timeout: NonZeroU64 as Count,
    allow_tools: Vec<String> as List,
    isolation: IsolationChoice as Choice,
    env: Vec<String> as Variables,
    min_pass_rate: f64 as Share,
    max_trials: NonZeroUsize as Count,
    max_cost: f64 as Dollars,
    fresh: bool as Switch,
    until_decided: bool as Switch,
    run_dir: PathBuf as Path,
    yes: bool as Switch,
}

/// Reads one of an option's fixed words, as `skilltrial.yaml` spells it. The error lists them.
pub fn parse_choice<T: DeserializeOwned>(name: &str) -> Result<T, String> {
    T::deserialize(name.into_deserializer())
        .map_err(|error: value::Error| error.to_string().replace("variant", "name"))
}

/// Reads an amount above 0, with or without a dollar sign.
pub fn parse_dollars(text: &str) -> Option<f64> {
    let usd: f64 = text.trim_start_matches('$').parse().ok()?;
    (usd.is_finite() && usd > 0.0).then_some(usd)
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
