//! Notices a trial that read the answer key, or a baseline that read the skill.
//!
//! Bubblewrap and containers hide both. Elsewhere the agent can reach them, so its tool calls are searched.

use std::path::Path;

use skilltrial_core::text::one_line;
use skilltrial_core::{Case, Cause, Input, Skill, ToolCall, ToolStatus, Transcript, Unmeasured};

use crate::arm::{Arm, SuitePlan};

/// These keys stand beside the prompts in test files.
const LABEL_KEYS: [&str; 8] = [
    "should_trigger",
    "should_not_trigger",
    "expected_skill",
    "expected_output",
    "success_criteria",
    "\"expectations\"",
    "\"assertions\"",
    "graders:",
];

pub(super) fn find(
    suite: &SuitePlan,
    arm: &Arm,
    case: &Case,
    transcript: &Transcript,
) -> Option<Unmeasured> {
    for call in transcript.tool_calls() {
        if call.status == ToolStatus::Denied || call.name == "Skill" {
            continue;
        }
        if let Some(what) = leaked_by(call, suite, arm, case) {
            let detail = format!("a {} call in turn {} read {what}", call.name, call.turn);
            return Some(Unmeasured::new(Cause::Contaminated, detail));
        }
    }
    None
}

fn leaked_by(call: &ToolCall, suite: &SuitePlan, arm: &Arm, case: &Case) -> Option<String> {
    let opened_answers = suite.answer_key.iter().any(|path| opened(call, path, arm));
    if opened_answers || shows_labels(call, case) {
        return Some("the test's answers".to_owned());
    }
    let skill = suite
        .withheld_from(arm)
        .find(|skill| opened(call, &skill.dir, arm) || shows_skill(call, skill, case))?;
    Some(format!("{}, which this arm is meant to lack", skill.name))
}

fn opened(call: &ToolCall, path: &Path, arm: &Arm) -> bool {
    if arm.policy.isolation.encloses() {
        return false;
    }
    let is_lent = arm.policy.readable.iter().any(|dir| dir.starts_with(path));
    call.status == ToolStatus::Ok
        && !is_lent
        && call.input.to_string().contains(&*path.to_string_lossy())
}

/// Whether the call's output has the case's own prompt next to a label.
fn shows_labels(call: &ToolCall, case: &Case) -> bool {
    // The prompt is compared up to the first character that a file would have escaped or wrapped.
    let plain = case
        .prompt
        .trim()
        .split(['"', '\\', '\n'])
        .next()
        .unwrap_or_default();
    let opening = &plain[..plain.floor_char_boundary(60)];
    opening.len() >= 12
        && call.output.contains(opening)
        // A prompt that is also in the call's input is the agent's own writing.
        && !call.input.to_string().contains(opening)
        && LABEL_KEYS
            .iter()
            .any(|key| call.output.contains(key) && !case.prompt.contains(key))
}

/// Whether the call's output has the skill's description, which an arm without it should never see.
fn shows_skill(call: &ToolCall, skill: &Skill, case: &Case) -> bool {
    let description = one_line(&skill.description);
    let opening = &description[..description.floor_char_boundary(60)];
    let brings_the_skill = |input: &Input| match input {
        Input::Copy { from, .. } => skill.source.file.starts_with(from),
        Input::Inline { .. } | Input::Repo { .. } => false,
    };
    opening.len() >= 20
        && call.output.contains("description:")
        && one_line(&call.output).contains(opening)
        && !case.workspace.inputs.iter().any(brings_the_skill)
}
