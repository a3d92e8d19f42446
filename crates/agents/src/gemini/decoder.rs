//! Turns Gemini CLI's output and chat files into events. Its standard output says how a run ended,
//! but not which model answered, where one request ends and the next begins, what a tool gave
//! back, or what a sub-agent did.

use std::collections::{BTreeMap, HashMap, HashSet};

use skilltrial_core::{Cause, Ending, Unmeasured, Usage};

use super::tools;
use super::wire::{CallStatus, ChatCall, ChatEntry, RunResult, StdoutEvent};
use crate::event::{AgentEvent, ProviderError, ReportedEnding, Speaker};
use crate::headless::{Decoder, Rerun};
use crate::running::Exit;
use crate::wire;

const EXIT_NO_LOGIN: i32 = 41;
const EXIT_TURN_LIMIT: i32 = 53;

#[derive(Default)]
pub(crate) struct GeminiDecoder {
    /// Whose chat each file holds.
    speakers: HashMap<usize, Speaker>,
    /// A message is written again whenever it changes, so each part is noted once it is reported.
    reported: HashSet<(Part, String)>,
    open_calls: BTreeMap<String, OpenCall>,
    has_started: bool,
    this_start: StartState,
}

#[derive(PartialEq, Eq, Hash)]
enum Part {
    Turn,
    Text,
    Tokens,
    Call,
}

struct OpenCall {
    speaker: Speaker,
    call: ChatCall,
}

/// What is known since the program was last started.
#[derive(Default)]
struct StartState {
    tokens: Usage,
    result: Option<RunResult>,
    last_error: Option<String>,
}

impl Decoder for GeminiDecoder {
    fn stdout_line(&mut self, line: &[u8]) -> Vec<AgentEvent> {
        let mut events = Vec::new();
        match wire::parse(line) {
            Some(StdoutEvent::Init(init)) => {
                // Its turn limit counts from each start, so it holds only for the first message.
                if !self.has_started {
                    events.push(AgentEvent::StopsItself);
                }
                self.has_started = true;
                events.extend(init.session_id.map(AgentEvent::Session));
            }
            Some(StdoutEvent::Message(message)) if message.role == "assistant" => {
                events.push(AgentEvent::ModelResponded);
            }
            Some(StdoutEvent::Error(error)) => self.this_start.last_error = error.message,
            Some(StdoutEvent::Result(result)) => self.this_start.result = Some(result),
            _ => {}
        }
        events
    }

    fn session_line(&mut self, file: usize, line: &[u8]) -> Vec<AgentEvent> {
        let Some(entry) = wire::parse::<ChatEntry>(line) else {
            return Vec::new();
        };
        if entry.chat_kind.as_deref() == Some("subagent") {
            self.speakers.entry(file).or_insert(Speaker::Subagent);
        }
        if entry.author != "gemini" {
            return Vec::new();
        }
        let speaker = *self.speakers.entry(file).or_insert(Speaker::Main);
        let mut events = self.message(&entry, speaker);
        events.extend(self.calls(entry.calls, speaker));
        events
    }

    fn exited(&mut self, exit: &Exit, _: Rerun<'_>) -> Vec<AgentEvent> {
        let mut events = Vec::new();
        for open in std::mem::take(&mut self.open_calls).into_values() {
            events.push(AgentEvent::Called(tools::translate(
                open.call,
                open.speaker,
                None,
            )));
        }
        for line in exit.stderr.lines() {
            if line.starts_with("Attempt ") && line.contains("failed") {
                events.push(ProviderError::new(status_in(line), line).failed_request());
            }
        }
        let state = std::mem::take(&mut self.this_start);
        events.extend(state.spend_outside_chats());
        events.extend(state.ending(exit).map(AgentEvent::Ended));
        events
    }
}

impl GeminiDecoder {
    fn is_new(&mut self, part: Part, id: &str) -> bool {
        self.reported.insert((part, id.to_owned()))
    }

    fn message(&mut self, message: &ChatEntry, speaker: Speaker) -> Vec<AgentEvent> {
        let mut events = Vec::new();
        if speaker == Speaker::Main {
            if self.is_new(Part::Turn, &message.id) {
                events.push(AgentEvent::TurnStarted);
                // The model is not pinned. Without a model of its own, Gemini CLI picks one for
                // each prompt, and pinning the first would change that.
                if !message.model.is_empty() {
                    events.push(AgentEvent::Model(message.model.clone()));
                }
            }
            if !message.content.is_empty() && self.is_new(Part::Text, &message.id) {
                events.push(AgentEvent::Message(message.content.clone()));
            }
        }
        if let Some(counts) = &message.tokens
            && self.is_new(Part::Tokens, &message.id)
        {
            self.this_start.tokens = self.this_start.tokens + counts.tokens();
            events.push(AgentEvent::answered_request(Some(counts.tokens()), None));
        }
        events
    }

    fn calls(&mut self, calls: Vec<ChatCall>, speaker: Speaker) -> Vec<AgentEvent> {
        let mut events = Vec::new();
        for call in calls {
            let is_new = self.is_new(Part::Call, &call.id);
            if call.status == CallStatus::Open {
                if is_new {
                    self.open_calls
                        .insert(call.id.clone(), OpenCall { speaker, call });
                }
                continue;
            }
            let opened = self.open_calls.remove(&call.id);
            if is_new || opened.is_some() {
                let duration_ms = opened.and_then(|open| {
                    wire::millis_between_timestamps(&open.call.timestamp, &call.timestamp)
                });
                events.push(AgentEvent::Called(tools::translate(
                    call,
                    speaker,
                    duration_ms,
                )));
            }
        }
        let is_waiting = self.open_calls.values().any(|open| open.speaker == speaker);
        if !events.is_empty() && !is_waiting {
            events.push(AgentEvent::TurnEnded(speaker));
        }
        events
    }
}

impl StartState {
    /// The result's totals also count the requests that pick a model, which are in no chat.
    fn spend_outside_chats(&self) -> Option<AgentEvent> {
        let all = self.result.as_ref()?.stats.tokens();
        let tokens = Usage {
            input: all.input.saturating_sub(self.tokens.input),
            output: all.output.saturating_sub(self.tokens.output),
            cache_read: all.cache_read.saturating_sub(self.tokens.cache_read),
            cache_write: 0,
        };
        (tokens.total() > 0).then(|| AgentEvent::answered_request(Some(tokens), None))
    }

    fn ending(self, exit: &Exit) -> Option<ReportedEnding> {
        if exit.code == EXIT_TURN_LIMIT {
            return Some(ReportedEnding::Known(Ending::LimitReached));
        }
        if exit.code == EXIT_NO_LOGIN {
            let fault = Unmeasured::new(Cause::LoginRefused, exit.last_message());
            return Some(ReportedEnding::Known(Ending::Fault(fault)));
        }
        let result = self.result?;
        if result.status == "success" {
            return Some(ReportedEnding::Known(Ending::Completed));
        }
        let message = result.error.message.or(self.last_error).unwrap_or_default();
        let status = status_in(&message).or(status_from_exit_code(exit.code));
        Some(ReportedEnding::GaveUp(ProviderError::new(status, message)))
    }
}

/// An HTTP status becomes the exit code, modulo 256.
fn status_from_exit_code(code: i32) -> Option<u16> {
    let status = u16::try_from(code + 256).ok()?;
    (400..512).contains(&status).then_some(status)
}

/// Finds the status in `failed with status 429`, or in the API's own `"code": 429`.
fn status_in(message: &str) -> Option<u16> {
    let after = |word| message.split(word).skip(1);
    let number = |rest: &str| {
        let digits = rest.trim_start_matches(['\\', '"', ':', ' ']).get(..3)?;
        digits.parse().ok()
    };
    after("status").chain(after("code")).find_map(number)
}
