//! The kinds of check, as stored runs and reports name them.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A [`Rule`](crate::Rule) without its details.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CheckKind {
    SkillTriggered,
    Files,
    Text,
    Json,
    Command,
    Classification,
    ToolCalls,
    ToolOrder,
    CliCalled,
    Efficiency,
    Statement,
    Rubric,
    ByPerson,
    Unsupported,
}

/// The same name as in JSON.
impl fmt::Display for CheckKind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}
