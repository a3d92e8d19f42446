//! The builtin agent's loop: ask the model, run its calls, and report both to the recorder.

use std::ops::ControlFlow::{self, Break, Continue};
use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder};
use serde_json::{Value, json};
use skilltrial_core::text::cut_middle;
use skilltrial_core::{Cause, Ending, SlashCommand, ToolStatus, Transcript, Unmeasured};
use skilltrial_models::{
    ANSWER_TOOL, Block, ChatError, ChatReply, ChatRequest, Connection, Message, Role, Stop,
};

use super::prompt;
use super::tools::{ToolFailure, Tools};
use crate::event::{AgentEvent, Speaker};
use crate::recorder::{AfterMessage, MAX_TOOL_OUTPUT, Recorder};
use crate::role::answer_in;
use crate::{AgentOutput, AgentRequest, Flow, Inquiry, Sandbox, skill_set};

/// The pauses before each new try at one request.
const BACKOFF: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Duration::from_secs(1))
    .with_max_times(2)
    .with_jitter();
/// The scheduler waits out a longer pause, for the whole run.
const LONGEST_PAUSE: Duration = Duration::from_secs(60);
/// The limit on a reply, once one has been cut off at the usual limit.
const RAISED_MAX_TOKENS: u32 = 32_000;

pub(super) fn run(
    connection: &Connection,
    request: &AgentRequest<'_>,
    sandbox: &Sandbox<'_>,
    watch: &mut dyn FnMut(&Transcript) -> Flow,
) -> AgentOutput {
    let tools = Tools { request, sandbox };
    let listing = skill_set::listing(request.skills);
    let explicit = SlashCommand::parse(request.prompt).and_then(|it| tools.skill(it.called));
    let mut session = Session {
        connection,
        request,
        chat: prompt::first_request(&connection.model, request, &listing, explicit),
        tools,
        recorder: Recorder::new(request, watch),
        was_reminded: false,
    };
    session.recorder.record(AgentEvent::SkillsListed(listing));
    if let Some(installed) = explicit {
        let skill = installed.skill.name.as_str().into();
        session
            .recorder
            .record(AgentEvent::SkillCalledByName(skill));
    }
    loop {
        if let Break(ending) = session.turn() {
            return session.recorder.finish(ending);
        }
    }
}

struct Session<'a> {
    connection: &'a Connection,
    request: &'a AgentRequest<'a>,
    /// The next request, which holds the conversation so far.
    chat: ChatRequest,
    tools: Tools<'a>,
    recorder: Recorder<'a>,
    /// A role's model has been asked once more for its answer.
    was_reminded: bool,
}

impl Session<'_> {
    /// Makes one request and runs its calls. Breaks with the trial's ending once there is one.
    fn turn(&mut self) -> ControlFlow<Ending> {
        let reply = self.ask_model()?;
        let results = self.act_on(&reply)?;
        if self.request.cancel.is_cancelled() {
            return Break(Ending::Fault(Unmeasured::interrupted()));
        }
        if let Some(ending) = self.ending_of_unfinished(&reply) {
            return Break(ending);
        }
        if results.is_empty() {
            return match self.request.answer_schema {
                Some(schema) => self.answer_from_text(reply.blocks, schema),
                None => self.follow_up(reply.blocks),
            };
        }
        self.recorder.record(AgentEvent::TurnEnded(Speaker::Main));
        self.add_message(Role::Assistant, reply.blocks);
        self.add_message(Role::User, results);
        Continue(())
    }

    fn ask_model(&mut self) -> ControlFlow<Ending, ChatReply> {
        self.recorder.record(AgentEvent::RequestStarted);
        if self.recorder.time_left().is_zero() {
            self.recorder.time_out();
        }
        if let Some(ending) = self.recorder.cut() {
            return Break(ending);
        }
        match self.send_with_retries() {
            Ok(reply)
                if reply.stop == Stop::OutputLimit && self.chat.max_tokens < RAISED_MAX_TOKENS =>
            {
                self.recorder.record(AgentEvent::Spent(reply.spend));
                self.chat.max_tokens = RAISED_MAX_TOKENS;
                self.ask_model()
            }
            Ok(reply) => {
                self.recorder.record_all(vec![
                    AgentEvent::TurnStarted,
                    AgentEvent::Spent(reply.spend),
                    AgentEvent::Model(reply.model.clone()),
                ]);
                Continue(reply)
            }
            Err(error) => Break(self.ending_after(error)),
        }
    }

    fn ending_of_unfinished(&self, reply: &ChatReply) -> Option<Ending> {
        match reply.stop {
            Stop::Finished => None,
            Stop::ContextFull => Some(Ending::LimitReached),
            Stop::Refused => reply.refusal().map(Ending::Fault),
            // The limit is our own, so it says nothing about the skill.
            Stop::OutputLimit => {
                let cause = match self.request.answer_schema {
                    Some(_) => Cause::JudgeUnusable,
                    None => Cause::CutShort,
                };
                let detail = format!(
                    "the reply was cut off at {RAISED_MAX_TOKENS} tokens, or at the server's own limit"
                );
                Some(Ending::Fault(Unmeasured::new(cause, detail)))
            }
        }
    }

    /// Once a trial has paid for a turn, sending one request again is cheaper than starting over.
    fn send_with_retries(&mut self) -> Result<ChatReply, ChatError> {
        let cancel = self.request.cancel;
        let has_paid = self.recorder.transcript().turns > 0;
        let mut pauses = BACKOFF.build();
        loop {
            self.chat.timeout = self.recorder.time_left();
            let error = match self.connection.chat.complete(&self.chat, cancel) {
                Err(error) if has_paid && error.fault.cause.is_transient() => error,
                result => return result,
            };
            let Some(pause) = pauses.next() else {
                return Err(error);
            };
            let pause = pause.max(error.retry_after.unwrap_or_default());
            if pause > LONGEST_PAUSE || pause >= self.recorder.time_left() || !cancel.sleep(pause) {
                return Err(error);
            }
            self.recorder.record(AgentEvent::RequestFailed {
                is_rate_limit: error.fault.cause == Cause::RateLimited,
                retry_after: None,
            });
        }
    }

    fn ending_after(&mut self, error: ChatError) -> Ending {
        let cause = error.fault.cause;
        if matches!(cause, Cause::Stalled | Cause::Interrupted) {
            // The provider may bill a request that we walked away from.
            self.recorder.record(AgentEvent::unreported_spend());
        } else {
            self.recorder.record(AgentEvent::RequestFailed {
                is_rate_limit: cause == Cause::RateLimited,
                retry_after: error.retry_after,
            });
        }
        if cause == Cause::Stalled {
            self.recorder.ending_on_timeout()
        } else {
            Ending::Fault(error.fault)
        }
    }

    /// Records the reply's text and runs its calls. Gives their results.
    fn act_on(&mut self, reply: &ChatReply) -> ControlFlow<Ending, Vec<Block>> {
        let mut results = Vec::new();
        for block in &reply.blocks {
            match block {
                Block::Text(text) => {
                    self.log(&json!({ "text": text }));
                    self.recorder.record(AgentEvent::Message(text.clone()));
                }
                // A reply that was cut off may hold half a call.
                Block::ToolUse { id, name, input } if reply.stop == Stop::Finished => {
                    if name != ANSWER_TOOL || self.request.answer_schema.is_none() {
                        results.push(self.call(id, name, input)?);
                    } else if input.is_object() {
                        self.recorder.record(AgentEvent::Answer(input.clone()));
                        return Break(Ending::Completed);
                    }
                }
                _ => {}
            }
        }
        Continue(results)
    }

    fn call(&mut self, id: &str, tool: &str, input: &Value) -> ControlFlow<Ending, Block> {
        self.recorder.record(AgentEvent::CallStarted {
            id: id.to_owned(),
            speaker: Speaker::Main,
            tool: tool.to_owned(),
            input: input.clone(),
        });
        let result = if tool == Inquiry::TOOL && self.tools.offers(tool) {
            match self.recorder.ask_user(id, input) {
                Ok(Some(answered)) => Ok(format!("The user answered: {}", answered["answers"])),
                Ok(None) => Err(ToolFailure::error(Inquiry::UNANSWERED)),
                Err(fault) => return Break(Ending::Fault(fault)),
            }
        } else {
            self.tools.call(tool, input, self.recorder.time_left())
        };
        let (status, output) = match result {
            Ok(output) => (ToolStatus::Ok, output),
            Err(failure) => (failure.status, failure.message),
        };
        if tool == "Skill"
            && status == ToolStatus::Ok
            && let Some(installed) = input["skill"].as_str().and_then(|it| self.tools.skill(it))
        {
            let skill = installed.skill.name.as_str().into();
            self.recorder.record(AgentEvent::SkillLoaded(skill));
        }
        let result = Block::ToolResult {
            id: id.to_owned(),
            output: cut_middle(&output, MAX_TOOL_OUTPUT),
            is_error: status != ToolStatus::Ok,
        };
        self.log(&json!({"name": tool, "input": input, "output": output, "status": status}));
        self.recorder.record(AgentEvent::CallEnded {
            id: id.to_owned(),
            status,
            output,
        });
        Continue(result)
    }

    /// The model has ended its turn with these blocks. The trial goes on only if the user does.
    fn follow_up(&mut self, blocks: Vec<Block>) -> ControlFlow<Ending> {
        let text = match self.recorder.after_message(Ending::Completed) {
            AfterMessage::FollowUp(text) => text,
            AfterMessage::End(ending) => return Break(ending),
        };
        self.add_exchange(blocks, text);
        Continue(())
    }

    /// A role's model has ended its turn without a usable call of the answer tool.
    fn answer_from_text(&mut self, blocks: Vec<Block>, schema: &Value) -> ControlFlow<Ending> {
        let mut said = String::new();
        for block in &blocks {
            if let Block::Text(text)
            | Block::ToolUse {
                input: Value::String(text),
                ..
            } = block
            {
                said.push_str(text);
            }
        }
        if let Some(answer) = answer_in(&said, schema) {
            self.recorder.record(AgentEvent::Answer(answer));
            return Break(Ending::Completed);
        }
        if self.was_reminded {
            return Break(Ending::Completed);
        }
        self.was_reminded = true;
        self.add_exchange(blocks, prompt::ask_for_answer());
        Continue(())
    }

    /// Adds what the model said in these blocks, and the user's next message.
    fn add_exchange(&mut self, mut blocks: Vec<Block>, text: String) {
        self.log(&json!({ "user": text }));
        // A provider refuses an empty message.
        blocks.retain(|block| matches!(block, Block::Text(text) if !text.trim().is_empty()));
        if !blocks.is_empty() {
            self.add_message(Role::Assistant, blocks);
        }
        self.add_message(Role::User, vec![Block::Text(text)]);
    }

    fn add_message(&mut self, role: Role, blocks: Vec<Block>) {
        self.chat.messages.push(Message { role, blocks });
    }

    fn log(&mut self, entry: &Value) {
        self.recorder.log(&format!("{entry}\n"));
    }
}
