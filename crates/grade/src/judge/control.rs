//! Tests the judge on an output that is known to be wrong.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use skilltrial_core::text::{one_line, shorten};
use skilltrial_core::{Case, Ending, Outcome, Skill, Spend, Transcript, Unmeasured};

use super::dossier::JudgeInput;
use super::mask::Mask;
use super::record::Steps;
use super::reply::unusable;
use super::statements::{ArtifactPreviews, Statement};
use super::{Judge, Panel};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Control {
    pub outcome: ControlOutcome,
    /// Absent when the judge could not be asked.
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
pub fn control(case: &Case, skills: &[Arc<Skill>], judge: &Judge<'_>) -> Control {
    let mut panel = Panel::new(*judge);
    let outcome = match Mask::new(case, skills, &[]).map(|mask| panel.judge_nothing(case, &mask)) {
        Ok(Some(Outcome::Scored { score, .. })) if score.get() == 0.0 => ControlOutcome::Rejected,
        Ok(Some(Outcome::Scored { evidence, .. })) => ControlOutcome::Accepted { evidence },
        Ok(Some(Outcome::Unmeasured(fault))) | Err(fault) => ControlOutcome::Unmeasured(fault),
        Ok(_) => ControlOutcome::Unmeasured(unusable("the judge gave no verdict")),
    };
    Control {
        outcome,
        model: panel.model,
        spend: panel.spend,
    }
}

impl Panel<'_> {
    fn judge_nothing(&mut self, case: &Case, mask: &Mask) -> Option<Outcome> {
        let nothing = Transcript::empty(Ending::Completed);
        let (mut brief, mut work) = (JudgeInput::default(), JudgeInput::default());
        brief.add_task(case, mask);
        work.add_reply(&nothing, mask);
        work.add_listing(&[]);
        work.add_steps(&nothing, Steps::All, mask);
        let request = shorten(&one_line(&mask.data(&case.prompt)), 200);
        let text = format!(
            "The agent wrote a reply or a file that responds to the request \"{request}\"."
        );
        let decided = self.decide(
            &[Statement {
                text: &text,
                guidance: None,
            }],
            &ArtifactPreviews { brief, work },
        );
        decided.into_iter().next().map(|(_, outcome)| outcome)
    }
}
