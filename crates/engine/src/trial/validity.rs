//! Decides from a transcript whether a trial counts, before any check is looked at.

use skilltrial_core::text::{one_line, shorten};
use skilltrial_core::{
    Case, Cause, Ending, Limits, Spend, SuiteKind, ToolCall, ToolStatus, Transcript, Unmeasured,
};
use skilltrial_models::mock_mcp::BREACH;

use super::attempt::LiveAttempt;
use super::{leaks, premises};
use crate::arm::{Arm, SuitePlan};

/// Why the trial says nothing about the skill.
pub(super) fn why_unmeasured(
    suite: &SuitePlan,
    arm: &Arm,
    case: &Case,
    attempt: &LiveAttempt<'_>,
) -> Option<Unmeasured> {
    let transcript = &attempt.output.transcript;
    if let Some(fault) = transcript.ending.fault() {
        return Some(fault.clone());
    }
    // A task that runs out of time has failed, but a trigger trial has merely not shown its choice.
    if transcript.ending == Ending::TimedOut && suite.kind == SuiteKind::Trigger {
        let detail = format!(
            "the agent was still working after {} s",
            arm.timeout.as_secs()
        );
        return Some(Unmeasured::new(Cause::Stalled, detail));
    }
    premises::failed(suite, arm, case, &attempt.installed, &attempt.output)
        .or_else(|| leaks::find(suite, arm, case, transcript))
}

/// Why the trial fails, whatever its checks say.
pub(super) fn why_forfeited(arm: &Arm, transcript: &Transcript) -> Option<String> {
    if transcript.ending == Ending::TimedOut {
        return Some(format!(
            "it was still working after {} s",
            arm.timeout.as_secs()
        ));
    }
    mock_breach(transcript).or_else(|| over_limit(&arm.limits, transcript.spend))
}

/// Describes the first call whose input is not what its mock expects.
pub(super) fn mock_breach(transcript: &Transcript) -> Option<String> {
    for call in transcript.tool_calls() {
        if call.status == ToolStatus::Error
            && call.name.starts_with("mcp__")
            && let Some((_, breach)) = call.output.split_once(BREACH)
        {
            return Some(format!("{} was called wrongly: {breach}", call.name));
        }
    }
    None
}

fn over_limit(limits: &Limits, spend: Spend) -> Option<String> {
    let tokens = spend.tokens;
    let mut input = tokens.input;
    if limits.count_cached_input {
        input = input.saturating_add(tokens.cache_read);
    }
    if limits.count_cache_creation {
        input = input.saturating_add(tokens.cache_write);
    }
    let counts = [
        ("input", input, limits.max_input_tokens),
        ("output", tokens.output, limits.max_output_tokens),
        (
            "total",
            input.saturating_add(tokens.output),
            limits.max_total_tokens,
        ),
    ];
    for (kind, used, limit) in counts {
        if let Some(limit) = limit
            && used > limit
        {
            return Some(format!(
                "it used {used} {kind} tokens, over the limit of {limit}"
            ));
        }
    }
    let (cost, limit) = spend.best_usd().zip(limits.max_usd)?;
    let estimated = if spend.estimated_usd.is_some() {
        " (estimated)"
    } else {
        ""
    };
    (cost > limit).then(|| format!("it cost ${cost:.4}{estimated}, over the limit of ${limit}"))
}

/// The first thing that we, and not the suite or a skill, kept a task's agent from doing.
pub(super) fn imposed_denial(
    suite: &SuitePlan,
    arm: &Arm,
    transcript: &Transcript,
) -> Option<String> {
    if suite.kind != SuiteKind::Task {
        return None;
    }
    let is_skills_doing = |call: &ToolCall| {
        let mut skills = arm.skills.skills();
        skills.any(|skill| {
            skill.disallows(&call.name) && premises::has_loaded(&skill.name, transcript)
        })
    };
    let call = transcript.tool_calls().find(|call| match call.status {
        ToolStatus::Denied => !arm.grants.withheld_by_suite(&call.name) && !is_skills_doing(call),
        _ => was_stopped_by_our_sandbox(call, arm),
    })?;
    let argument = ["command", "file_path", "url"]
        .iter()
        .find_map(|key| call.input[key].as_str());
    let argument = shorten(&one_line(argument.unwrap_or_default()), 80);
    Some(format!("{}({argument})", call.name))
}

fn was_stopped_by_our_sandbox(call: &ToolCall, arm: &Arm) -> bool {
    // With `network: false`, it is the suite that asked for such violations.
    let is_violation = arm.policy.network && call.output.contains("<sandbox_violations>");
    let could_not_write =
        call.status == ToolStatus::Error && call.output.contains("Read-only file system");
    call.name == "Bash" && (is_violation || could_not_write)
}
