//! Turns Claude Code's output into events. A line that we do not know changes nothing.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use skilltrial_core::{Cost, LoadedSkill, SlashCommand, Spend, ToolStatus, Usage};

use super::ending::{self, Progress};
use super::skill_names::SkillNames;
use super::wire::{
    ApiRetry, AssistantEvent, AssistantMessage, Block, Init, Line, ProviderEvent, ResultEvent,
    SystemEvent, ToolResult, ToolUse, UserContent, UserEvent,
};
use crate::event::{AgentEvent, ReportedEnding, Speaker};
use crate::{AgentRequest, mcp_servers};

pub(super) struct ClaudeDecoder<'a> {
    names: SkillNames<'a>,
    progress: Progress,
    /// The events of the line that is being decoded.
    events: Vec<AgentEvent>,
    /// The skill or sub-agent that each open call loads if it succeeds.
    pending_loads: HashMap<String, LoadedSkill>,
    /// The installed skill that has just loaded. Its body comes in the next message.
    awaited_body: Option<String>,
    /// The installed skills that have loaded. A second call of one brings no body.
    loaded: HashSet<String>,
    /// The prompt has called a skill that runs in a fork.
    is_forked: bool,
    denied_calls: HashSet<String>,
    /// The output tokens that have been counted for each message, by its id.
    output_tokens: HashMap<String, u64>,
    streaming_message: String,
    /// The model that the session began with is the one that answers.
    is_on_first_model: bool,
}

impl<'a> ClaudeDecoder<'a> {
    pub fn new(request: &AgentRequest<'a>) -> Self {
        Self {
            names: SkillNames::new(request),
            progress: Progress {
                calls_by_name: SlashCommand::parse(request.prompt).is_some(),
                ..Progress::default()
            },
            events: Vec::new(),
            pending_loads: HashMap::new(),
            awaited_body: None,
            loaded: HashSet::new(),
            is_forked: false,
            denied_calls: HashSet::new(),
            output_tokens: HashMap::new(),
            streaming_message: String::new(),
            is_on_first_model: false,
        }
    }

    pub fn decode(&mut self, line: Line) -> Vec<AgentEvent> {
        match line {
            Line::System(event) => self.system(event),
            Line::StreamEvent(partial) => self.partial(partial.event),
            Line::Assistant(event) => self.assistant(event),
            Line::User(event) => self.user(event),
            Line::Result(result) => self.result(result),
            Line::RateLimitEvent(event) => {
                if event.rate_limit_info.is_using_overage {
                    self.events.push(AgentEvent::PayingOverage);
                }
                self.progress.usage_limit = event.rate_limit_info;
            }
            Line::ControlRequest(_) | Line::Other => {}
        }
        std::mem::take(&mut self.events)
    }

    /// The result of a denied call looks like that of any call that failed.
    pub fn note_denied(&mut self, call_id: String) {
        self.denied_calls.insert(call_id);
    }

    fn system(&mut self, event: SystemEvent) {
        match event {
            SystemEvent::Init(init) => self.init(init),
            SystemEvent::TaskStarted(task) => {
                if let Some(call_id) = &task.tool_use_id
                    && task.task_type == "local_agent"
                {
                    self.confirm_load(call_id);
                    self.awaited_body = None;
                    self.events.push(AgentEvent::SubagentWorking);
                }
            }
            SystemEvent::Status(status) => {
                if status.status == "requesting" {
                    self.events.push(AgentEvent::RequestStarted);
                }
            }
            SystemEvent::ApiRetry(retry) => self.retry(&retry),
            SystemEvent::ModelFallback => self.is_on_first_model = false,
            SystemEvent::PermissionDenied(denial) => self.note_denied(denial.tool_use_id),
            SystemEvent::Other => {}
        }
    }

    fn init(&mut self, init: Init) {
        if let Some(fault) = mcp_servers::failure(&init.mcp_servers) {
            self.events.push(AgentEvent::McpServerFailed(fault));
        }
        self.is_on_first_model = init.model.is_some();
        if let Some(model) = init.model {
            self.events.push(AgentEvent::PinnableModel(model));
        }
        self.names.add_commands(init.skills);
        self.names.add_commands(init.slash_commands);
        if let Some(subagent) = self.names.main_agent() {
            self.called_by_name(subagent);
        }
        self.events.push(AgentEvent::WaitingForModel);
    }

    fn retry(&mut self, retry: &ApiRetry) {
        self.progress.is_last_try = retry.attempt >= retry.max_retries;
        let to_duration = |millis: f64| Duration::try_from_secs_f64(millis / 1e3).ok();
        self.events.push(AgentEvent::RequestFailed {
            is_rate_limit: retry.error_status == Some(429),
            retry_after: retry.retry_delay_ms.and_then(to_duration),
        });
    }

    fn partial(&mut self, event: ProviderEvent) {
        self.events.push(AgentEvent::ModelResponded);
        match event {
            ProviderEvent::MessageStart(start) => self.streaming_message = start.message.id,
            ProviderEvent::MessageDelta(delta) => self.count_output(delta.usage.output_tokens),
            ProviderEvent::MessageStop => return,
            ProviderEvent::Other => {}
        }
        self.events.push(AgentEvent::WaitingForModel);
    }

    /// The true count of a message's output comes only at the end of its stream.
    fn count_output(&mut self, total: u64) {
        let Some(counted) = self.output_tokens.get_mut(&self.streaming_message) else {
            return;
        };
        let output = total.saturating_sub(*counted);
        *counted += output;
        let tokens = Usage {
            output,
            ..Usage::default()
        };
        self.events.push(provisional_spend(0, tokens));
    }

    fn assistant(&mut self, event: AssistantEvent) {
        self.awaited_body = None;
        // Claude Code reports an API error as a message of its own making.
        if event.message.model.as_deref() == Some("<synthetic>") {
            if event.error.is_some() {
                self.progress.api_error = event.error;
            } else if self.is_forked {
                // So it does with the reply of a skill that the prompt called into a fork.
                self.add_texts(event.message.content);
            }
            return;
        }
        self.events.push(AgentEvent::ModelResponded);
        self.progress.is_last_try = false;
        let speaker = match &event.parent_tool_use_id {
            Some(parent) => {
                // A skill that runs in a fork has no result until it is done, but its work proves
                // that it loaded.
                self.confirm_load(parent);
                self.awaited_body = None;
                if let Some(skill) = self.names.called_in_fork(parent) {
                    self.is_forked = true;
                    self.called_by_name(skill);
                }
                Speaker::Subagent
            }
            None => Speaker::Main,
        };
        if !self.output_tokens.contains_key(&event.message.id) {
            self.new_message(&event.message, speaker);
        }
        for block in event.message.content {
            match block {
                Block::Text(block) if speaker == Speaker::Main => {
                    self.events.push(AgentEvent::Message(block.text));
                }
                Block::ToolUse(call) => self.start_call(call, speaker),
                _ => {}
            }
        }
        if speaker == Speaker::Subagent {
            self.events.push(AgentEvent::SubagentWorking);
        }
    }

    fn add_texts(&mut self, blocks: Vec<Block>) {
        for block in blocks {
            if let Block::Text(block) = block {
                self.events.push(AgentEvent::Message(block.text));
            }
        }
    }

    fn new_message(&mut self, message: &AssistantMessage, speaker: Speaker) {
        let tokens = message.usage.tokens();
        self.output_tokens.insert(message.id.clone(), tokens.output);
        self.events.push(provisional_spend(1, tokens));
        if speaker == Speaker::Subagent {
            return;
        }
        self.progress.has_turn = true;
        self.events.push(AgentEvent::TurnStarted);
        if let Some(model) = &message.model {
            self.events.push(AgentEvent::Model(model.clone()));
            if !self.is_on_first_model {
                self.events.push(AgentEvent::PinnableModel(model.clone()));
            }
        }
    }

    fn start_call(&mut self, call: ToolUse, speaker: Speaker) {
        if let Some(skill) = self.names.loaded_by(&call) {
            self.pending_loads.insert(call.id.clone(), skill);
        }
        self.events.push(AgentEvent::CallStarted {
            id: call.id,
            speaker,
            tool: call.name,
            input: call.input,
        });
    }

    fn user(&mut self, event: UserEvent) {
        let awaited_body = self.awaited_body.take();
        match event.message.content {
            Some(UserContent::Blocks(blocks)) if event.is_synthetic => {
                if let (Some(skill), Some(Block::Text(body))) = (awaited_body, blocks.first())
                    && !self.names.is_installed_body(&body.text)
                {
                    self.events.push(AgentEvent::SkillShadowed(skill));
                }
            }
            Some(UserContent::Text(text)) if event.is_replay => {
                if let Some(skill) = self.names.called_in(&text) {
                    self.called_by_name(skill);
                }
            }
            Some(UserContent::Blocks(blocks)) => {
                let mut has_results = false;
                for block in blocks {
                    let Block::ToolResult(result) = block else {
                        continue;
                    };
                    if !result.is_error && event.tool_use_result.success != Some(false) {
                        self.confirm_load(&result.tool_use_id);
                    }
                    self.end_call(result);
                    has_results = true;
                }
                if has_results {
                    self.events.push(AgentEvent::CallsReturned);
                }
            }
            _ => {}
        }
    }

    fn end_call(&mut self, result: ToolResult) {
        self.pending_loads.remove(&result.tool_use_id);
        let status = if !result.is_error {
            ToolStatus::Ok
        } else if self.denied_calls.contains(&result.tool_use_id) {
            ToolStatus::Denied
        } else {
            ToolStatus::Error
        };
        self.events.push(AgentEvent::CallEnded {
            id: result.tool_use_id,
            status,
            output: result.content.text_with_marks(),
        });
    }

    fn confirm_load(&mut self, call_id: &str) {
        if let Some(skill) = self.pending_loads.remove(call_id) {
            self.progress.has_loaded_skill = true;
            if let Some(name) = self.names.installed_name(&skill)
                && self.loaded.insert(name.clone())
            {
                self.awaited_body = Some(name);
            }
            self.events.push(AgentEvent::SkillLoaded(skill));
        }
    }

    fn called_by_name(&mut self, skill: LoadedSkill) {
        self.progress.has_loaded_skill = true;
        self.events.push(AgentEvent::SkillCalledByName(skill));
    }

    fn result(&mut self, result: ResultEvent) {
        self.events.push(AgentEvent::Totals {
            tokens: result.tokens(),
            usd: result.total_cost_usd,
        });
        if result.terminal_reason == "hook_stopped" {
            self.events.push(AgentEvent::StoppedByHook);
        }
        let ending = ending::of(&result, &self.progress);
        if result.structured_output.is_object() {
            self.events
                .push(AgentEvent::Answer(result.structured_output));
        }
        self.events
            .push(AgentEvent::Ended(ReportedEnding::Known(ending)));
    }
}

/// Until the result gives the totals, the counts are a lower bound and the cost is not known.
fn provisional_spend(requests: u64, tokens: Usage) -> AgentEvent {
    AgentEvent::Spent(Spend {
        requests,
        tokens,
        tokens_complete: false,
        cost: Cost::Unknown,
        estimated_usd: None,
    })
}
