//! What authoring needs of the engine: a model to ask, served as the judge is, and runs that stay aside.

use skilltrial_agents::Host;
use skilltrial_core::{AgentKind, Cancel, Options, Problem};
use skilltrial_models::{Answer, Model, Question};

use crate::event::Listener;
use crate::judges::{Judges, Seat};
use crate::plan::{Plan, Roster};
use crate::schedule::Pace;

/// A model role outside any run. It waits out passing faults, and neither sees nor gives back a secret.
pub struct Role<'a> {
    roster: Roster<'a>,
    seat: Seat,
    pace: Pace<'a>,
    cancel: &'a Cancel,
}

impl<'a> Role<'a> {
    /// The agent serves with `options.judge_model`, unless that names a provider's API.
    pub fn new(
        agent: AgentKind,
        options: &Options,
        host: &'a Host,
        cancel: &'a Cancel,
        listener: Listener<'a>,
    ) -> Result<Self, Problem> {
        let roster = Roster::new(host);
        let model = options.model.iter().flatten().next();
        let seat = Seat::new(agent, model.map(String::as_str), options, &roster)?;
        Ok(Self { roster, seat, pace: Pace::new(1, cancel, listener), cancel })
    }
}

impl Model for Role<'_> {
    fn ask(&self, question: &Question) -> Answer {
        let mut answer =
            Judges::new(&self.roster, &self.pace, self.cancel).ask_unvetted(&self.seat, question);
        // These types always serialise.
        _ = self.roster.redactor().deep(&mut answer.value);
        answer
    }
}

impl Plan<'_> {
    /// Its run can be found by id, but does not become `latest`.
    pub fn set_aside(&mut self) {
        self.store.keep_latest();
    }
}
