//! One of Codex's conversations: the main agent's, or a sub-agent's.

use std::collections::BTreeMap;

use serde_json::json;
use skilltrial_core::ToolStatus;
use skilltrial_models::catalog;

use super::action::{self, Action, ModelCall};
use super::skill_reads::{SkillReads, injected_skill};
use super::wire::{ResponseItem, RolloutEntry, UsageRecord};
use crate::event::{AgentEvent, Speaker};

pub(super) struct Thread {
    pub speaker: Speaker,
    has_network: bool,
    is_answering: bool,
    /// The model's calls that have no output yet, by id.
    open_calls: BTreeMap<String, ModelCall>,
    /// What those calls have done. One script can run many tools.
    actions: Vec<Action>,
    /// The names of the skills that this thread's model was told of.
    listed: Vec<String>,
    /// The events of the entry that is being decoded.
    events: Vec<AgentEvent>,
}

impl Thread {
    pub fn new(speaker: Speaker, has_network: bool) -> Self {
        Self {
            speaker,
            has_network,
            is_answering: false,
            open_calls: BTreeMap::new(),
            actions: Vec::new(),
            listed: Vec::new(),
            events: Vec::new(),
        }
    }

    pub fn decode(&mut self, entry: RolloutEntry, skills: &mut SkillReads) -> Vec<AgentEvent> {
        match entry {
            RolloutEntry::ResponseItem { payload } => self.item(payload, skills),
            RolloutEntry::EventMsg { payload } if payload.kind == "item_completed" => {
                let mut actions = action::completed(payload);
                actions.retain(|action| !skills.is_late_report(action));
                self.actions.append(&mut actions);
            }
            RolloutEntry::TokenUsageRecord { payload } => self.answered(payload),
            _ => {}
        }
        std::mem::take(&mut self.events)
    }

    /// Codex has exited, so the calls that are still open will never end.
    pub fn abandon_calls(&mut self) -> Vec<AgentEvent> {
        for call in std::mem::take(&mut self.open_calls).into_values() {
            let action = call.by_plain_name().into_action(ToolStatus::Unfinished, "");
            self.actions.push(action);
        }
        self.report_actions();
        std::mem::take(&mut self.events)
    }

    fn is_main(&self) -> bool {
        self.speaker == Speaker::Main
    }

    fn item(&mut self, item: ResponseItem, skills: &mut SkillReads) {
        let is_from_model =
            item.kind == "reasoning" || item.kind.ends_with("_call") || item.role == "assistant";
        if is_from_model && !self.is_answering {
            self.is_answering = true;
            if self.is_main() {
                self.events.push(AgentEvent::TurnStarted);
            }
        }
        match item.kind.as_str() {
            "message" => self.message(&item.role, item.content.text(), skills),
            "function_call" | "custom_tool_call" => {
                let call = ModelCall {
                    tool: item.name,
                    input: serde_json::from_str(&item.arguments)
                        .unwrap_or_else(|_| json!({"input": item.input})),
                };
                self.open_calls.insert(item.call_id, call);
            }
            "function_call_output" | "custom_tool_call_output" => {
                self.returned(&item.call_id, &item.output.text(), skills);
            }
            _ => {}
        }
    }

    fn message(&mut self, role: &str, text: String, skills: &mut SkillReads) {
        match role {
            "assistant" if self.is_main() => self.events.push(AgentEvent::Message(text)),
            "developer" => {
                let mut listing = Vec::new();
                for entry in catalog::entries(&text) {
                    self.listed.push(entry.name.clone());
                    listing.push((entry.name, entry.description));
                }
                if self.is_main() {
                    self.events.push(AgentEvent::SkillsListed(listing));
                }
            }
            "user" => {
                let Some(name) = injected_skill(&text) else {
                    return;
                };
                skills.note_loaded(name);
                // A sub-agent's messages were written by a model.
                self.events.push(match self.speaker {
                    Speaker::Main => AgentEvent::SkillCalledByName(name.into()),
                    Speaker::Subagent => AgentEvent::SkillLoaded(name.into()),
                });
            }
            _ => {}
        }
    }

    fn answered(&mut self, record: UsageRecord) {
        self.is_answering = false;
        self.events
            .push(AgentEvent::answered_request(record.tokens(), None));
        if self.is_main() && !record.model.is_empty() {
            self.events.push(AgentEvent::Model(record.model.clone()));
            self.events.push(AgentEvent::PinnableModel(record.model));
        }
    }

    /// The output of a call is on its way to the model.
    fn returned(&mut self, call_id: &str, output: &str, skills: &mut SkillReads) {
        self.is_answering = false;
        let Some(call) = self.open_calls.remove(call_id) else {
            return;
        };
        let mut inputs = String::new();
        for action in &self.actions {
            inputs += &action.input.to_string();
        }
        inputs += &call.input.to_string();
        let unreported = call.unreported_action(output, &self.actions, self.has_network);
        self.actions.extend(unreported);
        skills.mark_ours(&inputs, output, &mut self.actions);
        skills.mark_codexs_own(&self.listed, &mut self.actions);
        self.report_actions();
        if self.open_calls.is_empty() {
            self.events.push(AgentEvent::TurnEnded(self.speaker));
        }
    }

    fn report_actions(&mut self) {
        for action in self.actions.drain(..) {
            self.events.push(action.into_event(self.speaker));
        }
    }
}
