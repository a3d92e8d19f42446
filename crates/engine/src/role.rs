//! A model to ask outside any run, as authoring does. It is served in the same way as a judge.

use skilltrial_agents::Host;
use skilltrial_core::{AgentKind, Cancel, Config, JudgeSettings, Problem, Unmeasured};
use skilltrial_models::{Answer, Model, Question};

use crate::agent_cache::AgentCache;
use crate::event::Listener;
use crate::judges::{JudgeConfig, RetryingModel};
use crate::pricing::PricedModel;
use crate::schedule::{Budget, Charge, RateLimiter, Work};

/// It waits out transient faults, and neither sees nor gives back a secret.
pub struct ModelRole<'a> {
    agents: AgentCache<'a>,
    config: JudgeConfig,
    limiter: RateLimiter<'a>,
    cancel: &'a Cancel,
}

impl<'a> ModelRole<'a> {
    /// The agent serves with the model of `settings`, unless that names a provider's API.
    /// `agent_model` is the model of the agent's trials.
    pub fn new(
        agent: AgentKind,
        agent_model: Option<&str>,
        settings: &JudgeSettings,
        project: &Config,
        host: &'a Host,
        cancel: &'a Cancel,
        listener: Listener<'a>,
    ) -> Result<Self, Problem> {
        let agents = AgentCache::new(host, project);
        // It is sent the author's own text, which it may rewrite, and trials that are masked already.
        agents.spare_ordinary_text(|_| true);
        let config = JudgeConfig::new(agent, agent_model, None, settings, &agents)?;
        Ok(Self {
            agents,
            config,
            limiter: RateLimiter::new(1, cancel, listener),
            cancel,
        })
    }

    /// Asks, and charges the budget. An error means that the caps have no room, and that nothing
    /// was asked.
    pub fn ask(&self, question: &Question, budget: &mut Budget) -> Result<Answer, Unmeasured> {
        let reservation = budget
            .reserve(Work::Question, None, 1)
            .map_err(|cap| cap.into_fault())?;
        let answer = self.ask_uncounted(question);
        budget.settle(reservation, Charge::of_requests(answer.spend));
        Ok(answer)
    }

    fn ask_uncounted(&self, question: &Question) -> Answer {
        let model = RetryingModel {
            model: self.config.model(None, self.agents.host, self.cancel),
            agents: &self.agents,
            limiter: &self.limiter,
        };
        let mut answer = model.ask(question);
        let redactor = self.agents.redactor();
        match &mut answer.value {
            Ok(value) => _ = redactor.json(value),
            Err(fault) => fault.detail = redactor.text(&fault.detail).into_owned(),
        }
        answer
    }

    /// Which model would answer, and at what price. Finding out is free.
    pub fn priced_model(&self) -> PricedModel {
        self.config.priced_model(self.agents.host, self.cancel)
    }

    /// The error to give in place of asking for approval, if the agent has no login.
    pub fn signed_out(&self) -> Option<Problem> {
        self.agents.signed_out()
    }
}
