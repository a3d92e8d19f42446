//! Why a trial or a check has no result. None of these counts for or against the skill.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Unmeasured {
    pub cause: Cause,
    pub detail: String,
}

impl Unmeasured {
    pub fn new(cause: Cause, detail: impl Into<String>) -> Self {
        Self {
            cause,
            detail: detail.into(),
        }
    }

    pub fn interrupted() -> Self {
        Self::new(Cause::Interrupted, "the run was stopped")
    }

    pub fn share_spent() -> Self {
        Self::new(
            Cause::BudgetSpent,
            "the trial used up its share of --max-cost",
        )
    }
}

impl fmt::Display for Unmeasured {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}: {}", self.cause, self.detail)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    LoginRefused,
    /// No credit or quota is left.
    QuotaSpent,
    UnknownModel,
    /// The model did not load a skill even when ordered to, or its server drops the tools.
    ToolsUnusable,
    RateLimited,
    /// The provider is down, overloaded or out of reach.
    Outage,
    /// The provider will not take this request, however often it is sent.
    RequestRejected,
    Crashed,
    Stalled,
    Interrupted,
    BudgetSpent,
    NoSpace,
    SetupFailed,
    /// The skill was not in the listing that this trial's model saw.
    NotOffered,
    /// The model chose the skill, and its body did not load.
    NotLoaded,
    /// Another model answered than the one that the run began with.
    OtherModel,
    /// The task failed after we denied it a tool.
    Denied,
    /// The trial read the answer key, or a baseline read the skill.
    Contaminated,
    /// What is kept of the trial cannot decide the check, as when its transcript ends too early.
    CutShort,
    /// The judge's reply could not be used.
    JudgeUnusable,
    /// The simulated user, or the model of simulated selection, gave no usable answer.
    SimulatorFailed,
    /// The check itself could not be carried out, as when its program is missing.
    CheckBroken,
    /// Only a person can judge the check, and none has yet.
    AwaitingReview,
}

impl Cause {
    /// Whether trying again may help.
    pub fn is_transient(self) -> bool {
        matches!(self, Self::RateLimited | Self::Outage | Self::Crashed)
    }

    /// Whether every later trial would end the same way.
    pub fn stops_the_run(self) -> bool {
        matches!(
            self,
            Self::LoginRefused
                | Self::QuotaSpent
                | Self::UnknownModel
                | Self::ToolsUnusable
                | Self::NoSpace
        )
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::LoginRefused => "login refused",
            Self::QuotaSpent => "quota spent",
            Self::UnknownModel => "unknown model",
            Self::ToolsUnusable => "model cannot use tools",
            Self::RateLimited => "rate limited",
            Self::Outage => "provider error",
            Self::RequestRejected => "request rejected",
            Self::Crashed => "agent crashed",
            Self::Stalled => "timed out",
            Self::Interrupted => "interrupted",
            Self::BudgetSpent => "budget spent",
            Self::NoSpace => "disk full",
            Self::SetupFailed => "set-up failed",
            Self::NotOffered => "skill not offered",
            Self::NotLoaded => "skill did not load",
            Self::OtherModel => "another model answered",
            Self::Denied => "tool denied",
            Self::Contaminated => "contaminated",
            Self::CutShort => "cut short",
            Self::JudgeUnusable => "judge unusable",
            Self::SimulatorFailed => "simulator failed",
            Self::CheckBroken => "check could not run",
            Self::AwaitingReview => "awaiting review",
        })
    }
}
