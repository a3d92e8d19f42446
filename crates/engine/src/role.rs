//! What authoring needs of the engine: a model to ask, served as the judge is, and runs that stay aside.

use serde_json::json;
use skilltrial_agents::{AgentModel, Host, Policy};
use skilltrial_core::{AgentKind, Cancel, Options, Problem};
use skilltrial_models::standin::{Reply, StandIn};
use skilltrial_models::{Answer, ChatModel, Model, Question};

use crate::event::Listener;
use crate::judges::{JudgeConfig, Judges};
use crate::plan::{AgentCache, Plan, choose_isolation};
use crate::schedule::RateLimiter;

/// A model role outside any run. It waits out passing faults, and neither sees nor gives back a secret.
pub struct Role<'a> {
    roster: AgentCache<'a>,
    seat: JudgeConfig,
    pace: RateLimiter<'a>,
    cancel: &'a Cancel,
    options: Options,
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
        let roster = AgentCache::new(host);
        let model = options.model.iter().flatten().next();
        let seat = JudgeConfig::new(agent, model.map(String::as_str), None, options, &roster)?;
        Ok(Self {
            roster,
            seat,
            pace: RateLimiter::new(1, cancel, listener),
            cancel,
            options: options.clone(),
        })
    }

    /// What a token of input costs, where the agent prices its requests. It asks only the stand-in, and so is free.
    pub fn usd_per_token(&self) -> Option<f64> {
        let stand_in = StandIn::start(|seen| {
            match seen
                .tools()
                .iter()
                .any(|tool| tool == ChatModel::ANSWER_TOOL)
            {
                true => Reply::Tool {
                    name: ChatModel::ANSWER_TOOL.into(),
                    input: json!({}),
                },
                false => Reply::Text("{}".into()),
            }
        });
        let (stand_in, agent, host) = (
            stand_in.ok()?,
            self.roster.agents().pop()?,
            self.roster.host,
        );
        let model = AgentModel {
            agent: agent.against_stand_in(&stand_in.url()).ok()?,
            host,
            policy: Policy::new(choose_isolation(
                &self.options,
                Some(&*agent),
                host,
                &mut Vec::new(),
            )),
            model: self.options.judge_model.clone(),
            cancel: self.cancel.clone(),
        };
        // Long enough for the answer's own price not to count.
        let (system, prompt) = ("Answer.".to_owned(), "word ".repeat(4000));
        let spend = model
            .ask(&Question {
                system,
                prompt,
                schema: json!({"type": "object"}),
                ..Question::default()
            })
            .spend;
        let usd = spend
            .cost
            .known()
            .filter(|usd| *usd > 0.0 && spend.tokens.total() > 0)?;
        Some(usd / spend.tokens.total() as f64)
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
