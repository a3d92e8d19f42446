//! A model to ask outside any run, as authoring does. It is served in the same way as a judge.

use serde_json::json;
use skilltrial_agents::{AgentModel, Host};
use skilltrial_core::{AgentKind, Cancel, JudgeSettings, Problem, Unmeasured};
use skilltrial_models::standin::{ScriptedReply, StandIn};
use skilltrial_models::{ANSWER_TOOL, Answer, Model, Question};

use crate::agent_cache::AgentCache;
use crate::event::Listener;
use crate::judges::{JudgeConfig, RetryingModel};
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
        host: &'a Host,
        cancel: &'a Cancel,
        listener: Listener<'a>,
    ) -> Result<Self, Problem> {
        let agents = AgentCache::new(host);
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

    /// What a token of input costs, where the agent prices its requests. Only the stand-in is
    /// asked, so finding out is free.
    pub fn usd_per_token(&self) -> Option<f64> {
        let stand_in = StandIn::start(|request| {
            if request.tools().iter().any(|tool| tool == ANSWER_TOOL) {
                ScriptedReply::Tool {
                    name: ANSWER_TOOL.into(),
                    input: json!({}),
                }
            } else {
                ScriptedReply::Text("{}".into())
            }
        });
        let stand_in = stand_in.ok()?;
        let model = AgentModel {
            agent: self.config.agent.against_stand_in(&stand_in.url()).ok()?,
            ..self.config.model(None, self.agents.host, self.cancel)
        };
        let question = Question {
            system: "Answer.".to_owned(),
            // The prompt is long enough for the answer's own price not to count.
            prompt: "word ".repeat(4000),
            schema: json!({"type": "object"}),
            ..Question::default()
        };
        let spend = model.ask(&question).spend;
        let (usd, tokens) = (spend.cost.known()?, spend.tokens.total());
        (usd > 0.0 && tokens > 0).then(|| usd / tokens as f64)
    }
}
