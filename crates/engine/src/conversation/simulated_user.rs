//! Asks the model that plays the user.

use std::cell::Cell;
use std::time::Duration;

use serde_json::Value;
use skilltrial_agents::AgentModel;
use skilltrial_core::{Cause, Spend, Unmeasured};
use skilltrial_models::{Model, Question};

use crate::agent_cache::AgentCache;
use crate::schedule::Backoff;

/// The agent is waiting for the answer, so a longer pause ends the trial instead.
const LONGEST_PAUSE: Duration = Duration::from_secs(120);
/// An unusable reply gets one more try.
const TRIES: usize = 2;

/// What the user may do at this point.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Expected {
    Message,
    MessageOrEnd,
    /// Nothing shows that the agent has asked anything, so no usable reply ends the conversation too.
    LikelyEnd,
}

pub(crate) struct SimulatedUser<'a> {
    model: AgentModel<'a>,
    agents: &'a AgentCache<'a>,
    spend: Cell<Spend>,
}

impl<'a> SimulatedUser<'a> {
    pub fn new(model: AgentModel<'a>, agents: &'a AgentCache<'a>) -> Self {
        Self {
            model,
            agents,
            spend: Cell::new(Spend::NOTHING),
        }
    }

    pub(super) fn spend(&self) -> Spend {
        self.spend.get()
    }

    /// The user's message. It is `None` if they end the conversation.
    pub(super) fn say(
        &self,
        mut question: Question,
        expected: Expected,
    ) -> Result<Option<String>, Unmeasured> {
        question.prompt = self.agents.redactor().text(&question.prompt).into_owned();
        let tries = if expected == Expected::LikelyEnd {
            1
        } else {
            TRIES
        };
        for _ in 0..tries {
            let Some(reply) = self.ask(&question)? else {
                continue;
            };
            if expected != Expected::Message && reply["end"] == true {
                return Ok(None);
            }
            let message = reply["message"].as_str().unwrap_or_default().trim();
            if !message.is_empty() {
                return Ok(Some(message.to_owned()));
            }
        }
        if expected == Expected::LikelyEnd {
            return Ok(None);
        }
        let detail = "the model that plays the user gave no usable reply";
        Err(Unmeasured::new(Cause::SimulatorFailed, detail))
    }

    /// It gives `None` for a reply that cannot be read. The trial already holds a place in the rate
    /// limiter, so the user waits out a transient fault here and does not queue for another.
    fn ask(&self, question: &Question) -> Result<Option<Value>, Unmeasured> {
        let mut backoff = Backoff::new();
        loop {
            let answer = self.model.ask(question);
            self.spend.set(self.spend.get() + answer.spend);
            let fault = match answer.value {
                Ok(value) => return Ok(Some(value)),
                Err(fault) if fault.cause == Cause::JudgeUnusable => return Ok(None),
                Err(fault) => fault,
            };
            if !fault.cause.is_transient() || !self.pause(&mut backoff, answer.retry_after) {
                return Err(self.lasting_fault(&fault));
            }
        }
    }

    /// Sleeps before the next try, and gives whether there is to be one.
    fn pause(&self, backoff: &mut Backoff, asked: Option<Duration>) -> bool {
        let Some(pause) = backoff.next_pause() else {
            return false;
        };
        let pause = pause.max(asked.unwrap_or_default());
        pause <= LONGEST_PAUSE && self.model.cancel.sleep(pause)
    }

    fn lasting_fault(&self, fault: &Unmeasured) -> Unmeasured {
        if self.model.cancel.is_cancelled() {
            return Unmeasured::interrupted();
        }
        let cause = if fault.cause.stops_the_run() {
            fault.cause
        } else {
            Cause::SimulatorFailed
        };
        Unmeasured::new(cause, format!("the model that plays the user: {fault}"))
    }
}
