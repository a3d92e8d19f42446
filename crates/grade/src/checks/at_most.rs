//! A ceiling on the time, tokens, turns or tool calls that a trial used.

use skilltrial_core::rule::Quantity;
use skilltrial_core::{Outcome, Transcript};

use crate::check_error::CheckError;

pub fn grade(quantity: Quantity, max: u64, transcript: &Transcript) -> Result<Outcome, CheckError> {
    let (used, unit) = match quantity {
        Quantity::Milliseconds => (transcript.duration_ms, "milliseconds"),
        Quantity::Tokens => (transcript.spend.tokens.total(), "tokens"),
        Quantity::Turns => (transcript.turns.into(), "turns"),
        Quantity::ToolCalls => (transcript.tool_calls().count() as u64, "tool calls"),
    };
    if quantity == Quantity::Tokens && !transcript.spend.tokens_complete && used <= max {
        return Err(CheckError::Broken(
            "the agent did not report all its tokens".to_owned(),
        ));
    }
    let excess = used.saturating_sub(max) as f64 / max.max(1) as f64;
    Ok(Outcome::scored(
        (1.0 - excess).max(0.0),
        format!("{unit}: {used}, wanted at most {max}"),
    ))
}
