//! Turns the lines of a user's adapter into events. `docs/agents.md` describes the lines.

use std::time::Duration;

use serde::Deserialize;
use serde_json::Value;
use skilltrial_core::{Ending, ToolStatus, Usage};

use crate::event::{AgentEvent, FinishedCall, ProviderError, ReportedEnding, Speaker};
use crate::headless::{Decoder, Rerun};
use crate::running::Exit;
use crate::wire::{self, lenient_structs};

#[derive(Default)]
pub(super) struct AdapterDecoder {
    ending: Option<ReportedEnding>,
}

impl Decoder for AdapterDecoder {
    fn stdout_line(&mut self, line: &[u8]) -> Vec<AgentEvent> {
        let Some(Line { subagent, event }) = wire::parse(line) else {
            return Vec::new();
        };
        let is_main = subagent != true;
        let speaker = if is_main {
            Speaker::Main
        } else {
            Speaker::Subagent
        };
        let mut events = Vec::new();
        match event {
            AdapterEvent::Listing(listing) => {
                let skills = listing.skills.into_iter();
                let entries = skills.map(|skill| (skill.name, skill.description));
                events.push(AgentEvent::SkillsListed(entries.collect()));
            }
            AdapterEvent::Explicit(explicit) => {
                events.push(AgentEvent::SkillCalledByName(explicit.skill.into()));
            }
            AdapterEvent::Turn(turn) => {
                if is_main {
                    events.push(AgentEvent::TurnStarted);
                }
                events.push(turn.spend());
                if is_main && !turn.model.is_empty() {
                    events.push(AgentEvent::Model(turn.model));
                }
            }
            AdapterEvent::Text(text) if is_main => events.push(AgentEvent::Message(text.text)),
            AdapterEvent::Tool(call) => events.push(AgentEvent::Called(FinishedCall {
                speaker,
                tool: call.name,
                input: call.input,
                status: call.status.unwrap_or(ToolStatus::Error),
                output: call.output,
                duration_ms: call.duration_ms,
            })),
            AdapterEvent::TurnEnd if is_main => events.push(AgentEvent::TurnEnded(speaker)),
            AdapterEvent::Error(error) => {
                self.ending = Some(ReportedEnding::GaveUp(ProviderError {
                    status: error.status,
                    message: error.message,
                    retry_after: error.retry_after.map(Duration::from_secs),
                }));
            }
            AdapterEvent::Done(done) => {
                let ending = if done.limit {
                    Ending::LimitReached
                } else {
                    Ending::Completed
                };
                self.ending.get_or_insert(ReportedEnding::Known(ending));
                events.extend(done.session.map(AgentEvent::Session));
            }
            AdapterEvent::Text(_) | AdapterEvent::TurnEnd => {}
        }
        events
    }

    fn exited(&mut self, _: &Exit, _: Rerun<'_>) -> Vec<AgentEvent> {
        Vec::from_iter(self.ending.take().map(AgentEvent::Ended))
    }
}

#[derive(Deserialize)]
struct Line {
    #[serde(default)]
    subagent: Value,
    #[serde(flatten)]
    event: AdapterEvent,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum AdapterEvent {
    Listing(ListingEvent),
    Explicit(ExplicitEvent),
    Turn(TurnEvent),
    Text(TextEvent),
    Tool(ToolEvent),
    TurnEnd,
    Error(FailureEvent),
    Done(DoneEvent),
}

lenient_structs! {
    struct ListingEvent {
        skills: Vec<ListedSkill>,
    }

    struct ListedSkill {
        name: String,
        description: String,
    }

    struct ExplicitEvent {
        skill: String,
    }

    struct TurnEvent {
        model: String,
        usage: Option<TurnUsage>,
        cost_usd: Option<f64>,
    }

    struct TurnUsage {
        input: u64,
        output: u64,
        cache_read: u64,
        cache_write: u64,
    }

    struct TextEvent {
        text: String,
    }

    struct ToolEvent {
        name: String,
        input: Value,
        output: String,
        status: Option<ToolStatus>,
        duration_ms: Option<u64>,
    }

    struct FailureEvent {
        message: String,
        status: Option<u16>,
        retry_after: Option<u64>,
    }

    struct DoneEvent {
        session: Option<String>,
        limit: bool,
    }
}

impl TurnEvent {
    fn spend(&self) -> AgentEvent {
        let tokens = self.usage.as_ref().map(|usage| Usage {
            input: usage.input,
            output: usage.output,
            cache_read: usage.cache_read,
            cache_write: usage.cache_write,
        });
        AgentEvent::answered_request(tokens, self.cost_usd.filter(|usd| *usd >= 0.0))
    }
}
