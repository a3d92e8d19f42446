//! Builds a trial's transcript from what a program reports, and decides when the trial must end.
//!
//! A program runs on while we read. Once the trial is cut, nothing more is recorded but what was spent, so
//! that the transcript does not depend on how fast the model or this machine is.

use std::collections::BTreeMap;
use std::time::Duration;

use serde_json::Value;
use skilltrial_core::text::{cut_middle, one_line, shorten};
use skilltrial_core::{
    Activation, Cause, Cost, Ending, Spend, Step, ToolCall, ToolStatus, Transcript, Unmeasured,
    Usage,
};
use skilltrial_models::{classify, last_object};

use super::{items, text};
use crate::agent::{MAX_TOOL_OUTPUT, StallDetector};
use crate::{AgentOutput, AgentRequest, Flow};

const MAX_LOG: usize = 4 << 20;
const MAX_LOG_LINE: usize = 16 << 10;
const MAX_TRANSCRIPT: usize = 64 << 20;
/// Errors that mean the agent has run into a limit of its model's.
const LIMITS: [&str; 7] = [
    "context window",
    "context length",
    "context_length",
    "contextoverflow",
    "prompt is too long",
    "maximum number of tokens",
    "max_output_tokens",
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Speaker {
    Main,
    Subagent,
}

/// How a tool call ended.
pub(crate) struct Outcome<'a> {
    pub status: ToolStatus,
    pub output: &'a str,
    pub duration_ms: Option<u64>,
}

pub(crate) struct Recorder<'a> {
    pub brief: &'a AgentRequest<'a>,
    pub patience: StallDetector,
    /// The program ends by itself at the turn limit and after the skill to stop after, which keeps its totals.
    pub stops_itself: bool,
    watch: &'a mut dyn FnMut(&Transcript) -> Flow,
    ran: AgentOutput,
    cut: Option<Ending>,
    must_stop: bool,
    kept_bytes: usize,
}

impl<'a> Recorder<'a> {
    pub fn new(brief: &'a AgentRequest<'a>, watch: &'a mut dyn FnMut(&Transcript) -> Flow) -> Self {
        let (patience, ran) = (
            StallDetector::new(brief.timeout),
            AgentOutput::new(Transcript::empty(Ending::Completed)),
        );
        Self {
            brief,
            patience,
            stops_itself: false,
            watch,
            ran,
            cut: None,
            must_stop: false,
            kept_bytes: 0,
        }
    }

    pub fn transcript(&self) -> &Transcript {
        &self.ran.transcript
    }

    /// The main agent's model has begun to answer a request.
    pub fn begin_turn(&mut self) {
        self.patience.heard();
        if self.has_used_its_turns() {
            self.cut.get_or_insert(Ending::LimitReached);
        }
        if self.cut.is_some() {
            self.must_stop = true;
            return;
        }
        self.ran.transcript.turns += 1;
        self.ran.transcript.final_reply.clear();
    }

    /// The turn's tool calls have all ended, and the model is about to be asked again.
    pub fn end_turn(&mut self) {
        self.patience.waiting();
        self.review();
        if self.cut.is_none() && self.has_used_its_turns() {
            (self.cut, self.must_stop) = (Some(Ending::LimitReached), !self.stops_itself);
        }
    }

    /// Ends the trial if what is recorded decides it.
    pub fn review(&mut self) {
        let transcript = &self.ran.transcript;
        let is_awaited =
            |it: &Activation| !it.explicit && Some(it.skill.as_str()) == self.brief.stop_after;
        if self.cut.is_some() {
        } else if transcript.activations.iter().any(is_awaited) {
            (self.cut, self.must_stop) = (Some(Ending::Decided), !self.stops_itself);
        } else if (self.watch)(transcript) == Flow::Stop {
            (self.cut, self.must_stop) = (Some(Ending::Decided), true);
        } else if transcript
            .spend
            .cost
            .known()
            .zip(self.brief.budget)
            .is_some_and(|(cost, left)| cost > left)
        {
            self.abort(Unmeasured::share_spent());
        }
    }

    pub fn abort(&mut self, fault: Unmeasured) {
        self.cut.get_or_insert(Ending::Fault(fault));
        self.must_stop = true;
    }

    /// The trial has no result, however it ended.
    pub fn overrule(&mut self, fault: Unmeasured) {
        self.cut = Some(Ending::Fault(fault));
    }

    /// Records, as part of an earlier turn, what the program reveals only once it has ended.
    pub fn in_retrospect(&mut self, turn: u32, record: impl FnOnce(&mut Self)) {
        let (cut, turns) = (
            self.cut.take(),
            std::mem::replace(&mut self.ran.transcript.turns, turn),
        );
        record(self);
        let transcript = &mut self.ran.transcript;
        transcript.steps.sort_by_key(|step| match step {
            Step::Message { turn, .. }
            | Step::User { turn, .. }
            | Step::Tool(ToolCall { turn, .. }) => *turn,
        });
        transcript
            .activations
            .sort_by_key(|activation| activation.turn);
        (self.cut, transcript.turns) = (self.cut.take().or(cut), turns);
    }

    pub fn has_used_its_turns(&self) -> bool {
        self.brief
            .max_turns
            .is_some_and(|limit| self.ran.transcript.turns >= limit)
    }

    pub(super) fn must_stop(&self) -> bool {
        self.must_stop
    }

    pub(super) fn cut(&self) -> Option<Ending> {
        self.cut.clone()
    }

    /// A message of the main agent's.
    pub fn said(&mut self, text: &str) {
        let step = Step::Message {
            turn: self.ran.transcript.turns,
            text: text.to_owned(),
        };
        if !text.trim().is_empty() && self.keep(step, text.len()) {
            let reply = &mut self.ran.transcript.final_reply;
            reply.push_str(if reply.is_empty() { "" } else { "\n" });
            reply.push_str(text);
        }
    }

    pub(super) fn user_said(&mut self, text: &str) {
        self.keep(
            Step::User {
                turn: self.ran.transcript.turns,
                text: text.to_owned(),
            },
            text.len(),
        );
    }

    /// A call that has ended, by Claude Code's name for the tool. A `Skill` call that succeeded loads a skill.
    pub fn called(&mut self, speaker: Speaker, name: &str, input: Value, outcome: Outcome<'_>) {
        let Outcome {
            status,
            output,
            duration_ms,
        } = outcome;
        let loaded = input["skill"]
            .as_str()
            .filter(|_| name == "Skill" && status == ToolStatus::Ok)
            .map(String::from);
        let output = cut_middle(output, MAX_TOOL_OUTPUT);
        let (turn, bytes) = (
            self.ran.transcript.turns,
            output.len() + input.to_string().len(),
        );
        let in_subagent = speaker == Speaker::Subagent;
        self.keep(
            Step::Tool(ToolCall {
                turn,
                name: name.to_owned(),
                input,
                output,
                status,
                duration_ms,
                in_subagent,
            }),
            bytes,
        );
        if let Some(skill) = loaded {
            self.loaded(&skill, false);
        }
    }

    /// `explicit` if a message of the user's called it by name.
    pub fn loaded(&mut self, called: &str, explicit: bool) {
        let skills = || self.brief.skills.iter();
        let ours = skills()
            .find(|it| it.skill.name == called)
            .or_else(|| skills().find(|it| it.folder == called));
        let skill = ours.map_or(called, |it| &it.skill.name).to_owned();
        let transcript = &mut self.ran.transcript;
        if self.cut.is_none()
            && !transcript
                .activations
                .iter()
                .any(|earlier| earlier.skill == skill)
        {
            transcript.activations.push(Activation {
                skill,
                turn: transcript.turns,
                explicit,
            });
        }
    }

    fn keep(&mut self, step: Step, bytes: usize) -> bool {
        self.kept_bytes += bytes + size_of::<Step>();
        if self.kept_bytes > MAX_TRANSCRIPT {
            self.flooded();
        }
        let is_kept = self.cut.is_none();
        self.ran.transcript.steps.extend(is_kept.then_some(step));
        is_kept
    }

    pub fn flooded(&mut self) {
        self.abort(Unmeasured::new(Cause::Crashed, "its output did not end"));
    }

    /// One answered request. `None` is what the program did not report.
    pub fn paid(&mut self, tokens: Option<Usage>, usd: Option<f64>) {
        let cost = usd.map_or(Cost::Unknown, Cost::Exact);
        self.add(Spend {
            requests: 1,
            tokens: tokens.unwrap_or_default(),
            tokens_complete: tokens.is_some(),
            cost,
        });
    }

    /// Some request may have been billed that the program never reported.
    pub fn lose_spend(&mut self) {
        self.add(Spend {
            tokens_complete: false,
            cost: Cost::Unknown,
            ..Spend::NOTHING
        });
    }

    pub fn add(&mut self, more: Spend) {
        self.ran.transcript.spend = self.ran.transcript.spend + more;
    }

    /// The main agent's model. With `can_pin`, later trials may ask for it by this name.
    pub fn answered_by(&mut self, model: &str, can_pin: bool) {
        if !model.is_empty() {
            self.ran.transcript.model = Some(model.to_owned());
            self.ran.pinned_model = can_pin.then(|| model.to_owned());
        }
    }

    /// Skills that the model was told of, with their descriptions.
    pub fn listed(&mut self, skills: impl IntoIterator<Item = (String, String)>) {
        self.ran
            .listing
            .get_or_insert_with(BTreeMap::new)
            .extend(skills);
    }

    /// A request failed, and the program is trying again.
    pub fn retrying(&mut self, status: Option<u16>, message: &str) {
        self.patience.provider_failed();
        self.ran.was_throttled |= classify(status, message) == Cause::RateLimited;
    }

    /// The ending after an error of the provider's that the program gave up on.
    pub fn failure(
        &mut self,
        status: Option<u16>,
        message: &str,
        retry_after: Option<Duration>,
    ) -> Ending {
        self.retrying(status, message);
        self.ran.retry_after = retry_after;
        let lower = message.to_lowercase();
        if self.ran.transcript.turns > 0 && LIMITS.iter().any(|limit| lower.contains(limit)) {
            return Ending::LimitReached;
        }
        Ending::Fault(Unmeasured::new(
            classify(status, message),
            shorten(&one_line(message), 300),
        ))
    }

    pub fn log(&mut self, text: &str) {
        if self.ran.log.len() < MAX_LOG {
            self.ran.log.push_str(&cut_middle(text, MAX_LOG_LINE));
            if self.ran.log.len() >= MAX_LOG {
                self.ran.log.push_str("[… the rest of the log is cut …]\n");
            }
        }
    }

    pub fn log_stderr(&mut self, stderr: &str) {
        if !stderr.trim().is_empty() {
            self.log(&format!("--- standard error ---\n{}\n", stderr.trim_end()));
        }
    }

    pub(super) fn finish(mut self, ending: Ending, duration_ms: u64) -> AgentOutput {
        if let (Some(schema), Ending::Completed) = (self.brief.answer_schema, &ending) {
            let keys = Vec::from_iter(items(&schema["required"]).iter().map(text));
            self.ran.answer = last_object(&self.ran.transcript.final_reply, &keys);
        }
        (self.ran.transcript.ending, self.ran.transcript.duration_ms) = (ending, duration_ms);
        self.ran
    }
}
