//! What every agent adapter does.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Map, Value};
use skilltrial_core::{
    AgentSettings, Cancel, Ending, ModelSource, Prices, Problem, Transcript, Unmeasured,
};
use skilltrial_models::Image;

use crate::{AgentSpec, Capability, Grants, Installed, RequiredCapabilities, Respondent, Sandbox};

pub trait Agent: Send + Sync {
    fn spec(&self) -> &'static AgentSpec;

    fn version(&self) -> &str;

    fn sign_in(&self) -> SignIn;

    fn model_source(&self) -> ModelSource {
        ModelSource::Model
    }

    /// Whether its provider gives the cost of each request, whatever the model.
    fn provider_reports_cost(&self) -> bool {
        false
    }

    /// Whether it can confine its own shell on this machine.
    fn has_own_sandbox(&self) -> bool {
        false
    }

    /// Where it looks for loose skills, inside the sandbox's skills area.
    fn skills_folder(&self) -> &'static str {
        self.spec().skills_folder
    }

    /// Whether it lists a plugin's skills as `plugin:name`, and not by their names alone.
    fn names_plugins(&self) -> bool {
        self.spec().supports(Capability::PluginPrefixes)
    }

    /// What it cannot do of what a suite asks.
    fn objections(&self, required: &RequiredCapabilities<'_>) -> Vec<Problem> {
        required.unmet(self.spec())
    }

    /// The same agent, talking only to the stand-in at `url`, with a dummy credential of the same kind.
    fn against_stand_in(&self, url: &str) -> Result<Arc<dyn Agent>, Problem>;

    /// Runs one trial. `watch` sees the transcript whenever tool calls have ended, and may end it.
    fn run(
        &self,
        request: &AgentRequest<'_>,
        sandbox: &Sandbox<'_>,
        watch: &mut dyn FnMut(&Transcript) -> Flow,
    ) -> AgentOutput;
}

/// How an agent reaches its model.
#[derive(Default)]
pub struct SignIn {
    /// The way in words for people, such as `an API key`. It is `None` when no credential was found.
    pub method: Option<String>,
    /// The login is not known to exist, since it would be in the keychain.
    pub is_assumed: bool,
    /// The user's own settings that change what the model is asked.
    pub tuning: Map<String, Value>,
    /// Where requests go, when that is not the provider's own address.
    pub endpoint: Option<String>,
    /// Values that must never be stored or shown.
    pub secrets: Vec<String>,
    /// What the user should know about this way of signing in.
    pub caveat: Option<Problem>,
}

/// Whether a trial that is being watched goes on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flow {
    Continue,
    Stop,
}

/// Everything that an agent is told for one trial.
#[derive(Clone, Copy)]
pub struct AgentRequest<'a> {
    pub prompt: &'a str,
    pub images: &'a [Image],
    pub model: Option<&'a str>,
    pub settings: &'a AgentSettings,
    pub grants: &'a Grants,
    pub skills: &'a [Installed],
    pub max_turns: Option<u32>,
    pub timeout: Duration,
    /// What is left of the run's budget, in US dollars.
    pub cost_limit: Option<f64>,
    /// By these, a cost that the agent does not report is estimated.
    pub prices: &'a Prices,
    /// It is called once, when the model has first answered.
    pub on_first_reply: Option<&'a dyn Fn(&AgentOutput)>,
    /// End the trial, without another request, once the skill of this name has loaded.
    pub stop_after: Option<&'a str>,
    /// Makes this a question to answer with an object of this schema, using only the granted tools.
    pub answer_schema: Option<&'a Value>,
    /// Answers the agent's questions. Without one, the trial ends with the agent's first reply.
    pub user: Option<&'a dyn Respondent>,
    pub cancel: &'a Cancel,
}

/// What came of one trial.
pub struct AgentOutput {
    pub transcript: Transcript,
    /// The agent's own account, for people.
    pub log: String,
    /// The skills that the model was told of, by listed name, where the agent records it.
    pub listing: Option<BTreeMap<String, String>>,
    /// The installed skills in whose place something else of the same name loaded.
    pub shadowed_skills: Vec<String>,
    /// The model that gave the first reply. The transcript has the one that gave the last.
    pub first_model: Option<String>,
    /// The name by which later trials can ask for exactly this model.
    pub pinned_model: Option<String>,
    /// How long the provider asked us to wait.
    pub retry_after: Option<Duration>,
    /// The provider refused a request for its rate limit, whether or not a retry got through.
    pub was_throttled: bool,
    /// The subscription's allowance is used up, and requests are billed on top of it.
    pub paid_overage: bool,
    /// The trial is unmeasured because one of the suite's MCP servers did not start.
    pub mcp_server_failed: bool,
    /// The object that [`AgentRequest::answer_schema`] asked for.
    pub answer: Option<Value>,
}

impl AgentOutput {
    pub fn new(transcript: Transcript) -> Self {
        Self {
            transcript,
            log: String::new(),
            listing: None,
            shadowed_skills: Vec::new(),
            first_model: None,
            pinned_model: None,
            retry_after: None,
            was_throttled: false,
            paid_overage: false,
            mcp_server_failed: false,
            answer: None,
        }
    }

    pub fn failed(fault: Unmeasured) -> Self {
        Self::new(Transcript::empty(Ending::Fault(fault)))
    }
}

/// Every provider address that the variables set.
pub(crate) fn endpoint(variables: &BTreeMap<String, String>) -> Option<String> {
    let mut addresses = Vec::new();
    for (name, url) in variables {
        let is_providers = name.starts_with("ANTHROPIC_") || name.starts_with("OPENAI_");
        if is_providers && name.ends_with("_BASE_URL") {
            addresses.push(url.as_str());
        }
    }
    if addresses.is_empty() {
        return None;
    }
    Some(addresses.join(", "))
}
