//! One thing that must hold of a trial.

use serde::{Deserialize, Serialize};

use crate::{Rule, Source};

#[derive(Clone, Debug, Serialize)]
pub struct Check {
    pub description: String,
    pub rule: Rule,
    /// Finite and not negative. Zero means shown but not counted.
    pub weight: f64,
    /// The score, from 0 to 1, at which the check holds.
    pub pass_threshold: f64,
    pub category: Option<Category>,
    /// Counted only in a run with one arm, since an arm without the skill could never pass it.
    pub with_skill_only: bool,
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
            category: None,
            with_skill_only: false,
            stop_early: None,
            source,
        }
    }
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

/// A file's request to end a trial on this check's word.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct StopEarly {
    /// Stop when it passes too, not only when it fails.
    pub on_pass: bool,
    /// It fails if it is still undecided after this many tool calls.
    pub decide_within: Option<u32>,
}
