//! The one word that sums up a job.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AuthorVerdict {
    Drafted,
    Explained,
    Improved,
    /// Every part of the skill has its verdict.
    Analysed,
    /// A smaller skill was found, in whose trials no loss was seen.
    Trimmed,
    /// The finalist did better in the search, but too few unseen requests were left to confirm it.
    Unconfirmed,
    NotShown,
    Worse,
    NothingToDo,
    /// The input was bad, and that was found before anything was spent.
    Invalid,
    NotMeasured,
    Interrupted,
}

impl AuthorVerdict {
    pub fn is_worth_saving(self) -> bool {
        matches!(self, Self::Drafted | Self::Improved | Self::Trimmed)
    }

    pub fn exit_code(self) -> u8 {
        match self {
            Self::Drafted | Self::Explained | Self::Improved | Self::Analysed | Self::Trimmed => 0,
            Self::Unconfirmed | Self::NotShown | Self::Worse | Self::NothingToDo => 1,
            Self::Invalid => 2,
            Self::NotMeasured => 3,
            Self::Interrupted => 130,
        }
    }

    pub fn label(self) -> &'static str {
        match self {
            Self::Drafted => "drafted",
            Self::Explained => "explained",
            Self::Improved => "improved",
            Self::Analysed => "analysed",
            Self::Trimmed => "trimmed",
            Self::Unconfirmed => "unconfirmed",
            Self::NotShown => "no improvement shown",
            Self::Worse => "worse",
            Self::NothingToDo => "nothing to do",
            Self::Invalid => "invalid",
            Self::NotMeasured => "not measured",
            Self::Interrupted => "interrupted",
        }
    }
}
