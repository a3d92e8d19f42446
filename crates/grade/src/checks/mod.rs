//! The checks that code decides, one module each.

mod all_steps;
mod argv;
mod at_most;
mod classification;
mod cli_called;
mod command;
mod cut_short;
mod deadline;
mod efficiency;
mod evidence;
mod files;
mod json;
mod missing_program;
mod skill_triggered;
mod tampering;
mod text;
mod tool_calls;
mod tool_match;
mod tool_order;
mod tool_sequence;

use skilltrial_core::{Cause, Check, Outcome, Rule, Transcript, Unmeasured};

use crate::check_error::CheckError;
use crate::trial::Trial;
use cut_short::cut_short;

pub use argv::argv_matches;
pub use cut_short::why_incomplete;
pub use tampering::tampered;

/// Grades one check without a judge.
pub fn outcome(check: &Check, trial: &Trial<'_>) -> Outcome {
    let outcome = grade_rule(check, trial).unwrap_or_else(Outcome::from);
    tampering::add_warning(outcome, check, trial)
}

fn grade_rule(check: &Check, trial: &Trial<'_>) -> Result<Outcome, CheckError> {
    let transcript = trial.transcript;
    let needs_whole_trial = !check.rule.needs().decidable_early;
    match &check.rule {
        Rule::Unsupported { name } => Err(CheckError::Broken(format!(
            "`{name}` checks are not supported; use a command or a judge"
        ))),
        _ if needs_whole_trial && !transcript.ending.is_whole() => {
            Ok(cut_short(&transcript.ending))
        }
        Rule::SkillTriggered { skill, expected } => {
            Ok(skill_triggered::grade(skill, *expected, check, trial))
        }
        Rule::ToolCalls(rule) => tool_calls::grade(rule, check, transcript),
        Rule::ToolOrder(rule) => tool_order::grade(rule, transcript),

        Rule::ToolSequence(calls) => tool_sequence::grade(calls, transcript),
        Rule::AllSteps(parts) => {
            let grade_part = |rule: &Rule| {
                let part = Check::new("", rule.clone(), check.source.clone());
                grade_rule(&part, trial)
            };
            Ok(all_steps::combine(
                parts.iter().map(grade_part).collect::<Result<_, _>>()?,
            ))
        }
        Rule::AtMost { quantity, max } => at_most::grade(*quantity, *max, transcript),
        Rule::Files(rule) => files::grade(rule, trial),
        Rule::FilesHolding(rule) => files::grade_holding(rule, trial),
        Rule::Text(rule) => text::grade(rule, trial),
        Rule::Json(rule) => json::grade(rule, trial),
        Rule::Command(rule) => command::grade(rule, &rule.command, trial),
        Rule::Piped(rule, input) => command::grade_piped(rule, *input, trial),
        Rule::Classification(rule) => classification::grade(rule, trial),
        Rule::CliCalled(rule) => cli_called::grade(rule, trial),
        Rule::Efficiency { expected_calls } => Ok(efficiency::grade(*expected_calls, transcript)),
        Rule::ByPerson { .. } => Ok(Outcome::Unmeasured(Unmeasured::new(
            Cause::AwaitingReview,
            "only a person can judge this",
        ))),
        Rule::Statement { .. } | Rule::Rubric(_) => Err(CheckError::Broken(
            "this check needs a judge, and the run has none".to_owned(),
        )),
    }
}

/// Whether the check holds, once no further step can change that. The transcript's ending is not read.
pub fn live(check: &Check, so_far: &Transcript) -> Option<bool> {
    let score = match &check.rule {
        Rule::SkillTriggered { skill, expected } => {
            let held = skill_triggered::live(skill, *expected, check, so_far)?;
            f64::from(u8::from(held))
        }
        Rule::ToolCalls(rule) => tool_calls::live(rule, check, so_far)?,
        Rule::ToolOrder(rule) => tool_order::live(rule, so_far)?,
        Rule::Files(_)
        | Rule::FilesHolding(_)
        | Rule::Piped(..)
        | Rule::ToolSequence(_)
        | Rule::AllSteps(_)
        | Rule::AtMost { .. }
        | Rule::Text(_)
        | Rule::Json(_)
        | Rule::Command(_)
        | Rule::Classification(_)
        | Rule::CliCalled(_)
        | Rule::Efficiency { .. }
        | Rule::Statement { .. }
        | Rule::Rubric(_)
        | Rule::ByPerson { .. }
        | Rule::Unsupported { .. } => return None,
    };
    Some(score >= check.pass_threshold)
}
