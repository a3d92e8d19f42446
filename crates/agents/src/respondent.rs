//! The other side of a conversation: whoever answers an agent during a trial.

use serde_json::{Map, Value};
use skilltrial_core::{Transcript, Unmeasured};

use crate::wire::{self, lenient_structs};

/// A call may block on a model. That time is not the agent's, so it is left out of the trial's
/// timeout and duration. An error ends the trial as `Ending::Fault`.
pub trait Respondent {
    /// The agent has completed its turn with `so_far.final_reply`. `None` ends the conversation. A
    /// message is recorded as a `Step::User` and sent as the next prompt of the same session, unless
    /// the turns are used up, which ends the trial as `Ending::LimitReached`.
    fn reply(&self, so_far: &Transcript) -> Result<Option<String>, Unmeasured>;

    /// The agent has put a question through its question tool. `None` declines to answer.
    fn answer(&self, so_far: &Transcript, question: &Inquiry)
    -> Result<Option<String>, Unmeasured>;
}

/// One question of a call to the question tool.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Inquiry {
    pub text: String,
    /// Each option's label and description.
    pub options: Vec<(String, String)>,
    pub takes_several: bool,
}

impl Inquiry {
    /// The name of the question tool in transcripts.
    pub const TOOL: &str = "AskUserQuestion";

    /// What the agent is told when the user answers none of a call's questions.
    pub(crate) const UNANSWERED: &str = "The user gave no answer. Carry on as you think best.";

    /// Puts each question in a call's input to the user. Gives the input with `answers` added, by
    /// question, or `None` if there are none.
    pub(crate) fn ask_all(
        input: &Value,
        user: &dyn Respondent,
        so_far: &Transcript,
    ) -> Result<Option<Value>, Unmeasured> {
        let Some(mut answered) = input.as_object().cloned() else {
            return Ok(None);
        };
        let mut answers = Map::new();
        for asked in wire::read::<QuestionToolInput>(input).questions {
            if asked.question.is_empty() {
                continue;
            }
            let options = asked.options.into_iter();
            let inquiry = Self {
                text: asked.question,
                options: options.map(|it| (it.label, it.description)).collect(),
                takes_several: asked.multi_select,
            };
            if let Some(answer) = user.answer(so_far, &inquiry)? {
                answers.insert(inquiry.text, answer.into());
            }
        }
        if answers.is_empty() {
            return Ok(None);
        }
        answered.insert("answers".into(), answers.into());
        Ok(Some(answered.into()))
    }
}

lenient_structs! {
    struct QuestionToolInput {
        questions: Vec<AskedQuestion>,
    }

    #[serde(rename_all = "camelCase")]
    struct AskedQuestion {
        question: String,
        options: Vec<OfferedOption>,
        multi_select: bool,
    }

    struct OfferedOption {
        label: String,
        description: String,
    }
}
