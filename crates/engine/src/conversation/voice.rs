//! Asks the model that plays the user.

use std::cell::Cell;
use std::time::Duration;

use serde_json::Value;
use skilltrial_agents::AgentModel;
use skilltrial_core::{Cause, Spend, Unmeasured};
use skilltrial_models::{Model, Question};

use crate::plan::AgentCache;

/// The seconds before each new try after a passing fault. The trial keeps its place in the run's pace
/// meanwhile, so the user cannot queue for one as a judge does.
const PAUSES: [u64; 4] = [2, 4, 8, 16];
const LONGEST_PAUSE: Duration = Duration::from_secs(120);

pub(crate) struct SimulatedUser<'a> {
    model: AgentModel<'a>,
    roster: &'a AgentCache<'a>,
    pub spend: Cell<Spend>,
}

impl<'a> SimulatedUser<'a> {
    pub fn new(model: AgentModel<'a>, roster: &'a AgentCache<'a>) -> Self {
        Self {
            model,
            roster,
            spend: Cell::new(Spend::NOTHING),
        }
    }

    /// The user's message, or `None` if they end the conversation, which they may not when they `must_speak`.
    pub(super) fn say(
        &self,
        mut question: Question,
        must_speak: bool,
    ) -> Result<Option<String>, Unmeasured> {
        question.prompt = self.roster.redactor().text(&question.prompt).into_owned();
        let read = |value: Value| {
            let message = value["message"]
                .as_str()
                .map(str::trim)
                .filter(|it| !it.is_empty())
                .map(String::from);
            if value["end"] == true && !must_speak {
                Some(None)
            } else {
                message.map(Some)
            }
        };
        // An unusable reply gets one more try.
        for _ in 0..2 {
            if let Some(said) = self.ask(&question)?.and_then(read) {
                return Ok(said);
            }
        }
        Err(Unmeasured::new(
            Cause::SimulatorFailed,
            "the model that plays the user gave no usable reply",
        ))
    }

    fn ask(&self, question: &Question) -> Result<Option<Value>, Unmeasured> {
        let mut pauses = PAUSES.into_iter().map(Duration::from_secs);
        loop {
            let answer = self.model.ask(question);
            self.spend.set(self.spend.get() + answer.spend);
            let fault = match answer.value {
                Ok(value) => return Ok(Some(value)),
                Err(fault) if fault.cause == Cause::JudgeUnusable => return Ok(None),
                Err(fault) => fault,
            };
            let pause = pauses
                .next()
                .map(|pause| pause.max(answer.retry_after.unwrap_or_default()));
            let pause = pause.filter(|pause| fault.cause.is_transient() && *pause <= LONGEST_PAUSE);
            if pause.is_some_and(|pause| self.model.cancel.sleep(pause)) {
                continue;
            }
            let cause = if fault.cause.stops_the_run() {
                fault.cause
            } else {
                Cause::SimulatorFailed
            };
            return Err(match self.model.cancel.is_cancelled() {
                true => Unmeasured::interrupted(),
                false => Unmeasured::new(cause, format!("the model that plays the user: {fault}")),
            });
        }
    }
}
