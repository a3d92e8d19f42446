//! The other side of a conversation: whoever answers an agent during a trial.

use serde_json::{Map, Value, json};
use skilltrial_core::{Transcript, Unmeasured};

/// A call may block on a model. That time is not the agent's, so an adapter leaves it out of the trial's
/// timeout and duration. An error ends the trial as `Ending::Fault`.
pub trait Respondent {
    /// The agent has completed its turn with `so_far.final_reply`. `None` ends the conversation; a message
    /// is recorded as a `Step::User` and sent as the next prompt of the same session.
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

    /// A call's input with `answers` added, by question. `None` if there are none.
    pub(crate) fn put_all(
        input: &Value,
        user: &dyn Respondent,
        so_far: &Transcript,
    ) -> Result<Option<Value>, Unmeasured> {
        let mut answers = Map::new();
        for question in Self::all_in(input) {
            answers.extend(
                user.answer(so_far, &question)?
                    .map(|answer| (question.text, json!(answer))),
            );
        }
        let mut answered = input.as_object().filter(|_| !answers.is_empty()).cloned();
        answered
            .iter_mut()
            .for_each(|input| _ = input.insert("answers".into(), json!(answers)));
        Ok(answered.map(Value::Object))
    }

    /// From `{"questions": [{"question", "options": [{"label", "description"}], "multiSelect"}]}`.
    fn all_in(input: &Value) -> Vec<Self> {
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let questions = input["questions"]
            .as_array()
            .into_iter()
            .flatten()
            .map(|question| {
                let options = question["options"].as_array().into_iter().flatten();
                Self {
                    text: text(&question["question"]),
                    options: options
                        .map(|it| (text(&it["label"]), text(&it["description"])))
                        .collect(),
                    takes_several: question["multiSelect"] == true,
                }
            });
        questions
            .filter(|question| !question.text.is_empty())
            .collect()
    }
}
