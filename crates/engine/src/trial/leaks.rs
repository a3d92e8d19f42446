//! Notices a trial that read the answer key, or a baseline that read the skill.
//!
//! Bubblewrap and containers hide both. Elsewhere the agent can reach them, so its tool calls are searched.

use std::path::Path;

use skilltrial_core::text::one_line;
use skilltrial_core::{Case, Cause, Input, Skill, ToolCall, ToolStatus, Transcript, Unmeasured};

use crate::plan::{Arm, SuitePlan};

/// Keys that stand beside the prompts in test files.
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
    let withheld: Vec<_> = suite
        .subjects
        .iter()
        .filter(|skill| arm.lacks(&skill.name))
        .collect();
    let mut calls = transcript
        .tool_calls()
        .filter(|call| call.status != ToolStatus::Denied && call.name != "Skill");
    calls.find_map(|call| {
        let opened = |path: &Path| !arm.policy.isolation.encloses() && opened(call, path, arm);
        let what = if suite.answer_key.iter().any(|path| opened(path)) || shows_labels(call, case) {
            "the test's answers".to_owned()
        } else {
            let skill = withheld
                .iter()
                .find(|skill| opened(&skill.dir) || shows_skill(call, skill, case))?;
            format!("{}, which this arm is meant to lack", skill.name)
        };
        Some(Unmeasured::new(
            Cause::Contaminated,
            format!("a {} call in turn {} read {what}", call.name, call.turn),
        ))
    })
}

fn opened(call: &ToolCall, path: &Path, arm: &Arm) -> bool {
    let is_lent = arm.policy.readable.iter().any(|dir| dir.starts_with(path));
    call.status == ToolStatus::Ok
        && !is_lent
        && call.input.to_string().contains(&*path.to_string_lossy())
}

/// The case's own prompt, seen next to a label.
fn shows_labels(call: &ToolCall, case: &Case) -> bool {
    // Up to the first character that a file would have escaped or wrapped.
    let plain = case
        .prompt
        .trim()
        .split(['"', '\\', '\n'])
        .next()
        .unwrap_or_default();
    let opening = &plain[..plain.floor_char_boundary(60)];
    let is_own_work = |text: &str| call.input.to_string().contains(text);
    opening.len() >= 12
        && call.output.contains(opening)
        && !is_own_work(opening)
        && LABEL_KEYS
            .iter()
            .any(|key| call.output.contains(key) && !case.prompt.contains(key))
}

/// The skill's description, which nothing in an arm without the skill should hold.
fn shows_skill(call: &ToolCall, skill: &Skill, case: &Case) -> bool {
    let description = one_line(&skill.description);
    let opening = &description[..description.floor_char_boundary(60)];
    let is_input = |input: &Input| matches!(input, Input::Copy { from, .. } if skill.source.file.starts_with(from));
    opening.len() >= 20
        && call.output.contains("description:")
        && one_line(&call.output).contains(opening)
        && !case.workspace.inputs.iter().any(is_input)
}
