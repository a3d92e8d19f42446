//! Whether some tool calls came in a given order.

use skilltrial_core::rule::ToolMatch;
use skilltrial_core::{Outcome, Transcript};

use super::tool_match::{describe, matches};
use crate::check_error::CheckError;

pub fn grade(wanted: &[ToolMatch], transcript: &Transcript) -> Result<Outcome, CheckError> {
    let mut found = 0;
    for call in transcript.tool_calls() {
        if let Some(next) = wanted.get(found)
            && matches(next, call)?
        {
            found += 1;
        }
    }
    let mut evidence = format!("{found} of {} calls came in order", wanted.len());
    if let Some(missing) = wanted.get(found) {
        evidence += &format!(", and then there was no {}", describe(missing));
    }
    Ok(Outcome::scored(found == wanted.len(), evidence))
}
