//! What an agent did in one trial, in terms that are the same for every agent.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Spend, Unmeasured};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Transcript {
    pub steps: Vec<Step>,
    /// Every skill that was loaded, in order.
    pub activations: Vec<Activation>,
    /// The main agent's last message.
    pub final_reply: String,
    /// Model turns of the main agent.
    pub turns: u32,
    pub ending: Ending,
    /// The full id of the model that answered.
    pub model: Option<String>,
    pub spend: Spend,
    pub duration_ms: u64,
}

impl Transcript {
    /// A transcript in which nothing happened.
    pub fn empty(ending: Ending) -> Self {
        Self {
            steps: Vec::new(),
            activations: Vec::new(),
            final_reply: String::new(),
            turns: 0,
            ending,
            model: None,
            spend: Spend::NOTHING,
            duration_ms: 0,
        }
    }

    pub fn tool_calls(&self) -> impl Iterator<Item = &ToolCall> {
        self.steps.iter().filter_map(|step| match step {
            Step::Tool(call) => Some(call),
            Step::Message { .. } | Step::User { .. } => None,
        })
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", tag = "type")]
pub enum Step {
    Message {
        turn: u32,
        text: String,
    },
    /// A message of the user's after the prompt.
    User {
        turn: u32,
        text: String,
    },
    Tool(ToolCall),
}

/// Tools go by Claude Code's names and inputs: `Skill {skill}`, `Bash {command}`, `Read {file_path}`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ToolCall {
    /// The main agent's turn, from 1.
    pub turn: u32,
    pub name: String,
    pub input: Value,
    pub output: String,
    pub status: ToolStatus,
    pub duration_ms: Option<u64>,
    pub in_subagent: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ToolStatus {
    Ok,
    Error,
    /// Refused for want of permission.
    Denied,
    /// The trial ended first.
    Unfinished,
}

/// A skill was loaded successfully.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Activation {
    /// As in [`crate::Skill::name`], without any plugin prefix.
    pub skill: String,
    pub turn: u32,
    /// The prompt called it by `/name`, so the model chose nothing. This counts in no rate.
    pub explicit: bool,
}

impl Activation {
    /// Says that what loaded was the agent's own skill of this name, and not the one under test.
    pub fn mark_built_in(&mut self) {
        self.skill.push_str(" (built in)");
    }
}

/// Where and why a trial ended.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", tag = "type")]
pub enum Ending {
    Completed,
    /// The agent ran into a turn or token limit. That is its behaviour, and is graded.
    LimitReached,
    /// A trigger trial used up its window. Which skills fired within it is known; nothing else is.
    WindowClosed,
    /// We ended it because its checks were decided.
    Decided,
    /// Time ran out while the model was still answering.
    TimedOut,
    Fault(Unmeasured),
}

impl Ending {
    /// Whether the agent did all that it was going to do.
    pub fn is_whole(&self) -> bool {
        matches!(self, Self::Completed | Self::LimitReached)
    }

    pub fn fault(&self) -> Option<&Unmeasured> {
        match self {
            Self::Fault(fault) => Some(fault),
            _ => None,
        }
    }
}
