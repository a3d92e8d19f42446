//! Adds steps, activations and spend to a transcript.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use serde_json::Value;
use skilltrial_core::text::cut_middle;
use skilltrial_core::{
    Activation, Cost, Ending, LoadedSkill, Spend, Step, ToolCall, ToolStatus, Transcript, Usage,
};

use super::MAX_TOOL_OUTPUT;
use crate::Installed;
use crate::event::{FinishedCall, Speaker};

pub(super) struct TranscriptBuilder<'a> {
    skills: &'a [Installed],
    transcript: Transcript,
    open_calls: HashMap<String, OpenCall>,
    /// A closed transcript takes no more steps or activations.
    is_closed: bool,
    bytes: usize,
}

/// A call that has no result yet.
struct OpenCall {
    /// Its index among the steps.
    step: usize,
    started: Instant,
}

/// Who chose a skill that loaded.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Chooser {
    Model,
    User,
}

/// Where the transcript stood before it went back to an earlier turn.
pub(super) struct Present {
    turns: u32,
    is_closed: bool,
}

impl<'a> TranscriptBuilder<'a> {
    pub fn new(skills: &'a [Installed]) -> Self {
        Self {
            skills,
            transcript: Transcript::empty(Ending::Completed),
            open_calls: HashMap::new(),
            is_closed: false,
            bytes: 0,
        }
    }

    pub fn transcript(&self) -> &Transcript {
        &self.transcript
    }

    /// About how much memory the steps take.
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub fn has_open_calls(&self) -> bool {
        !self.open_calls.is_empty()
    }

    pub fn close(&mut self) {
        self.is_closed = true;
        self.open_calls.clear();
    }

    pub fn start_turn(&mut self) {
        self.transcript.turns += 1;
        self.transcript.final_reply.clear();
    }

    pub fn set_model(&mut self, model: String) {
        self.transcript.model = Some(model);
    }

    pub fn add_message(&mut self, text: String) {
        if self.is_closed || text.trim().is_empty() {
            return;
        }
        let reply = &mut self.transcript.final_reply;
        if !reply.is_empty() {
            reply.push('\n');
        }
        reply.push_str(&text);
        let turn = self.transcript.turns;
        self.push(Step::Message { turn, text });
    }

    pub fn add_user_message(&mut self, text: String) {
        let turn = self.transcript.turns;
        self.push(Step::User { turn, text });
    }

    pub fn add_call(&mut self, call: FinishedCall) {
        if call.tool == "Skill"
            && call.status == ToolStatus::Ok
            && let Some(skill) = call.input["skill"].as_str()
        {
            self.activate(skill.into(), Chooser::Model);
        }
        self.push_call(call);
    }

    pub fn start_call(&mut self, id: String, speaker: Speaker, tool: String, input: Value) {
        if self.is_closed {
            return;
        }
        let open = OpenCall {
            step: self.transcript.steps.len(),
            started: Instant::now(),
        };
        self.open_calls.insert(id, open);
        self.push_call(FinishedCall {
            speaker,
            tool,
            input,
            status: ToolStatus::Unfinished,
            output: String::new(),
            duration_ms: None,
        });
    }

    pub fn replace_input(&mut self, id: &str, input: Value) {
        if let Some(open) = self.open_calls.get(id)
            && let Some(Step::Tool(call)) = self.transcript.steps.get_mut(open.step)
        {
            call.input = input;
        }
    }

    pub fn end_call(&mut self, id: &str, status: ToolStatus, output: &str) {
        if let Some(open) = self.open_calls.remove(id)
            && let Some(Step::Tool(call)) = self.transcript.steps.get_mut(open.step)
        {
            call.status = status;
            call.output = cut_middle(output, MAX_TOOL_OUTPUT);
            call.duration_ms = Some(millis(open.started.elapsed()));
            self.bytes += call.output.len();
        }
    }

    /// Only the first load of a skill is an activation.
    pub fn activate(&mut self, skill: LoadedSkill, chooser: Chooser) {
        let skill = self.by_its_own_name(skill);
        let activations = &mut self.transcript.activations;
        if !self.is_closed && activations.iter().all(|earlier| earlier.skill != skill) {
            activations.push(Activation {
                skill,
                turn: self.transcript.turns,
                explicit: chooser == Chooser::User,
            });
        }
    }

    pub fn add_spend(&mut self, spend: Spend) {
        self.transcript.spend = self.transcript.spend + spend;
    }

    pub fn set_totals(&mut self, tokens: Option<Usage>, usd: Option<f64>) {
        let spend = &mut self.transcript.spend;
        spend.tokens = tokens.unwrap_or(spend.tokens);
        spend.tokens_complete = tokens.is_some();
        spend.cost = usd.map_or(Cost::Unknown, Cost::Exact);
    }

    /// Reopens an earlier turn, even of a closed transcript, until [`Self::return_to`] is called.
    pub fn go_back_to(&mut self, turn: u32) -> Present {
        Present {
            turns: std::mem::replace(&mut self.transcript.turns, turn),
            is_closed: std::mem::take(&mut self.is_closed),
        }
    }

    pub fn return_to(&mut self, present: Present) {
        self.is_closed |= present.is_closed;
        let transcript = &mut self.transcript;
        transcript.turns = present.turns;
        transcript.steps.sort_by_key(Step::turn);
        transcript.activations.sort_by_key(|it| it.turn);
    }

    pub fn finish(self, ending: Ending, duration: Duration) -> Transcript {
        Transcript {
            ending,
            duration_ms: millis(duration),
            ..self.transcript
        }
    }

    /// An agent may call one of our skills by the name of its folder.
    fn by_its_own_name(&self, skill: LoadedSkill) -> LoadedSkill {
        let by_name = self.skills.iter().find(|it| skill == it.skill.name);
        let by_folder = || self.skills.iter().find(|it| skill == it.folder);
        match by_name.or_else(by_folder) {
            Some(ours) => ours.skill.name.as_str().into(),
            None => skill,
        }
    }

    fn push_call(&mut self, call: FinishedCall) {
        self.push(Step::Tool(ToolCall {
            turn: self.transcript.turns,
            name: call.tool,
            input: call.input,
            output: cut_middle(&call.output, MAX_TOOL_OUTPUT),
            status: call.status,
            duration_ms: call.duration_ms,
            in_subagent: call.speaker == Speaker::Subagent,
        }));
    }

    fn push(&mut self, step: Step) {
        let text_bytes = match &step {
            Step::Message { text, .. } | Step::User { text, .. } => text.len(),
            Step::Tool(call) => call.input.to_string().len() + call.output.len(),
        };
        self.bytes += size_of::<Step>() + text_bytes;
        if !self.is_closed {
            self.transcript.steps.push(step);
        }
    }
}

fn millis(duration: Duration) -> u64 {
    u64::try_from(duration.as_millis()).unwrap_or(u64::MAX)
}
