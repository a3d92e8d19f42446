//! Turns OpenCode's output into events. It covers only the main session, so a sub-agent's is
//! exported afterwards.

use std::time::Duration;

use serde_json::Value;
use skilltrial_core::text::one_line;
use skilltrial_core::{Cause, Ending, Unmeasured};

use super::log::{self, Log};
use super::tools;
use super::wire::{ErrorEvent, EventKind, ExportedSession, Part, StdoutEvent};
use crate::event::{AgentEvent, ProviderError, ReportedEnding, Speaker};
use crate::headless::{Decoder, Rerun};
use crate::running::Exit;
use crate::wire;

#[derive(Default)]
pub(crate) struct OpenCodeDecoder {
    has_session: bool,
    turns: u32,
    subagents: Vec<Subagent>,
    ending: Option<ReportedEnding>,
}

struct Subagent {
    session: String,
    /// The main agent's turn that started it.
    turn: u32,
}

impl Decoder for OpenCodeDecoder {
    fn stdout_line(&mut self, line: &[u8]) -> Vec<AgentEvent> {
        let mut events = Vec::new();
        let Some(event) = wire::parse::<StdoutEvent>(line) else {
            return events;
        };
        if !self.has_session
            && let Some(session) = event.session_id
        {
            self.has_session = true;
            events.push(AgentEvent::Session(session));
        }
        match event.kind {
            EventKind::StepStart => {
                self.ending = None;
                self.turns = self.turns.saturating_add(1);
                // A call is reported only once it has ended, so until then the reply may as well
                // have stalled.
                events.extend([AgentEvent::TurnStarted, AgentEvent::WaitingForModel]);
            }
            EventKind::Text => events.push(AgentEvent::Message(event.part.text)),
            EventKind::ToolUse => {
                self.note_subagent(&event.part);
                events.push(AgentEvent::ToolTookTheTime);
                events.push(AgentEvent::Called(tools::translate(
                    event.part,
                    Speaker::Main,
                )));
            }
            EventKind::StepFinish => {
                events.push(spend_of(&event.part));
                match ending_of_step(&event.part.reason) {
                    Some(ending) => self.end(ending, &mut events),
                    None => events.push(AgentEvent::TurnEnded(Speaker::Main)),
                }
            }
            EventKind::Error => self.end(ending_of_error(&event.error), &mut events),
            EventKind::Other => {}
        }
        events
    }

    fn exited(&mut self, exit: &Exit, rerun: Rerun<'_>) -> Vec<AgentEvent> {
        let mut events = Vec::new();
        let log = Log::read(&exit.stderr);
        for error in log.stream_errors {
            events.push(ProviderError::new(None, error).failed_request());
        }
        if log.ends_in_tool {
            events.push(AgentEvent::ToolTookTheTime);
        }
        if let Some(model) = log.model {
            events.push(AgentEvent::Model(model.clone()));
            events.push(AgentEvent::PinnableModel(model));
        }
        for subagent in self.subagents.drain(..) {
            events.push(subagent.export(rerun));
        }
        if let Some(ReportedEnding::GaveUp(error)) = &mut self.ending
            && !error.is_model_limit()
            && let Some(logged) = log.failure
        {
            // The event for such a failure says only to look in the log.
            *error = ProviderError::new(None, logged);
        }
        events.extend(self.ending.take().map(AgentEvent::Ended));
        events
    }

    fn stderr_to_log(&self, stderr: &str) -> String {
        log::without_info(stderr)
    }
}

impl OpenCodeDecoder {
    fn note_subagent(&mut self, call: &Part) {
        if call.tool == "task"
            && let Some(Value::String(session)) = call.state.metadata.get("sessionId")
        {
            self.subagents.push(Subagent {
                session: session.clone(),
                turn: self.turns,
            });
        }
    }

    /// OpenCode may still go on with another step, which then undoes the ending.
    fn end(&mut self, ending: ReportedEnding, events: &mut Vec<AgentEvent>) {
        if let ReportedEnding::GaveUp(error) = &ending {
            events.push(error.failed_request());
        }
        self.ending = Some(ending);
    }
}

impl Subagent {
    fn export(&self, rerun: Rerun<'_>) -> AgentEvent {
        let exported = rerun(&["export", &self.session])
            .and_then(|json| serde_json::from_str(&json).map_err(|error| error.to_string()));
        let session: ExportedSession = match exported {
            Ok(session) => session,
            // The sub-agent may have loaded a skill, so nothing can be said of what fired.
            Err(why) => {
                let detail = format!("cannot read a sub-agent's session: {why}");
                return AgentEvent::RecordLost(Unmeasured::new(Cause::Crashed, detail));
            }
        };
        let mut events = Vec::new();
        for part in session.messages.into_iter().flat_map(|it| it.parts) {
            match part.kind.as_str() {
                "tool" => events.push(AgentEvent::Called(tools::translate(
                    part,
                    Speaker::Subagent,
                ))),
                "step-finish" => events.push(spend_of(&part)),
                _ => {}
            }
        }
        AgentEvent::Belated {
            turn: self.turn,
            events,
        }
    }
}

fn spend_of(step: &Part) -> AgentEvent {
    AgentEvent::answered_request(step.tokens(), step.usd())
}

/// `None` if the model is about to be asked again.
fn ending_of_step(reason: &str) -> Option<ReportedEnding> {
    match reason {
        "tool-calls" => None,
        "length" => Some(ReportedEnding::Known(Ending::LimitReached)),
        "stop" => Some(ReportedEnding::Known(Ending::Completed)),
        other => {
            let message = format!("the reply ended as `{other}`");
            Some(ReportedEnding::GaveUp(ProviderError::new(None, message)))
        }
    }
}

fn ending_of_error(ErrorEvent { name, data }: &ErrorEvent) -> ReportedEnding {
    let status = match name.as_str() {
        "ProviderAuthError" => Some(401),
        "ContextOverflowError" | "ContentFilterError" => Some(400),
        "MessageOutputLengthError" => return ReportedEnding::Known(Ending::LimitReached),
        _ => data.status_code,
    };
    let seconds = data.response_headers.retry_after.parse().ok();
    ReportedEnding::GaveUp(ProviderError {
        status,
        message: one_line(&format!("{name}: {} {}", data.message, data.response_body)),
        retry_after: seconds.map(Duration::from_secs),
    })
}
