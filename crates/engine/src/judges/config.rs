//! Which agent and model serve as a suite's judge and as its simulated user.

use std::sync::Arc;

use serde_json::json;
use skilltrial_agents::container::ContainerImage;
use skilltrial_agents::{Agent, AgentModel, Host, Policy};
use skilltrial_core::{AgentKind, Cancel, Isolation, JudgeSettings, Prices, Problem, Spend};
use skilltrial_models::standin::{ScriptedReply, StandIn};
use skilltrial_models::{ANSWER_TOOL, Answer, Model, Question};

use crate::agent_cache::AgentCache;
use crate::isolation;
use crate::pricing::PricedModel;

/// A judge's model with one of these prefixes is asked through that provider's API.
const API_PREFIXES: [&str; 2] = ["anthropic/", "openai/"];

/// It is the same in all the arms of a suite.
#[derive(Clone)]
pub(crate) struct JudgeConfig {
    pub agent: Arc<dyn Agent>,
    /// `None` leaves the model to a check that names one, or else to the agent.
    pub model: Option<String>,
    pub votes: u32,
    policy: Policy,
    prices: Arc<Prices>,
}

impl JudgeConfig {
    /// The suite's agent serves, unless the judge's model names a provider's API. Where only the
    /// suite's image has that agent, it serves from there.
    pub fn new(
        agent: AgentKind,
        agent_model: Option<&str>,
        image: Option<&Arc<ContainerImage>>,
        settings: &JudgeSettings,
        agents: &AgentCache<'_>,
    ) -> Result<Self, Problem> {
        let names_an_api = |model: &str| API_PREFIXES.iter().any(|api| model.starts_with(api));
        let (kind, model) = match settings.model.as_deref() {
            Some(model) if names_an_api(model) => (AgentKind::Builtin, Some(model)),
            Some(model) => (agent, Some(model)),
            // The builtin agent has no default model to leave the choice to.
            None if agent == AgentKind::Builtin => (agent, agent_model),
            None => (agent, None),
        };
        let (agent, policy) = match (agents.find(kind, model, None), image) {
            (Ok(agent), _) => {
                // A choice of isolation that does not work is reported for the suite's arms.
                let isolation = isolation::choose(settings.isolation, Some(&*agent), agents.host);
                (
                    agent,
                    Policy::new(isolation.unwrap_or(Isolation::TemporaryFolder)),
                )
            }
            (Err(_), Some(image)) => (
                agents.find(kind, model, Some(image))?,
                Policy::in_container(image),
            ),
            (Err(problem), None) => return Err(problem),
        };
        Ok(Self {
            agent,
            model: model.map(String::from),
            votes: settings.votes,
            policy,
            prices: Arc::clone(&agents.prices),
        })
    }

    /// The name of the model to ask, given the one that a test file names. `--judge-model` beats
    /// that, as any flag beats a file.
    pub fn model_name<'a>(&'a self, named: Option<&'a str>) -> Option<&'a str> {
        self.model.as_deref().or(named)
    }

    /// The same judge, as it serves a test file that names this model.
    pub fn serving(&self, named: &str) -> Self {
        Self {
            model: self.model_name(Some(named)).map(String::from),
            ..self.clone()
        }
    }

    /// The bare model, with no retries and no control.
    pub fn model<'a>(
        &self,
        named: Option<&str>,
        host: &'a Host,
        cancel: &Cancel,
    ) -> AgentModel<'a> {
        AgentModel {
            agent: Arc::clone(&self.agent),
            host,
            policy: self.policy.clone(),
            model: self.model_name(named).map(String::from),
            prices: Arc::clone(&self.prices),
            cancel: cancel.clone(),
        }
    }

    /// Which model would answer, and at what price. At most the stand-in is asked, so this is free.
    pub fn priced_model(&self, host: &Host, cancel: &Cancel) -> PricedModel {
        let named = self.model.as_deref().unwrap_or("the judge's model");
        let listed = PricedModel::new(named, &*self.agent, Spend::NOTHING, &self.prices);
        if listed.price.is_some() {
            return listed;
        }
        match self.ask_the_stand_in(host, cancel) {
            Some(answer) => {
                PricedModel::new(&answer.model, &*self.agent, answer.spend, &self.prices)
            }
            None => listed,
        }
    }

    fn ask_the_stand_in(&self, host: &Host, cancel: &Cancel) -> Option<Answer> {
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
            agent: self.agent.against_stand_in(&stand_in.url()).ok()?,
            ..self.model(None, host, cancel)
        };
        let question = Question {
            system: "Answer.".to_owned(),
            // The prompt is long enough for the answer's own price not to count.
            prompt: "word ".repeat(4000),
            schema: json!({"type": "object"}),
            ..Question::default()
        };
        Some(model.ask(&question))
    }

    /// What a stored verdict must share with this judge to be kept. Its form is part of the
    /// stored hash of a check.
    pub fn identity(&self) -> String {
        format!("{} {:?} {}", self.agent.version(), self.model, self.votes)
    }
}
