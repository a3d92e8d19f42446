//! The checks that code decides, one module each.

mod argv;
mod classification;
mod cli_called;
mod command;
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

pub use argv::argv_matches;
use skilltrial_core::{Cause, Check, Ending, Outcome, Rule, Transcript, Unmeasured};
pub use tampering::tampered;

use crate::Trial;
use crate::obstacle::CheckError;

pub fn outcome(check: &Check, trial: &Trial<'_>) -> Outcome {
    let transcript = trial.transcript;
    let graded = match &check.rule {
        Rule::Unsupported { name } => Err(CheckError::Broken(format!(
            "`{name}` checks are not supported; use a command or a judge"
        ))),
        // These can be decided by part of a transcript.
        Rule::SkillTriggered { skill, expected } => {
            Ok(skill_triggered::grade(skill, *expected, check, trial))
        }
        Rule::ToolCalls(rule) => tool_calls::grade(rule, check, transcript),
        Rule::ToolOrder(rule) => tool_order::grade(rule, transcript),
        _ if !transcript.ending.is_whole() => Ok(cut_short(&transcript.ending)),
        Rule::Files(rule) => files::grade(rule, trial),
        Rule::Text(rule) => text::grade(rule, trial),
        Rule::Json(rule) => json::grade(rule, trial),
        Rule::Command(rule) => command::grade(rule, trial),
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
    };
    tampering::flag(graded.unwrap_or_else(Outcome::from), check, trial)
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
        _ => return None,
    };
    Some(score >= check.pass_threshold)
}

pub fn cut_short(ending: &Ending) -> Outcome {
    Outcome::Unmeasured(why_incomplete(ending))
}

pub fn why_incomplete(ending: &Ending) -> Unmeasured {
    let detail = match ending {
        Ending::Fault(fault) => return fault.clone(),
        Ending::WindowClosed => "the trial's window closed before the agent had finished",
        Ending::TimedOut => "time ran out before the agent had finished",
        _ => "the trial was ended before the agent had finished",
    };
    Unmeasured::new(Cause::CutShort, detail)
}
