//! A model that waits out transient faults, and is shown no secret.

use skilltrial_agents::AgentModel;
use skilltrial_core::Spend;
use skilltrial_models::{Answer, Model, Question};

use crate::agent_cache::AgentCache;
use crate::schedule::{Backoff, RateLimiter};

pub(crate) struct RetryingModel<'a> {
    pub model: AgentModel<'a>,
    pub agents: &'a AgentCache<'a>,
    pub limiter: &'a RateLimiter<'a>,
}

impl Model for RetryingModel<'_> {
    fn ask(&self, question: &Question) -> Answer {
        let question = Question {
            prompt: self.agents.redactor().text(&question.prompt).into_owned(),
            model: None,
            ..question.clone()
        };
        let mut backoff = Backoff::new();
        let mut spent = Spend::NOTHING;
        loop {
            let mut answer = self.limiter.call(|| self.model.ask(&question));
            spent = spent + answer.spend;
            answer.spend = spent;
            let Err(fault) = &answer.value else {
                return answer;
            };
            if let Err(lasting) = self
                .limiter
                .allow_retry(fault, answer.retry_after, &mut backoff)
            {
                answer.value = Err(lasting);
                return answer;
            }
        }
    }
}
