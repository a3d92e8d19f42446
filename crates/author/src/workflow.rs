//! The things that a job can do.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Workflow {
    Design,
    Optimize,
    Improve,
    Explain,
    Ablate,
}

impl Workflow {
    /// The name of its command, and of its folder in the journal.
    pub fn name(self) -> &'static str {
        match self {
            Self::Design => "design",
            Self::Optimize => "optimize",
            Self::Improve => "improve",
            Self::Explain => "explain",
            Self::Ablate => "ablate",
        }
    }
}
