//! The user of one trial: fixed replies, or a persona that a model plays.

mod exchange;
mod memory;
mod prompt;
mod voice;

use std::cell::Cell;
use std::sync::{Arc, Mutex};

use skilltrial_agents::{AgentOutput, Inquiry, Respondent};
use skilltrial_core::{Cause, Ending, Persona, Spend, Step, Transcript, Unmeasured, User};

use crate::schedule::lock;
use exchange::{Exchange, exchanges, questions_in};
pub(crate) use memory::Memory;
use prompt::Cue;
pub(crate) use voice::SimulatedUser;

/// Through the question tool, in one trial. Later ones go unanswered.
const MOST_INQUIRIES: usize = 40;

pub(crate) struct Conversation<'a> {
    user: &'a User,
    /// The first message.
    pub opening: String,
    wrote_opening: bool,
    voice: Option<SimulatedUser<'a>>,
    memory: Arc<Mutex<Memory>>,
    /// Whether the checks hold already.
    has_passed: &'a dyn Fn(&Transcript) -> bool,
    answers_given: Cell<usize>,
    limit: Cell<Option<&'static str>>,
}

impl<'a> Conversation<'a> {
    pub fn new(
        user: &'a User,
        prompt: &str,
        voice: Option<SimulatedUser<'a>>,
        memory: Arc<Mutex<Memory>>,
        has_passed: &'a dyn Fn(&Transcript) -> bool,
    ) -> Self {
        let (opening, answers_given, limit) = (prompt.to_owned(), Cell::new(0), Cell::new(None));
        Self {
            user,
            opening,
            wrote_opening: false,
            voice,
            memory,
            has_passed,
            answers_given,
            limit,
        }
    }

    /// Has the user write the first message, if the case has none.
    pub fn open(&mut self) -> Result<(), Unmeasured> {
        if let (User::Simulated(persona), "") = (self.user, self.opening.as_str()) {
            let silent = || {
                Unmeasured::new(
                    Cause::SimulatorFailed,
                    "the user ended before saying anything",
                )
            };
            self.opening = self
                .simulate(persona, Vec::new(), Cue::Opening)?
                .ok_or_else(silent)?;
            self.wrote_opening = true;
        }
        Ok(())
    }

    /// The setting that ended it while the user might have gone on.
    pub fn limit(&self) -> Option<&'static str> {
        self.limit.get()
    }

    /// Adds what only the user knows to the agent's account, and gives what the user took.
    pub fn close(self, ran: &mut AgentOutput) -> Spend {
        let spend = self.spend();
        if let Some(limit) = self
            .limit
            .get()
            .filter(|_| ran.transcript.ending == Ending::Completed)
        {
            ran.transcript.ending = Ending::LimitReached;
            ran.log += &format!("--- the conversation was ended at its `{limit}` ---\n");
        }
        if self.wrote_opening {
            ran.transcript.steps.insert(
                0,
                Step::User {
                    turn: 0,
                    text: self.opening,
                },
            );
        }
        spend
    }

    fn spend(&self) -> Spend {
        self.voice
            .as_ref()
            .map_or(Spend::NOTHING, |voice| voice.spend.get())
    }

    fn next_of(&self, replies: &[String]) -> Option<String> {
        replies
            .get(self.answers_given.replace(self.answers_given.get() + 1))
            .cloned()
    }

    fn limit_reached(&self, persona: &Persona, so_far: &Transcript) -> Option<&'static str> {
        let messages = 1 + so_far
            .steps
            .iter()
            .filter(|step| matches!(step, Step::User { .. }))
            .count();
        let tokens = (so_far.spend.tokens + self.spend().tokens).total();
        let out_of_tokens = persona.max_total_tokens.is_some_and(|most| tokens >= most);
        (messages >= persona.max_turns as usize)
            .then_some("max_turns")
            .or(out_of_tokens.then_some("max_total_tokens"))
    }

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
        // As it will stand in the stored transcript.
        let opening = Exchange {
            asked: String::new(),
            answer: self.opening.clone(),
            through_tool: false,
        };
        let stored: Vec<_> = self
            .wrote_opening
            .then_some(opening)
            .into_iter()
            .chain(so_far.clone())
            .collect();
        let key = memory::key(asked, through_tool, &stored);
        // Held while the model answers, so that two arms which ask at once cannot get two answers.
        let mut memory = lock(&self.memory);
        if let Some(answer) = memory.recall(&key) {
            return Ok(answer);
        }
        let nobody = || Unmeasured::new(Cause::SimulatorFailed, "no model can play the user");
        let question = prompt::question(persona, &self.opening, &so_far, &memory.precedents, cue);
        let said = self
            .voice
            .as_ref()
            .ok_or_else(nobody)?
            .say(question, !matches!(cue, Cue::Reply(_)))?;
        let said = said.filter(|text| {
            persona
                .stop_token
                .as_ref()
                .is_none_or(|token| !text.contains(token))
        });
        memory.keep(key, asked, through_tool, said.clone());
        Ok(said)
    }
}

impl Respondent for Conversation<'_> {
    fn reply(&self, so_far: &Transcript) -> Result<Option<String>, Unmeasured> {
        let persona = match self.user {
            User::Scripted { replies } => return Ok(self.next_of(replies)),
            User::Simulated(persona) => persona,
        };
        let has_nothing_to_say =
            persona.only_answers_questions && questions_in(&so_far.final_reply).is_empty();
        if has_nothing_to_say || (persona.stop_on_pass && (self.has_passed)(so_far)) {
            return Ok(None);
        }
        self.limit.set(self.limit_reached(persona, so_far));
        if self.limit.get().is_some() {
            return Ok(None);
        }
        self.simulate(persona, exchanges(so_far), Cue::Reply(&so_far.final_reply))
    }

    fn answer(
        &self,
        so_far: &Transcript,
        question: &Inquiry,
    ) -> Result<Option<String>, Unmeasured> {
        match self.user {
            User::Scripted { replies } => Ok(self.next_of(replies)),
            User::Simulated(_) if self.answers_given.get() >= MOST_INQUIRIES => Ok(None),
            User::Simulated(persona) => {
                self.answers_given.set(self.answers_given.get() + 1);
                self.simulate(persona, exchanges(so_far), Cue::Inquiry(question))
            }
        }
    }
}

/// Stands in for the user in a rehearsal, so that the agent is started as its trials will start it.
pub(crate) struct Silent;

impl Respondent for Silent {
    fn reply(&self, _: &Transcript) -> Result<Option<String>, Unmeasured> {
        Ok(None)
    }

    fn answer(&self, _: &Transcript, _: &Inquiry) -> Result<Option<String>, Unmeasured> {
        Ok(None)
    }
}
