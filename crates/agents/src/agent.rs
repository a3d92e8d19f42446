//! What every agent adapter does.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde_json::Value;
use skilltrial_core::{
    AgentSettings, Cancel, Cause, Ending, ModelSource, Problem, Transcript, Unmeasured,
};
use skilltrial_models::Image;

use crate::{Grants, Installed, RequiredCapabilities, Respondent, Sandbox};

pub trait Agent: Send + Sync {
    fn version(&self) -> &str;

    fn sign_in(&self) -> SignIn;

    fn realism(&self) -> ModelSource {
        ModelSource::Model
    }

    /// Whether it can confine its own shell on this machine.
    fn has_own_sandbox(&self) -> bool {
        false
    }

    /// Where it looks for loose skills, inside the sandbox's skills area.
    fn skills_folder(&self) -> &'static str;

    /// Whether it lists a plugin's skills as `plugin:name`, and not by their names alone.
    fn names_plugins(&self) -> bool {
        true
    }

    /// What it cannot do of what a suite asks.
    fn objections(&self, _demands: &RequiredCapabilities<'_>) -> Vec<Problem> {
        Vec::new()
    }

    /// The same agent, talking only to the stand-in at `url`, with a dummy credential of the same kind.
    fn against_stand_in(&self, url: &str) -> Result<Arc<dyn Agent>, Problem>;

    /// Runs one prompt. `watch` sees the transcript after each finished tool call and may end the trial.
    fn run(
        &self,
        brief: &AgentRequest<'_>,
        sandbox: &Sandbox<'_>,
        watch: &mut dyn FnMut(&Transcript) -> Flow,
    ) -> AgentOutput;
}

/// How an agent reaches its model.
pub struct SignIn {
    /// For people, such as `an API key`. `None` when no credential was found.
    pub method: Option<String>,
    /// Where requests go, when that is not the provider's own address.
    pub endpoint: Option<String>,
    /// Values that must never be stored or shown.
    pub secrets: Vec<String>,
    /// What the user should know about this way of signing in.
    pub caveat: Option<Problem>,
}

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
    pub budget: Option<f64>,
    /// End the trial, without another request, once the skill of this name has loaded.
    pub stop_after: Option<&'a str>,
    /// Makes this a question to answer with an object of this schema, using only the granted tools.
    pub answer_schema: Option<&'a Value>,
    /// Answers the agent's questions. Without one, the trial ends with the agent's first reply.
    pub user: Option<&'a dyn Respondent>,
    pub cancel: &'a Cancel,
}

pub struct AgentOutput {
    pub transcript: Transcript,
    /// The agent's own account, for people.
    pub log: String,
    /// The skills that the model was told of, by listed name, where the agent records it.
    pub listing: Option<BTreeMap<String, String>>,
    /// The name by which later trials can ask for exactly this model.
    pub pinned_model: Option<String>,
    /// How long the provider asked us to wait.
    pub retry_after: Option<Duration>,
    /// The provider refused a request for its rate limit, whether or not a retry got through.
    pub was_throttled: bool,
    /// The trial is unmeasured because one of the suite's MCP servers did not start.
    pub mcp_server_failed: bool,
    pub answer: Option<Value>,
}

impl AgentOutput {
    pub fn new(transcript: Transcript) -> Self {
        Self {
            transcript,
            log: String::new(),
            listing: None,
            pinned_model: None,
            retry_after: None,
            was_throttled: false,
            mcp_server_failed: false,
            answer: None,
        }
    }

    pub fn failed(fault: Unmeasured) -> Self {
        Self::new(Transcript::empty(Ending::Fault(fault)))
    }
}

/// Tool output past this is cut from the transcript.
pub(crate) const MAX_TOOL_OUTPUT: usize = 64 * 1024;

/// Tells an agent that ran out of time from a provider that made it wait.
pub(crate) struct StallDetector {
    timeout: Duration,
    waiting_since: Option<Instant>,
    longest_wait: Duration,
    answered: bool,
    had_errors: bool,
}

impl StallDetector {
    pub fn new(timeout: Duration) -> Self {
        Self {
            timeout,
            waiting_since: None,
            longest_wait: Duration::ZERO,
            answered: false,
            had_errors: false,
        }
    }

    /// The model is now expected to say something.
    pub fn waiting(&mut self) {
        self.waiting_since.get_or_insert_with(Instant::now);
    }

    pub fn heard(&mut self) {
        self.answered = true;
        self.end_wait();
    }

    /// The time since the model last spoke was a tool's.
    pub fn excuse(&mut self) {
        self.waiting_since = None;
    }

    pub fn provider_failed(&mut self) {
        self.had_errors = true;
    }

    fn end_wait(&mut self) {
        if let Some(since) = self.waiting_since.take() {
            self.longest_wait = self.longest_wait.max(since.elapsed());
        }
    }

    /// The ending of a trial whose time has just run out.
    pub fn ending(&mut self) -> Ending {
        self.end_wait();
        let seconds = self.timeout.as_secs();
        let detail = if self.had_errors {
            format!("the provider's errors used up part of the {seconds} s")
        } else if !self.answered {
            format!("the model did not answer in {seconds} s")
        } else if self.longest_wait > (self.timeout / 3).min(Duration::from_secs(120)) {
            format!(
                "the model was silent for {} of the {seconds} s",
                self.longest_wait.as_secs()
            )
        } else {
            return Ending::TimedOut;
        };
        Ending::Fault(Unmeasured::new(Cause::Stalled, detail))
    }
}

/// Every provider address that the variables set.
pub(crate) fn endpoint(variables: &BTreeMap<String, String>) -> Option<String> {
    let is_address = |name: &str| {
        name.ends_with("_BASE_URL")
            && (name.starts_with("ANTHROPIC_") || name.starts_with("OPENAI_"))
    };
    let addresses = variables
        .iter()
        .filter(|(name, _)| is_address(name))
        .map(|(_, url)| url.clone());
    addresses.reduce(|all, url| format!("{all}, {url}"))
}

pub(crate) fn millis(duration: Duration) -> u64 {
    u64::try_from(duration.as_millis()).unwrap_or(u64::MAX)
}
