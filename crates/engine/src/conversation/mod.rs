//! The user of one trial: fixed replies, or a persona that a model plays.

mod exchange;
mod memory;
mod prompt;
mod simulated_user;

use std::cell::Cell;
use std::fmt;
use std::sync::Arc;

use parking_lot::Mutex;
use skilltrial_agents::{AgentOutput, Inquiry, Respondent};
use skilltrial_core::{Cause, Ending, Persona, Spend, Step, Transcript, Unmeasured, User};

use exchange::{Exchange, exchanges, questions_in};
pub(crate) use memory::Memory;
use prompt::Cue;
use simulated_user::Expected;
pub(crate) use simulated_user::SimulatedUser;

/// A simulated user answers this many uses of the agent's question tool in one trial.
const MOST_INQUIRIES: usize = 40;
/// A reply of fewer bytes, such as "Done.", is too short to say what it needs.
const SHORTEST_REQUEST: usize = 10;

/// How far the agent has come, by the workspace and the checks. The user is never told.
pub(crate) trait Progress {
    /// Whether every check holds already.
    fn has_passed(&self, so_far: &Transcript) -> bool;

    /// Whether there is a result, and nothing that can be seen for free speaks against it.
    fn looks_finished(&self, so_far: &Transcript) -> bool;
}

pub(crate) struct Conversation<'a> {
    user: &'a User,
    /// The user's first message.
    pub opening: String,
    /// The case has no prompt, so the simulated user wrote the opening.
    wrote_opening: bool,
    simulated_user: Option<SimulatedUser<'a>>,
    memory: Arc<Mutex<Memory>>,
    work: &'a dyn Progress,
    answers_given: Cell<usize>,
    limit: Cell<Option<ConversationLimit>>,
}

/// A setting of a persona that ends a conversation. It is displayed as its key in a test file.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum ConversationLimit {
    Tokens,
    Turns,
}

impl fmt::Display for ConversationLimit {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Tokens => "max_total_tokens",
            Self::Turns => "max_turns",
        })
    }
}

impl<'a> Conversation<'a> {
    pub fn new(
        user: &'a User,
        prompt: &str,
        simulated_user: Option<SimulatedUser<'a>>,
        memory: Arc<Mutex<Memory>>,
        work: &'a dyn Progress,
    ) -> Self {
        Self {
            user,
            opening: prompt.to_owned(),
            wrote_opening: false,
            simulated_user,
            memory,
            work,
            answers_given: Cell::new(0),
            limit: Cell::new(None),
        }
    }

    /// Has the user write the first message, if the case has none.
    pub fn open(&mut self) -> Result<(), Unmeasured> {
        if let User::Simulated(persona) = self.user
            && self.opening.is_empty()
        {
            let Some(opening) = self.simulate(persona, Vec::new(), Cue::Opening)? else {
                let detail = "the user ended before saying anything";
                return Err(Unmeasured::new(Cause::SimulatorFailed, detail));
            };
            self.opening = opening;
            self.wrote_opening = true;
        }
        Ok(())
    }

    /// The setting that ended the conversation while the user might have gone on.
    pub fn limit(&self) -> Option<ConversationLimit> {
        self.limit.get()
    }

    /// Adds to the agent's output what only the user knows, and gives what the user cost.
    pub fn close(self, output: &mut AgentOutput) -> Spend {
        let spend = self.spend();
        if let Some(limit) = self.limit()
            && output.transcript.ending == Ending::Completed
        {
            output.transcript.ending = Ending::LimitReached;
            output.log += &format!("--- the conversation was ended at its `{limit}` ---\n");
        }
        if self.wrote_opening {
            let opening = Step::User {
                turn: 0,
                text: self.opening,
            };
            output.transcript.steps.insert(0, opening);
        }
        spend
    }

    fn spend(&self) -> Spend {
        self.simulated_user
            .as_ref()
            .map_or(Spend::NOTHING, SimulatedUser::spend)
    }

    /// Counts one more answer, and gives how many came before it.
    fn count_answer(&self) -> usize {
        let given = self.answers_given.get();
        self.answers_given.set(given + 1);
        given
    }

    fn limit_reached(&self, persona: &Persona, so_far: &Transcript) -> Option<ConversationLimit> {
        let replies = so_far
            .steps
            .iter()
            .filter(|step| matches!(step, Step::User { .. }));
        let messages = 1 + replies.count();
        let tokens = (so_far.spend.tokens + self.spend().tokens).total();
        if messages >= persona.max_turns as usize {
            Some(ConversationLimit::Turns)
        } else if persona.max_total_tokens.is_some_and(|most| tokens >= most) {
            Some(ConversationLimit::Tokens)
        } else {
            None
        }
    }

    /// What the persona says next. `None` ends the conversation.
    fn simulate(
        &self,
        persona: &Persona,
        so_far: Vec<Exchange>,
        cue: Cue<'_>,
    ) -> Result<Option<String>, Unmeasured> {
        let (asked, through_tool) = match cue {
            Cue::Opening => ("", false),
            Cue::Reply(text) => (text, false),
            Cue::Inquiry(inquiry) => (inquiry.text.as_str(), true),
        };
        let key = memory::key(asked, through_tool, &self.as_stored(&so_far));
        // The lock is held while the model answers, so two arms that ask at once get one answer.
        let mut memory = self.memory.lock();
        if let Some(answer) = memory.answer_to(&key) {
            return Ok(answer.clone());
        }
        let Some(simulated_user) = &self.simulated_user else {
            return Err(Unmeasured::new(
                Cause::SimulatorFailed,
                "no model can play the user",
            ));
        };
        let question = prompt::question(persona, &self.opening, &so_far, &memory.precedents, cue);
        let expected = match cue {
            Cue::Reply(text) if may_need_no_answer(persona, text) => Expected::LikelyEnd,
            Cue::Reply(_) => Expected::MessageOrEnd,
            Cue::Opening | Cue::Inquiry(_) => Expected::Message,
        };
        let mut said = simulated_user.say(question, expected)?;
        if let (Some(text), Some(stop_token)) = (&said, &persona.stop_token)
            && text.contains(stop_token)
        {
            said = None;
        }
        memory.keep(key, asked, through_tool, said.clone());
        Ok(said)
    }

    /// The exchanges as the stored transcript will have them, so that a later run finds the same keys.
    fn as_stored(&self, so_far: &[Exchange]) -> Vec<Exchange> {
        let mut stored = Vec::new();
        if self.wrote_opening {
            stored.push(Exchange {
                asked: String::new(),
                answer: self.opening.clone(),
                through_tool: false,
            });
        }
        stored.extend_from_slice(so_far);
        stored
    }
}

impl Respondent for Conversation<'_> {
    fn reply(&self, so_far: &Transcript) -> Result<Option<String>, Unmeasured> {
        let persona = match self.user {
            User::Scripted { replies } => return Ok(replies.get(self.count_answer()).cloned()),
            User::Simulated(persona) => persona,
        };
        let reply = so_far.final_reply.trim();
        // Whether a reply without a question mark asks for something is for the model to say, unless
        // the work is plainly finished.
        let may_be_finished = may_need_no_answer(persona, reply);
        if may_be_finished && (reply.len() < SHORTEST_REQUEST || self.work.looks_finished(so_far)) {
            return Ok(None);
        }
        if persona.stop_on_pass && self.work.has_passed(so_far) {
            return Ok(None);
        }
        if let Some(limit) = self.limit_reached(persona, so_far) {
            if !may_be_finished {
                self.limit.set(Some(limit));
            }
            return Ok(None);
        }
        self.simulate(persona, exchanges(so_far), Cue::Reply(&so_far.final_reply))
    }

    fn answer(
        &self,
        so_far: &Transcript,
        question: &Inquiry,
    ) -> Result<Option<String>, Unmeasured> {
        let answers_before = self.count_answer();
        match self.user {
            User::Scripted { replies } => Ok(replies.get(answers_before).cloned()),
            User::Simulated(_) if answers_before >= MOST_INQUIRIES => Ok(None),
            User::Simulated(persona) => {
                self.simulate(persona, exchanges(so_far), Cue::Inquiry(question))
            }
        }
    }
}

fn may_need_no_answer(persona: &Persona, reply: &str) -> bool {
    persona.only_answers_questions && questions_in(reply).is_empty()
}

/// The user of a rehearsal. It says nothing, but has the agent started as its trials will be.
pub(crate) struct Silent;

impl Respondent for Silent {
    fn reply(&self, _: &Transcript) -> Result<Option<String>, Unmeasured> {
        Ok(None)
    }

    fn answer(&self, _: &Transcript, _: &Inquiry) -> Result<Option<String>, Unmeasured> {
        Ok(None)
    }
}
