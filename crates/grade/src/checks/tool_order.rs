//! Whether one kind of tool call came before another.

use skilltrial_core::rule::{ToolMatch, ToolOrder};
use skilltrial_core::{Outcome, ToolCall, Transcript};

use super::cut_short::cut_short;
use super::tool_match::{describe, matches, may_yet_match, show};
use crate::check_error::CheckError;

pub fn grade(rule: &ToolOrder, transcript: &Transcript) -> Result<Outcome, CheckError> {
    if !transcript.ending.is_whole() && !is_final(rule, transcript)? {
        return Ok(cut_short(&transcript.ending));
    }
    compare(rule, transcript)
}

pub fn live(rule: &ToolOrder, so_far: &Transcript) -> Option<f64> {
    if !is_final(rule, so_far).ok()? {
        return None;
    }
    compare(rule, so_far).ok()?.score()
}

fn compare(rule: &ToolOrder, transcript: &Transcript) -> Result<Outcome, CheckError> {
    let before = first(&rule.before, transcript)?;
    let Some((after_position, after)) = first(&rule.after, transcript)? else {
        let evidence = format!("there was no {}", describe(&rule.after));
        return Ok(Outcome::scored(false, evidence));
    };
    let Some((before_position, before)) = before else {
        let evidence = format!("no {} came before {}", describe(&rule.before), show(after));
        return Ok(Outcome::scored(false, evidence));
    };
    let held = before_position < after_position;
    let relation = if held { "came" } else { "did not come" };
    let evidence = format!("{} {relation} before {}", show(before), show(after));
    Ok(Outcome::scored(held, evidence))
}

/// Whether no later call can change the result. The first `after` call decides it, unless an
/// earlier call is still running and may yet match.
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
