//! What stops a check before it has a score of its own.

use std::panic::{AssertUnwindSafe, catch_unwind};

use skilltrial_core::text::shorten;
use skilltrial_core::{Cause, Outcome, Pattern, Unmeasured};

#[derive(Debug)]
pub enum CheckError {
    /// The agent is at fault, as for a missing file. The check scores 0.
    Fails(String),
    /// The agent is not at fault. The check is unmeasured.
    Broken(String),
}

impl CheckError {
    pub fn gave_up(pattern: &Pattern) -> Self {
        let written = shorten(pattern.written(), 80);
        Self::Broken(format!(
            "the pattern /{written}/ backtracks too much on this text; simplify it"
        ))
    }

    pub fn into_reason(self) -> String {
        match self {
            Self::Fails(reason) | Self::Broken(reason) => reason,
        }
    }
}

impl From<CheckError> for Outcome {
    fn from(error: CheckError) -> Self {
        match error {
            CheckError::Fails(evidence) => Self::scored(false, evidence),
            CheckError::Broken(detail) => {
                Self::Unmeasured(Unmeasured::new(Cause::CheckBroken, detail))
            }
        }
    }
}

pub fn is_match(pattern: &Pattern, text: &str) -> Result<bool, CheckError> {
    pattern
        .find(text)
        .map(|found| found.is_some())
        .map_err(|_| CheckError::gave_up(pattern))
}

pub fn matches_any<'a>(
    pattern: &Pattern,
    texts: impl Iterator<Item = &'a str>,
) -> Result<bool, CheckError> {
    for text in texts {
        if is_match(pattern, text)? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Runs another crate's parser on an agent's output, where a panic must cost only that one reading.
pub fn contain_panic<T>(work: impl FnOnce() -> Result<T, String>) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err("its reader crashed".to_owned()))
}
