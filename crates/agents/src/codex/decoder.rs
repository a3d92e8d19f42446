//! Turns Codex's output and rollout files into events. Its standard output says how a turn ended,
//! but not which model answered, where one request ends and the next begins, what reached the
//! model, or what a sub-agent did.

use std::collections::{BTreeMap, HashSet};

use skilltrial_core::Ending;

use super::refresh::NO_REFRESH;
use super::skill_reads::SkillReads;
use super::thread::Thread;
use super::wire::{RolloutEntry, StdoutEvent};
use crate::event::{AgentEvent, ProviderError, ReportedEnding, Speaker};
use crate::headless::{Decoder, Rerun};
use crate::running::Exit;
use crate::{Installed, Policy, wire};

pub(crate) struct CodexDecoder {
    /// Each rollout file holds one thread.
    threads: BTreeMap<usize, Thread>,
    /// The ids of the main thread's entries, which a forked sub-agent's file repeats.
    main_entries: HashSet<String>,
    skills: SkillReads,
    ending: Option<ReportedEnding>,
    has_network: bool,
}

impl CodexDecoder {
    pub fn new(skills: &[Installed], policy: &Policy) -> Self {
        Self {
            threads: BTreeMap::new(),
            main_entries: HashSet::new(),
            skills: SkillReads::new(skills),
            ending: None,
            has_network: policy.network,
        }
    }
}

impl Decoder for CodexDecoder {
    fn stdout_line(&mut self, line: &[u8]) -> Vec<AgentEvent> {
        let mut events = Vec::new();
        match wire::parse(line) {
            Some(StdoutEvent::ThreadStarted { thread_id }) => {
                events.push(AgentEvent::Session(thread_id));
            }
            Some(StdoutEvent::TurnCompleted) => {
                self.ending = Some(ReportedEnding::Known(Ending::Completed));
            }
            Some(StdoutEvent::TurnFailed(failure)) => {
                let error = provider_error(failure.error.message);
                self.ending = Some(ReportedEnding::GaveUp(error));
            }
            Some(StdoutEvent::Error(error)) if error.message.contains("content_filter") => {
                events.push(AgentEvent::Refused);
            }
            // A refused WebSocket only makes Codex fall back on HTTP.
            Some(StdoutEvent::Error(error)) if !error.message.contains("WebSocket") => {
                events.push(provider_error(error.message).failed_request());
            }
            _ => {}
        }
        events
    }

    fn session_line(&mut self, file: usize, line: &[u8]) -> Vec<AgentEvent> {
        let Some(entry) = wire::parse::<RolloutEntry>(line) else {
            return Vec::new();
        };
        if let RolloutEntry::Other = entry {
            return Vec::new();
        }
        let new_thread = || Thread::new(speaker_of(&entry), self.has_network);
        let thread = self.threads.entry(file).or_insert_with(new_thread);
        if let Some(id) = entry.id() {
            if thread.speaker == Speaker::Main {
                self.main_entries.insert(id.to_owned());
            } else if self.main_entries.contains(id) {
                return Vec::new();
            }
        }
        thread.decode(entry, &mut self.skills)
    }

    fn exited(&mut self, _: &Exit, _: Rerun<'_>) -> Vec<AgentEvent> {
        let threads = self.threads.values_mut();
        let mut events: Vec<_> = threads.flat_map(Thread::abandon_calls).collect();
        events.extend(self.ending.take().map(AgentEvent::Ended));
        events
    }
}

/// The first entry of a file says whose thread it is.
fn speaker_of(first: &RolloutEntry) -> Speaker {
    match first {
        RolloutEntry::SessionMeta { payload } if payload.source.get("subagent").is_some() => {
            Speaker::Subagent
        }
        _ => Speaker::Main,
    }
}

fn provider_error(message: String) -> ProviderError {
    if message.contains(NO_REFRESH) {
        let message = "the stored login was refused or ran out, and a trial may not refresh it: \
                       run `codex` once, then resume";
        return ProviderError::new(Some(401), message);
    }
    ProviderError::new(status_in(&message), message)
}

/// Codex gives the HTTP status only in prose, as `status 401` or `last status: 429`.
fn status_in(message: &str) -> Option<u16> {
    // For a bad request it gives the response's body and nothing else.
    if message.starts_with('{') {
        return Some(400);
    }
    message
        .split("status")
        .skip(1)
        .find_map(|rest| rest.trim_start_matches([':', ' ']).get(..3)?.parse().ok())
}
