//! Turns any agent's events into a trial's output, and decides when the trial must end.
//!
//! A program runs on while we read. Once a trial has been cut short, nothing more is recorded but
//! what was spent, so that the transcript does not depend on how fast the model or this machine is.

mod stall;
#[cfg(test)]
mod tests;
mod transcript;

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use serde_json::Value;
use skilltrial_core::text::{cut_middle, one_line, shorten};
use skilltrial_core::{Cause, Ending, Spend, Transcript, Unmeasured};

use crate::event::{AgentEvent, ProviderError, ReportedEnding, Speaker};
use crate::{AgentOutput, AgentRequest, Flow, Inquiry};
use stall::StallDetector;
use transcript::{Chooser, TranscriptBuilder};

/// Tool output past this is cut from the transcript.
pub(crate) const MAX_TOOL_OUTPUT: usize = 64 << 10;
/// An agent whose transcript grows past this counts as broken.
const MAX_TRANSCRIPT: usize = 128 << 20;
/// The least that a stray line counts towards that, so that a flood of short ones ends soon.
const STRAY_LINE: usize = 4 << 10;
const MAX_LOG: usize = 4 << 20;
const MAX_LOG_LINE: usize = 32 << 10;

pub(crate) struct Recorder<'a> {
    request: &'a AgentRequest<'a>,
    watch: &'a mut dyn FnMut(&Transcript) -> Flow,
    /// It is taken when it is called.
    on_first_reply: Option<&'a dyn Fn(&AgentOutput)>,
    builder: TranscriptBuilder<'a>,
    /// All of the output but the transcript.
    output: AgentOutput,
    stalls: StallDetector,
    /// This moves on by the time that the user takes, which is not the agent's.
    started: Instant,
    session: Option<String>,
    /// How the agent said that it ended the latest message.
    reported: Option<Ending>,
    /// The ending that we imposed.
    cut: Option<Ending>,
    must_stop: bool,
    stops_itself: bool,
    stray_bytes: usize,
}

impl<'a> Recorder<'a> {
    /// Starts the trial's clock.
    pub fn new(
        request: &'a AgentRequest<'a>,
        watch: &'a mut dyn FnMut(&Transcript) -> Flow,
    ) -> Self {
        Self {
            request,
            watch,
            on_first_reply: request.on_first_reply,
            builder: TranscriptBuilder::new(request.skills),
            output: AgentOutput::new(Transcript::empty(Ending::Completed)),
            stalls: StallDetector::new(request.timeout),
            started: Instant::now(),
            session: None,
            reported: None,
            cut: None,
            must_stop: false,
            stops_itself: false,
            stray_bytes: 0,
        }
    }

    pub fn record_all(&mut self, events: Vec<AgentEvent>) {
        for event in events {
            self.record(event);
        }
        if self.transcript().turns > 0
            && self.output.first_model.is_some()
            && let Some(tell) = self.on_first_reply.take()
        {
            tell(&self.output);
        }
    }

    pub fn record(&mut self, event: AgentEvent) {
        match event {
            AgentEvent::Session(id) => self.session = Some(id),
            AgentEvent::PayingOverage => self.output.paid_overage = true,
            AgentEvent::StopsItself => self.stops_itself = true,
            AgentEvent::SkillsListed(skills) => {
                let listing = self.output.listing.get_or_insert_with(BTreeMap::new);
                listing.extend(skills);
            }
            AgentEvent::Model(model) => {
                self.output.first_model.get_or_insert_with(|| model.clone());
                self.builder.set_model(model);
            }
            AgentEvent::PinnableModel(model) => self.output.pinned_model = Some(model),

            AgentEvent::RequestStarted => self.before_request(),
            AgentEvent::TurnStarted => self.start_turn(),
            AgentEvent::CallsReturned => self.stop_if_watcher_says_so(),
            AgentEvent::TurnEnded(speaker) => self.end_turn(speaker),
            AgentEvent::SubagentWorking => {
                if self.has_awaited_skill() {
                    self.stop(Ending::Decided);
                }
            }
            AgentEvent::StoppedByHook => {
                if self.has_awaited_skill() {
                    self.cut_short(Ending::Decided);
                }
            }

            AgentEvent::Message(text) => self.builder.add_message(text),
            AgentEvent::Called(call) => self.builder.add_call(call),
            AgentEvent::CallStarted {
                id,
                speaker,
                tool,
                input,
            } => self.builder.start_call(id, speaker, tool, input),
            AgentEvent::CallEnded { id, status, output } => {
                self.builder.end_call(&id, status, &output);
            }
            AgentEvent::SkillLoaded(skill) => self.builder.activate(skill, Chooser::Model),
            AgentEvent::SkillCalledByName(skill) => self.builder.activate(skill, Chooser::User),
            AgentEvent::SkillShadowed(skill) => self.output.shadowed_skills.push(skill),
            AgentEvent::Answer(answer) => self.output.answer = Some(answer),
            AgentEvent::Belated { turn, events } => {
                let present = self.builder.go_back_to(turn);
                self.record_all(events);
                self.builder.return_to(present);
            }

            AgentEvent::Spent(spend) => self.builder.add_spend(spend),
            AgentEvent::Totals { tokens, usd } => self.builder.set_totals(tokens, usd),

            AgentEvent::WaitingForModel => self.stalls.waiting(),
            AgentEvent::ModelResponded => self.model_responded(),
            AgentEvent::ToolTookTheTime => self.stalls.forget_wait(),
            AgentEvent::RequestFailed {
                is_rate_limit,
                retry_after,
            } => {
                self.stalls.provider_failed();
                self.output.was_throttled |= is_rate_limit;
                self.output.retry_after = retry_after;
            }

            AgentEvent::Ended(ReportedEnding::Known(ending)) => self.reported = Some(ending),
            AgentEvent::Ended(ReportedEnding::GaveUp(error)) => {
                self.record(error.failed_request());
                self.reported = Some(self.ending_after(&error));
            }
            AgentEvent::McpServerFailed(fault) => {
                self.output.mcp_server_failed = true;
                self.abort(fault);
            }
            AgentEvent::Refused => {
                let detail = "the provider's content filter stopped a reply";
                self.abort(Unmeasured::new(Cause::RequestRejected, detail));
            }
            AgentEvent::RecordLost(fault) => {
                self.cut = None;
                self.abort(fault);
            }
            AgentEvent::StrayLine(bytes) => self.stray_bytes += bytes.max(STRAY_LINE),
        }
        if self.builder.bytes() + self.stray_bytes > MAX_TRANSCRIPT {
            self.abort_as_flooded();
        }
    }

    pub fn transcript(&self) -> &Transcript {
        self.builder.transcript()
    }

    pub fn session(&self) -> Option<&str> {
        self.session.as_deref()
    }

    pub fn time_left(&self) -> Duration {
        self.request.timeout.saturating_sub(self.started.elapsed())
    }

    /// Whether the agent must be ended now.
    pub fn must_stop(&self) -> bool {
        self.must_stop
    }

    /// The ending that we imposed, which comes before any that the agent reports.
    pub fn cut(&self) -> Option<Ending> {
        self.cut.clone()
    }

    /// How the agent said that it ended the latest message, if it has since the last call.
    pub fn take_reported_ending(&mut self) -> Option<Ending> {
        self.reported.take()
    }

    /// The ending of a trial whose time has just run out.
    pub fn ending_on_timeout(&mut self) -> Ending {
        self.stalls.ending()
    }

    /// Ends a trial whose time has just run out.
    pub fn time_out(&mut self) {
        let ending = self.ending_on_timeout();
        self.stop(ending);
    }

    pub fn abort(&mut self, fault: Unmeasured) {
        self.stop(Ending::Fault(fault));
    }

    pub fn abort_as_flooded(&mut self) {
        self.abort(Unmeasured::new(Cause::Crashed, "its output did not end"));
    }

    /// The agent has ended one message with `ending`. Asks the user for the next, if there can be one.
    pub fn after_message(&mut self, ending: Ending) -> AfterMessage {
        let ending = self.cut().unwrap_or(ending);
        let (Ending::Completed, Some(user)) = (&ending, self.request.user) else {
            return AfterMessage::End(ending);
        };
        match self.off_the_clock(|so_far| user.reply(so_far)) {
            Err(fault) => AfterMessage::End(Ending::Fault(fault)),
            Ok(None) => AfterMessage::End(Ending::Completed),
            Ok(Some(_)) if self.has_used_its_turns() => AfterMessage::End(Ending::LimitReached),
            Ok(Some(text)) => {
                // A program counts its turns anew for each message, so the limit is ours to enforce.
                self.stops_itself = false;
                self.builder.add_user_message(text.clone());
                AfterMessage::FollowUp(text)
            }
        }
    }

    /// Puts the questions of an open call of the question tool to the user. Gives the call's input
    /// with the answers added, as the transcript then has it, or `None` if there are no answers.
    pub fn ask_user(&mut self, call_id: &str, input: &Value) -> Result<Option<Value>, Unmeasured> {
        let Some(user) = self.request.user else {
            return Ok(None);
        };
        let answered = self.off_the_clock(|so_far| Inquiry::ask_all(input, user, so_far))?;
        if let Some(answered) = &answered {
            self.builder.replace_input(call_id, answered.clone());
        }
        Ok(answered)
    }

    pub fn log(&mut self, text: &str) {
        let log = &mut self.output.log;
        if log.len() < MAX_LOG {
            log.push_str(&cut_middle(text, MAX_LOG_LINE));
            if log.len() >= MAX_LOG {
                log.push_str("[… the rest of the log is cut …]\n");
            }
        }
    }

    /// A process keeps only the end of its standard error, so this is added even to a full log.
    pub fn log_stderr(&mut self, stderr: &str) {
        if !stderr.trim().is_empty() {
            self.output.log += &format!("--- standard error ---\n{}\n", stderr.trim_end());
        }
    }

    pub fn finish(self, ending: Ending) -> AgentOutput {
        tracing::debug!(?ending, turns = self.transcript().turns, "the agent ended");
        let spend = self.priced_spend();
        let mut transcript = self.builder.finish(ending, self.started.elapsed());
        transcript.spend = spend;
        AgentOutput {
            transcript,
            ..self.output
        }
    }

    fn before_request(&mut self) {
        self.stalls.waiting();
        if self.has_awaited_skill() {
            self.stop(Ending::Decided);
        } else if self.has_used_its_turns() && !self.builder.has_open_calls() {
            self.stop(Ending::LimitReached);
        } else if self.is_over_cost_limit() {
            self.abort(Unmeasured::share_spent());
        }
    }

    fn start_turn(&mut self) {
        self.model_responded();
        if self.cut.is_some() {
            self.must_stop = true;
        } else if self.has_used_its_turns() {
            self.stop(Ending::LimitReached);
        } else {
            self.builder.start_turn();
        }
    }

    fn end_turn(&mut self, speaker: Speaker) {
        if speaker == Speaker::Main {
            self.stalls.waiting();
        }
        if self.has_awaited_skill() {
            self.cut_short(Ending::Decided);
        }
        self.stop_if_watcher_says_so();
        if speaker == Speaker::Main && self.has_used_its_turns() {
            self.cut_short(Ending::LimitReached);
        }
        if self.cut.is_none() && self.is_over_cost_limit() {
            self.abort(Unmeasured::share_spent());
        }
    }

    fn model_responded(&mut self) {
        self.stalls.responded();
        self.output.retry_after = None;
    }

    fn stop_if_watcher_says_so(&mut self) {
        if self.cut.is_none() && (self.watch)(self.builder.transcript()) == Flow::Stop {
            self.stop(Ending::Decided);
        }
    }

    /// Ends the transcript here, and has the agent ended unless it does that by itself. The first
    /// ending that is imposed holds.
    fn cut_short(&mut self, ending: Ending) {
        if self.cut.is_none() {
            self.cut = Some(ending);
            self.must_stop = !self.stops_itself;
            self.builder.close();
        }
    }

    /// Ends the transcript here, and has the agent ended at once.
    fn stop(&mut self, ending: Ending) {
        self.cut_short(ending);
        self.must_stop = true;
    }

    /// Whether the model has chosen the skill to stop after, so that any further work is waste.
    fn has_awaited_skill(&self) -> bool {
        let Some(awaited) = self.request.stop_after else {
            return false;
        };
        let mut activations = self.transcript().activations.iter();
        activations.any(|activation| !activation.explicit && activation.skill == *awaited)
    }

    fn has_used_its_turns(&self) -> bool {
        let limit = self.request.max_turns;
        limit.is_some_and(|limit| self.transcript().turns >= limit)
    }

    fn is_over_cost_limit(&self) -> bool {
        let limit = self.request.cost_limit;
        limit.is_some_and(|limit| self.priced_spend().usd_at_least() > limit)
    }

    /// All the tokens are priced as those of the main model, also a sub-agent's.
    fn priced_spend(&self) -> Spend {
        let transcript = self.transcript();
        let prices = self.request.prices;
        // A gateway may answer under a name of its own for the model that was asked for.
        let price = transcript
            .model
            .as_deref()
            .into_iter()
            .chain(self.request.model)
            .find_map(|model| prices.of(model));
        let mut spend = transcript.spend;
        spend.estimate_cost(price);
        spend
    }

    /// A prompt that overflows the model before any turn is no behaviour of the agent's.
    fn ending_after(&self, error: &ProviderError) -> Ending {
        if error.is_model_limit() && self.transcript().turns > 0 {
            return Ending::LimitReached;
        }
        Ending::Fault(Unmeasured::new(error.cause(), as_detail(&error.message)))
    }

    fn off_the_clock<T>(&mut self, ask: impl FnOnce(&Transcript) -> T) -> T {
        let asked = Instant::now();
        let answer = ask(self.builder.transcript());
        self.started += asked.elapsed();
        answer
    }
}

/// What follows a message that the agent has finished with.
#[derive(Debug, PartialEq)]
pub(crate) enum AfterMessage {
    /// The user has sent this.
    FollowUp(String),
    /// The trial is over, with this ending.
    End(Ending),
}

/// An agent's or a provider's message, cut down to serve as the detail of a fault.
pub(crate) fn as_detail(message: &str) -> String {
    shorten(&one_line(message), 300)
}
