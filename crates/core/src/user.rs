//! Who answers when the agent ends its turn or asks a question.

use serde::Serialize;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub enum User {
    /// Says these in order, whatever the agent says. Needs no model.
    Scripted {
        replies: Vec<String>,
    },
    Simulated(Persona),
}

/// The part that a model plays.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Persona {
    /// Who the user is. `None` is the default persona.
    pub persona: Option<String>,
    /// `None` is the case's prompt.
    pub goal: Option<String>,
    pub constraints: Vec<String>,
    pub model: Option<String>,
    /// Exchanges, the opening one included.
    pub max_turns: u32,
    /// A message that holds this ends the conversation and is not delivered.
    pub stop_token: Option<String>,
    /// For the agent and the user together.
    pub max_total_tokens: Option<u64>,
    /// End the conversation once the checks pass.
    pub stop_on_pass: bool,
    /// Speaks only when asked something, and does not press on towards the goal.
    pub only_answers_questions: bool,
}

impl Default for Persona {
    fn default() -> Self {
        Self {
            persona: None,
            goal: None,
            constraints: Vec::new(),
            model: None,
            max_turns: 8,
            stop_token: None,
            max_total_tokens: None,
            stop_on_pass: false,
            only_answers_questions: true,
        }
    }
}
