//! How often a tool was called in some way.

use skilltrial_core::rule::ToolCalls;
use skilltrial_core::text::count;
use skilltrial_core::{Check, Outcome, ToolCall, Transcript};

use super::cut_short::cut_short;
use super::deadline::{self, Deadline};
use super::evidence::wanted;
use super::tool_match;
use crate::check_error::CheckError;

pub fn grade(
    rule: &ToolCalls,
    check: &Check,
    transcript: &Transcript,
) -> Result<Outcome, CheckError> {
    let matching = MatchingCalls::new(rule, check, transcript)?;
    if !transcript.ending.is_whole() && !matching.is_final {
        return Ok(cut_short(&transcript.ending));
    }
    let found = matching.calls.len();
    let what = tool_match::describe(&rule.calls);
    let mut evidence = format!("{what}: found {found}, wanted {}", wanted(rule.count));
    if let Some(Deadline { calls, .. }) = matching.deadline {
        evidence += &format!(" within {}", count(calls as usize, "tool call"));
    }
    if let Some(first) = matching.calls.first() {
        evidence += &format!("; first {}", tool_match::show(first));
    }
    Ok(Outcome::scored(matching.score, evidence))
}

pub fn live(rule: &ToolCalls, check: &Check, so_far: &Transcript) -> Option<f64> {
    MatchingCalls::new(rule, check, so_far)
        .ok()
        .filter(|matching| matching.is_final)
        .map(|matching| matching.score)
}

struct MatchingCalls<'a> {
    calls: Vec<&'a ToolCall>,
    deadline: Option<Deadline>,
    score: f64,
    /// No further call can change the score.
    is_final: bool,
}

impl<'a> MatchingCalls<'a> {
    fn new(
        rule: &ToolCalls,
        check: &Check,
        transcript: &'a Transcript,
    ) -> Result<Self, CheckError> {
        let min = rule.count.min as usize;
        let max = rule.count.max;
        // With a maximum, passing cannot be shown early.
        let deadline = match max {
            Some(_) => None,
            None => deadline::reached(check, transcript),
        };
        let mut calls = Vec::new();
        for call in transcript.tool_calls() {
            if deadline.is_none_or(|deadline| call.turn <= deadline.turn)
                && tool_match::matches(&rule.calls, call)?
            {
                calls.push(call);
            }
        }
        let found = calls.len();
        let score = if rule.count.contains(found) {
            1.0
        } else if rule.partial_credit && max.is_none() {
            found as f64 / min as f64
        } else {
            0.0
        };
        let is_final = deadline.is_some() || max.map_or(found >= min, |max| found > max as usize);
        Ok(Self {
            calls,
            deadline,
            score,
            is_final,
        })
    }
}
