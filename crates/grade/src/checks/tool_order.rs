//! Whether one kind of tool call came before another.

use skilltrial_core::rule::{ToolMatch, ToolOrder};
use skilltrial_core::{Outcome, ToolCall, Transcript};

use super::cut_short;
use super::tool_match::{describe, matches, may_yet_match, show};
use crate::obstacle::CheckError;

pub fn grade(rule: &ToolOrder, transcript: &Transcript) -> Result<Outcome, CheckError> {
    if !transcript.ending.is_whole() && !is_final(rule, transcript)? {
        return Ok(cut_short(&transcript.ending));
    }
    compare(rule, transcript)
}

pub fn live(rule: &ToolOrder, so_far: &Transcript) -> Option<f64> {
    is_final(rule, so_far)
        .ok()?
        .then(|| compare(rule, so_far).ok()?.score())?
}

fn compare(rule: &ToolOrder, transcript: &Transcript) -> Result<Outcome, CheckError> {
    Ok(
        match (
            first(&rule.before, transcript)?,
            first(&rule.after, transcript)?,
        ) {
            (Some((earlier, before)), Some((later, after))) => {
                let relation = if earlier < later {
                    "came"
                } else {
                    "did not come"
                };
                Outcome::scored(
                    earlier < later,
                    format!("{} {relation} before {}", show(before), show(after)),
                )
            }
            (None, Some((_, after))) => Outcome::scored(
                false,
                format!("no {} came before {}", describe(&rule.before), show(after)),
            ),
            (_, None) => Outcome::scored(false, format!("there was no {}", describe(&rule.after))),
        },
    )
}

/// The first `after` settles it, unless an earlier call that is still running may turn out to count.
fn is_final(rule: &ToolOrder, transcript: &Transcript) -> Result<bool, CheckError> {
    for call in transcript.tool_calls() {
        if matches(&rule.after, call)? {
            return Ok(true);
        }
        if may_yet_match(&rule.before, call)? || may_yet_match(&rule.after, call)? {
            break;
        }
    }
    Ok(false)
}

fn first<'a>(
    wanted: &ToolMatch,
    transcript: &'a Transcript,
) -> Result<Option<(usize, &'a ToolCall)>, CheckError> {
    for (position, call) in transcript.tool_calls().enumerate() {
        if matches(wanted, call)? {
            return Ok(Some((position, call)));
        }
    }
    Ok(None)
}
