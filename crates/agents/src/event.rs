//! What an agent reports during a trial, in terms that are the same for every agent.
//!
//! Each adapter decodes its agent's output into these events, and the
//! [`Recorder`](crate::recorder::Recorder) builds the transcript from them.

use std::time::Duration;

use serde_json::Value;
use skilltrial_core::{Cause, Cost, Ending, LoadedSkill, Spend, ToolStatus, Unmeasured, Usage};
use skilltrial_models::classify;

/// Agents report different things, so no adapter uses every event.
#[derive(Debug)]
pub(crate) enum AgentEvent {
    // The session.
    /// The id by which a follow-up message resumes the session.
    Session(String),
    /// The program ends by itself at the turn limit and after the awaited skill. It is left to do
    /// so, because it then reports its totals.
    StopsItself,
    /// Requests are billed on top of a subscription, whose allowance is used up.
    PayingOverage,
    /// The provider's filter stopped a reply. What the agent does next is an answer to that.
    Refused,
    /// The names and descriptions of skills that the model was told of.
    SkillsListed(Vec<(String, String)>),
    /// The model that answered the main agent.
    Model(String),
    /// The name by which later trials can ask for exactly this model.
    PinnableModel(String),

    // Turns. The recorder may end the trial at each of these.
    /// The main agent is about to send a request.
    RequestStarted,
    /// The main agent's model has begun to answer.
    TurnStarted,
    /// Some calls have ended, though others of their turn may not have.
    CallsReturned,
    /// All of a turn's calls have ended.
    TurnEnded(Speaker),
    /// A sub-agent is at work, where no hook of ours can stop it.
    SubagentWorking,
    /// A hook has ended the session. Ours does so once the awaited skill has loaded.
    StoppedByHook,

    // What the transcript holds.
    /// A message of the main agent's.
    Message(String),
    /// A call that is reported only once it has ended. A `Skill` call that succeeded loads a skill.
    Called(FinishedCall),
    CallStarted {
        id: String,
        speaker: Speaker,
        tool: String,
        input: Value,
    },
    /// The end of a call that was reported as started. Any skill that it loaded is reported apart.
    CallEnded {
        id: String,
        status: ToolStatus,
        output: String,
    },
    /// The model chose a skill, and it loaded.
    SkillLoaded(LoadedSkill),
    /// A message of the user's called a skill by name, and it loaded.
    SkillCalledByName(LoadedSkill),
    /// The object that a model role was asked for.
    Answer(Value),
    /// Events of an earlier turn, which the program reveals only once it has exited.
    Belated {
        turn: u32,
        events: Vec<AgentEvent>,
    },

    // Spend.
    /// An addition to what the trial has spent.
    Spent(Spend),
    /// The figures for the whole session so far, which replace our own sums.
    Totals {
        tokens: Option<Usage>,
        usd: Option<f64>,
    },

    // Where the time goes, which tells a stalled provider from a slow agent.
    WaitingForModel,
    ModelResponded,
    /// The time since the model last responded was a tool's.
    ToolTookTheTime,
    /// The provider refused a request. The agent may try again.
    RequestFailed {
        is_rate_limit: bool,
        retry_after: Option<Duration>,
    },

    // Endings.
    /// The agent has finished with one message of the user's.
    Ended(ReportedEnding),
    /// The body that loaded under this skill's name is not the skill's.
    SkillShadowed(String),
    /// One of the suite's MCP servers did not start.
    McpServerFailed(Unmeasured),
    /// Part of what happened cannot be read, so the trial has no result however it ended.
    RecordLost(Unmeasured),
    /// A line of this many bytes that is no event, from a program that prints only events.
    StrayLine(usize),
}

impl AgentEvent {
    /// One answered request. `None` is what the program did not report.
    pub fn answered_request(tokens: Option<Usage>, usd: Option<f64>) -> Self {
        Self::Spent(Spend {
            requests: 1,
            tokens: tokens.unwrap_or_default(),
            tokens_complete: tokens.is_some(),
            cost: usd.map_or(Cost::Unknown, Cost::Exact),
            estimated_usd: None,
        })
    }

    /// A request may have been billed that was never reported.
    pub fn unreported_spend() -> Self {
        Self::Spent(Spend {
            tokens_complete: false,
            cost: Cost::Unknown,
            estimated_usd: None,
            ..Spend::NOTHING
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Speaker {
    Main,
    Subagent,
}

/// A tool call with its result, by Claude Code's names for the tool and its input.
#[derive(Debug)]
pub(crate) struct FinishedCall {
    pub speaker: Speaker,
    pub tool: String,
    pub input: Value,
    pub status: ToolStatus,
    pub output: String,
    pub duration_ms: Option<u64>,
}

/// How an agent says that it ended.
#[derive(Debug)]
pub(crate) enum ReportedEnding {
    Known(Ending),
    /// It gave up after this error, whose meaning depends on how far the trial had come.
    GaveUp(ProviderError),
}

/// An error of the model's provider, as an agent passed it on.
#[derive(Debug)]
pub(crate) struct ProviderError {
    /// The HTTP status.
    pub status: Option<u16>,
    pub message: String,
    pub retry_after: Option<Duration>,
}

impl ProviderError {
    pub fn new(status: Option<u16>, message: impl Into<String>) -> Self {
        Self {
            status,
            message: message.into(),
            retry_after: None,
        }
    }

    pub fn cause(&self) -> Cause {
        classify(self.status, &self.message)
    }

    /// Whether the agent has run into its model's limit on context or output.
    pub fn is_model_limit(&self) -> bool {
        const PHRASES: [&str; 7] = [
            "context window",
            "context length",
            "context_length",
            "contextoverflow",
            "prompt is too long",
            "maximum number of tokens",
            "max_output_tokens",
        ];
        let message = self.message.to_lowercase();
        PHRASES.iter().any(|phrase| message.contains(phrase))
    }

    pub fn failed_request(&self) -> AgentEvent {
        AgentEvent::RequestFailed {
            is_rate_limit: self.cause() == Cause::RateLimited,
            retry_after: self.retry_after,
        }
    }
}
