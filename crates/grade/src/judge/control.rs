//! Tests the judge on an output that is known to be wrong.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use skilltrial_core::text::{one_line, shorten};
use skilltrial_core::{Case, Ending, Outcome, Skill, Spend, Transcript, Unmeasured};

use super::input::JudgeInput;
use super::mask::Mask;
use super::reply::unusable;
use super::session::JudgeSession;
use super::statements::{Statement, StatementInput};
use super::trial_parts::StepFilter;
use crate::trial::Judge;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ControlResult {
    pub outcome: ControlOutcome,
    /// The model that answered, if the judge could be asked.
    pub model: Option<String>,
    pub spend: Spend,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", tag = "type")]
pub enum ControlOutcome {
    /// The judge failed the output, as it should.
    Rejected,
    /// The judge passed the output, so its verdicts are worth nothing.
    Accepted {
        evidence: String,
    },
    Unmeasured(Unmeasured),
}

/// Shows the judge an agent that did nothing, and asks whether it answered the case's request.
///
/// The case's own checks would not do: an empty output rightly passes those that forbid something.
pub fn control(case: &Case, skills: &[Arc<Skill>], judge: &Judge<'_>) -> ControlResult {
    let mut session = JudgeSession::new(*judge);
    let outcome = match Mask::new(case, skills, &[])
        .map(|mask| session.judge_empty_trial(case, &mask))
    {
        Ok(Some(Outcome::Scored { score, .. })) if score.get() == 0.0 => ControlOutcome::Rejected,
        Ok(Some(Outcome::Scored { evidence, .. })) => ControlOutcome::Accepted { evidence },
        Ok(Some(Outcome::Unmeasured(fault))) | Err(fault) => ControlOutcome::Unmeasured(fault),
        Ok(_) => ControlOutcome::Unmeasured(unusable("the judge gave no verdict")),
    };
    ControlResult {
        outcome,
        model: session.model,
        spend: session.spend,
    }
}

impl JudgeSession<'_> {
    fn judge_empty_trial(&mut self, case: &Case, mask: &Mask) -> Option<Outcome> {
        let nothing = Transcript::empty(Ending::Completed);
        let mut task = JudgeInput::default();
        let mut work = JudgeInput::default();
        task.add_task(case, mask);
        work.add_reply(&nothing, mask);
        work.add_listing(&[]);
        work.add_steps(&nothing, StepFilter::All, mask);
        let request = shorten(&one_line(&mask.data(&case.prompt)), 200);
        let text = format!(
            "The agent wrote a reply or a file that responds to the request \"{request}\"."
        );
        let decided = self.decide(
            &[Statement {
                text: &text,
                guidance: None,
            }],
            &StatementInput {
                task,
                work,
                has_steps: true,
            },
        );
        decided.into_iter().next()?.map(|(_, outcome)| outcome)
    }
}
