//! Decides from a transcript whether the trial counts, and what it depended on.

use std::collections::BTreeMap;

use skilltrial_agents::{Installed, SkillSet};
use skilltrial_core::text::{one_line, shorten};
use skilltrial_core::{
    Case, Cause, Ending, Limits, SuiteKind, ToolCall, ToolStatus, Transcript, Unmeasured,
};
use skilltrial_models::mock_mcp::BREACH;

use super::leaks;
use crate::plan::{Arm, SuitePlan};

/// Why the trial has no result, or why it fails whatever its checks say.
pub(super) fn before_grading(
    suite: &SuitePlan,
    arm: &Arm,
    case: &Case,
    transcript: &Transcript,
    listing: Option<&BTreeMap<String, String>>,
    installed: &[Installed],
) -> (Option<Unmeasured>, Option<String>) {
    let timed_out = transcript.ending == Ending::TimedOut;
    let seconds = arm.timeout.as_secs();
    let unmeasured = (transcript.ending.fault().cloned())
        .or_else(|| {
            let detail = format!("the agent was still working after {seconds} s");
            (timed_out && suite.kind == SuiteKind::Trigger)
                .then(|| Unmeasured::new(Cause::Stalled, detail))
        })
        .or_else(|| not_offered(suite, arm, case, transcript, listing, installed))
        .or_else(|| leaks::find(suite, arm, case, transcript));
    let forfeited = timed_out
        .then(|| format!("it was still working after {seconds} s"))
        .or_else(|| mock_breach(transcript))
        .or_else(|| over_limit(&arm.limits, transcript));
    let forfeited = forfeited.filter(|_| unmeasured.is_none());
    (unmeasured, forfeited)
}

/// A real login can change the listing that the rehearsal saw.
fn not_offered(
    suite: &SuitePlan,
    arm: &Arm,
    case: &Case,
    transcript: &Transcript,
    listing: Option<&BTreeMap<String, String>>,
    installed: &[Installed],
) -> Option<Unmeasured> {
    let has_loaded = |name: &str| transcript.activations.iter().any(|it| it.skill == name);
    if let Some(forced) = arm.forced.as_deref().filter(|name| !has_loaded(name)) {
        return Some(Unmeasured::new(
            Cause::NotOffered,
            format!("/{forced} did not load the skill"),
        ));
    }
    let listing = listing?;
    let missing = installed.iter().find(|it| {
        suite.must_be_offered(&it.skill, case)
            && !has_loaded(&it.skill.name)
            && !listing.keys().any(|entry| it.is_listed_as(entry))
    })?;
    Some(Unmeasured::new(
        Cause::NotOffered,
        format!("the model was not told of {}", missing.skill.name),
    ))
}

/// A call whose input is not what its mock expects fails the trial.
pub(super) fn mock_breach(transcript: &Transcript) -> Option<String> {
    let mut failed = transcript
        .tool_calls()
        .filter(|it| it.status == ToolStatus::Error && it.name.starts_with("mcp__"));
    failed.find_map(|call| {
        Some(format!(
            "{} was called wrongly: {}",
            call.name,
            call.output.split_once(BREACH)?.1
        ))
    })
}

fn over_limit(limits: &Limits, transcript: &Transcript) -> Option<String> {
    let tokens = transcript.spend.tokens;
    let counted = [
        (true, tokens.input),
        (limits.count_cached_input, tokens.cache_read),
        (limits.count_cache_creation, tokens.cache_write),
    ];
    let input = counted
        .into_iter()
        .filter(|(counts, _)| *counts)
        .fold(0, |sum: u64, (_, count)| sum.saturating_add(count));
    let used = [
        ("input", input, limits.max_input_tokens),
        ("output", tokens.output, limits.max_output_tokens),
        (
            "total",
            input.saturating_add(tokens.output),
            limits.max_total_tokens,
        ),
    ];
    let over = used.into_iter().find_map(|(what, used, limit)| {
        limit
            .filter(|limit| used > *limit)
            .map(|limit| format!("it used {used} {what} tokens, over the limit of {limit}"))
    });
    let cost = transcript
        .spend
        .cost
        .known()
        .zip(limits.max_usd)
        .filter(|(cost, limit)| cost > limit);
    over.or(cost.map(|(cost, limit)| format!("it cost ${cost:.4}, over the limit of ${limit}")))
}

/// The first thing that we, and not the suite, kept a task's agent from doing.
pub(super) fn imposed_denial(
    suite: &SuitePlan,
    arm: &Arm,
    transcript: &Transcript,
) -> Option<String> {
    let hit_a_wall = |call: &ToolCall| {
        let sandbox_said_no = call.output.contains("<sandbox_violations>") && arm.policy.network;
        call.name == "Bash"
            && (sandbox_said_no
                || (call.status == ToolStatus::Error
                    && call.output.contains("Read-only file system")))
    };
    let is_ours = |call: &&ToolCall| match call.status {
        ToolStatus::Denied => !arm.grants.withheld_by_suite(&call.name),
        _ => hit_a_wall(call),
    };
    let call = transcript
        .tool_calls()
        .find(is_ours)
        .filter(|_| suite.kind == SuiteKind::Task)?;
    let subject = ["command", "file_path", "url"]
        .iter()
        .find_map(|key| call.input[key].as_str())
        .unwrap_or_default();
    Some(format!(
        "{}({})",
        call.name,
        shorten(&one_line(subject), 80)
    ))
}

/// The names of the skills that a task's baseline is meant to do without.
pub(super) fn skills_withheld(suite: &SuitePlan, arm: &Arm) -> Vec<String> {
    let withheld = suite
        .subjects
        .iter()
        .filter(|skill| suite.kind == SuiteKind::Task && arm.lacks(&skill.name));
    let mut names: Vec<_> = withheld
        .flat_map(|skill| [skill.name.clone(), skill.folder_name().to_owned()])
        .collect();
    names.dedup();
    names
}

/// Skills whose files may have shaped the trial. One that ended it by loading never reached the model.
pub(super) fn skills_used(
    installed: &[Installed],
    set: &SkillSet,
    transcript: &Transcript,
) -> BTreeMap<String, String> {
    let last_call_loaded = transcript
        .tool_calls()
        .last()
        .is_some_and(|call| !call.in_subagent);
    let ended_on = |turn: u32| {
        transcript.ending == Ending::Decided && turn == transcript.turns && last_call_loaded
    };
    let was_used = |skill: &&Installed| {
        let names = [&skill.folder, &skill.skill.name];
        transcript
            .activations
            .iter()
            .any(|it| it.skill == skill.skill.name && !ended_on(it.turn))
            || transcript
                .tool_calls()
                .filter(|call| call.name != "Skill" || call.status != ToolStatus::Ok)
                .filter(|call| call.name != "Agent" || call.status != ToolStatus::Unfinished)
                .any(|call| {
                    let input = call.input.to_string();
                    names
                        .iter()
                        .any(|name| input.contains(*name) || call.output.contains(*name))
                })
    };
    let used = installed.iter().filter(was_used).map(|it| &it.skill.name);
    used.filter_map(|name| Some((name.clone(), set.hash_of(name)?.to_owned())))
        .collect()
}

/// The skill's files that a tool call may have read, by name or by a wildcard.
pub(super) fn files_read(
    skill: &Installed,
    set: &SkillSet,
    transcript: &Transcript,
) -> Vec<String> {
    let calls = transcript
        .tool_calls()
        .filter(|call| call.name != "Skill" && call.status != ToolStatus::Denied);
    let inputs: Vec<_> = calls.map(|call| call.input.to_string()).collect();
    if inputs.is_empty() {
        return Vec::new();
    }
    let mut files = set.files_of(&skill.skill.name);
    files.retain(|file| {
        let (folder, name) = file.rsplit_once('/').unwrap_or((&skill.folder, file));
        inputs
            .iter()
            .any(|input| input.contains(name) || (input.contains(folder) && input.contains('*')))
    });
    files
}
