//! What an agent did in one trial, in terms that are the same for every agent.

use std::fmt;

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
    /// How many times the main agent's model answered.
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

impl Step {
    /// The main agent's turn that it belongs to.
    pub fn turn(&self) -> u32 {
        match self {
            Self::Message { turn, .. } | Self::User { turn, .. } => *turn,
            Self::Tool(call) => call.turn,
        }
    }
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
    /// The agent had no permission for it.
    Denied,
    /// The trial ended first.
    Unfinished,
}

/// A skill was loaded successfully.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Activation {
    pub skill: LoadedSkill,
    pub turn: u32,
    /// The prompt called it by `/name`, so the model chose nothing. This counts in no rate.
    pub explicit: bool,
}

impl Activation {
    /// Says that what loaded was the agent's own skill of this name, and not the one under test.
    pub fn mark_built_in(&mut self) {
        if let LoadedSkill::Listed(name) = &mut self.skill {
            self.skill = LoadedSkill::BuiltIn(std::mem::take(name));
        }
    }
}

/// Which skill loaded. Its name is as in [`crate::Skill::name`], without any plugin prefix.
///
/// It is stored in its display form. It is equal to a name only if it is the skill that goes by
/// that name, so a built-in namesake never counts as the skill under test.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "StoredSkillName", into = "StoredSkillName")]
pub enum LoadedSkill {
    /// The skill that goes by this name, whether we installed it or the agent has it.
    Listed(String),
    /// A skill of the agent's own that has the same name as one of ours.
    BuiltIn(String),
}

impl LoadedSkill {
    /// The name that tests know it by. A built-in namesake has none.
    pub fn listed_name(&self) -> Option<&str> {
        match self {
            Self::Listed(name) => Some(name),
            Self::BuiltIn(_) => None,
        }
    }
}

const BUILT_IN_SUFFIX: &str = " (built in)";

impl fmt::Display for LoadedSkill {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Listed(name) => formatter.write_str(name),
            Self::BuiltIn(name) => write!(formatter, "{name}{BUILT_IN_SUFFIX}"),
        }
    }
}

impl From<String> for LoadedSkill {
    fn from(name: String) -> Self {
        Self::Listed(name)
    }
}

impl From<&str> for LoadedSkill {
    fn from(name: &str) -> Self {
        Self::Listed(name.to_owned())
    }
}

impl PartialEq<str> for LoadedSkill {
    fn eq(&self, name: &str) -> bool {
        self.listed_name() == Some(name)
    }
}

impl PartialEq<&str> for LoadedSkill {
    fn eq(&self, name: &&str) -> bool {
        self.listed_name() == Some(name)
    }
}

impl PartialEq<String> for LoadedSkill {
    fn eq(&self, name: &String) -> bool {
        self.listed_name() == Some(name)
    }
}

#[derive(Serialize, Deserialize)]
struct StoredSkillName(String);

impl From<StoredSkillName> for LoadedSkill {
    fn from(StoredSkillName(text): StoredSkillName) -> Self {
        match text.strip_suffix(BUILT_IN_SUFFIX) {
            Some(name) => Self::BuiltIn(name.to_owned()),
            None => Self::Listed(text),
        }
    }
}

impl From<LoadedSkill> for StoredSkillName {
    fn from(skill: LoadedSkill) -> Self {
        Self(skill.to_string())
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

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_built_in_namesake_keeps_its_stored_form_and_is_not_the_skill() {
        let stored = json!({"skill": "verify (built in)", "turn": 1, "explicit": false});
        let mut activation = Activation {
            skill: "verify".into(),
            turn: 1,
            explicit: false,
        };
        assert!(activation.skill == "verify");
        activation.mark_built_in();
        activation.mark_built_in();
        assert!(activation.skill != "verify");
        assert_eq!(json!(activation), stored);
        assert_eq!(Activation::deserialize(&stored).unwrap(), activation);
    }
}
