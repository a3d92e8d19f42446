//! Turns Copilot CLI's output and session file into events. The transcript comes from the file,
//! which alone has the tokens, the listing and a filtered reply. The output alone has the failed
//! requests, the state of MCP servers, and how the run ended.

use skilltrial_core::{Cause, Ending, Unmeasured, Usage};
use skilltrial_models::catalog;

use super::tools;
use super::wire::{
    CallResult, CallStart, Event, Failure, FoundSkill, FoundSkills, HookStart, McpServers, Message,
    UsageRecord,
};
use crate::event::{AgentEvent, ProviderError, ReportedEnding, Speaker};
use crate::headless::{Decoder, Rerun};
use crate::recorder::as_detail;
use crate::running::Exit;
use crate::wire::{self, millis_between_timestamps};
use crate::{AgentRequest, mcp_servers};

/// Where Copilot CLI says that the skills in its own home come from. Ours are installed there.
const OUR_SOURCE: &str = "personal-copilot";

#[derive(Default)]
pub(crate) struct CopilotDecoder {
    installed_skills: Vec<String>,
    suites_servers: Vec<String>,
    /// The skill after which our hook holds the program.
    awaited_skill: Option<String>,
    /// The names of installed skills that a skill of the workspace's has taken.
    taken_names: Vec<String>,
    loaded_skills: Vec<String>,
    open_calls: Vec<OpenCall>,
    turn: Turn,
    /// The sum of all requests so far, unless one did not report its tokens.
    tokens: Option<Usage>,
    /// A reply that comes before any such record has tokens that we cannot know.
    has_recorded_usage: bool,
    has_subagents: bool,
    is_held: bool,
    this_start: StartState,
}

/// How far the main agent's present turn has come.
#[derive(Clone, Copy, Default, PartialEq)]
enum Turn {
    #[default]
    Asked,
    Answered,
    CalledTools,
}

struct OpenCall {
    start: CallStart,
    speaker: Speaker,
    timestamp: String,
}

/// What is known since the program was last started.
#[derive(Default)]
struct StartState {
    exit_code: Option<i32>,
    last_failure: Option<Failure>,
    error: Option<Failure>,
    /// The main agent goes on after this, without the sub-agent's work.
    subagent_error: Option<Failure>,
}

impl Decoder for CopilotDecoder {
    fn stdout_line(&mut self, line: &[u8]) -> Vec<AgentEvent> {
        let Some(event) = wire::parse::<Event>(line) else {
            return Vec::new();
        };
        let mut events = Vec::new();
        let is_main = event.speaker() == Speaker::Main;
        match event.kind.as_str() {
            "session.skills_loaded" => self.note_taken_names(wire::read(&event.data)),
            "session.mcp_servers_loaded" => {
                events.extend(self.failed_server(wire::read(&event.data)))
            }
            "assistant.message_delta"
            | "assistant.reasoning_delta"
            | "assistant.tool_call_delta"
                if is_main =>
            {
                events.push(AgentEvent::ModelResponded);
            }
            "model.call_failure" => {
                let failure: Failure = wire::read(&event.data);
                events.push(provider_error(&failure).failed_request());
                self.this_start.last_failure = Some(failure);
            }
            "session.error" if is_main => self.this_start.error = Some(wire::read(&event.data)),
            "session.error" => self.this_start.subagent_error = Some(wire::read(&event.data)),
            "result" => {
                self.this_start.exit_code = event.exit_code;
                events.extend(event.session_id.map(AgentEvent::Session));
            }
            _ => {}
        }
        events
    }

    fn session_line(&mut self, _: usize, line: &[u8]) -> Vec<AgentEvent> {
        let Some(event) = wire::parse::<Event>(line) else {
            return Vec::new();
        };
        let speaker = event.speaker();
        self.has_subagents |= speaker == Speaker::Subagent;
        match (event.kind.as_str(), speaker) {
            ("system.message", Speaker::Main) => listing(&wire::read(&event.data)),
            ("session.usage_record", _) => self.request(&wire::read(&event.data)),
            ("assistant.message", Speaker::Main) => self.message(wire::read(&event.data)),
            ("tool.execution_start", _) => {
                self.open_call(event);
                Vec::new()
            }
            ("tool.execution_complete", _) => {
                let result: CallResult = wire::read(&event.data);
                let is_it = |call: &CallStart| call.tool_call_id == result.tool_call_id;
                self.end_call(is_it, &result, &event.timestamp)
            }
            ("hook.start", _) => self.hook(&event),
            ("assistant.turn_end", _) => self.end_turn(speaker),
            _ => Vec::new(),
        }
    }

    fn exited(&mut self, exit: &Exit, _: Rerun<'_>) -> Vec<AgentEvent> {
        let mut events = Vec::new();
        for open in self.open_calls.drain(..) {
            let calls = tools::translate(&open.start, None, open.speaker, None);
            events.extend(calls.into_iter().map(AgentEvent::Called));
        }
        for skill in self.loaded_skills.drain(..) {
            if self.taken_names.contains(&skill) {
                events.push(AgentEvent::SkillShadowed(skill));
            }
        }
        // While the hook holds the program, only a sub-agent could have a request under way.
        if self.is_held && !self.has_subagents && self.tokens.is_some() {
            let tokens = self.tokens;
            events.push(AgentEvent::Totals { tokens, usd: None });
        }
        let state = std::mem::take(&mut self.this_start);
        events.extend(state.ending(exit).map(AgentEvent::Ended));
        events
    }
}

impl CopilotDecoder {
    pub fn new(request: &AgentRequest<'_>) -> Self {
        let installed = request.skills.iter();
        let mocks = request.settings.mocks.iter().map(|mock| &mock.name);
        let servers = request.settings.mcp_servers.keys().chain(mocks);
        Self {
            suites_servers: servers.cloned().collect(),
            installed_skills: installed.map(|it| it.skill.name.clone()).collect(),
            awaited_skill: request.stop_after.map(String::from),
            tokens: Some(Usage::default()),
            ..Self::default()
        }
    }

    fn note_taken_names(&mut self, found: FoundSkills) {
        for FoundSkill { name, source } in found.skills {
            if source != OUR_SOURCE && self.installed_skills.contains(&name) {
                self.taken_names.push(name);
            }
        }
    }

    /// Only the suite's servers count, since Copilot CLI has some of its own.
    fn failed_server(&self, McpServers { mut servers }: McpServers) -> Option<AgentEvent> {
        servers.retain(|server| self.suites_servers.contains(&server.name));
        for server in &mut servers {
            // An organisation's policy can keep a server from starting.
            if matches!(server.status.as_str(), "disabled" | "stopped") {
                server.status = "failed".into();
            }
        }
        mcp_servers::failure(&servers).map(AgentEvent::McpServerFailed)
    }

    /// Copilot CLI counts a request's cost in GitHub's credits, and never in dollars.
    fn request(&mut self, UsageRecord { usage }: &UsageRecord) -> Vec<AgentEvent> {
        self.has_recorded_usage = true;
        let tokens = usage.tokens();
        self.tokens = self.tokens.zip(tokens).map(|(sum, more)| sum + more);
        let mut events = vec![AgentEvent::answered_request(tokens, None)];
        if usage.content_filter_triggered {
            events.push(AgentEvent::Refused);
        }
        events
    }

    /// The model is not pinned, since GitHub may be picking one for each prompt.
    fn message(&mut self, message: Message) -> Vec<AgentEvent> {
        let mut events = Vec::new();
        if self.turn == Turn::Asked {
            self.turn = Turn::Answered;
            events.push(AgentEvent::TurnStarted);
            events.extend(message.model.map(AgentEvent::Model));
            if !self.has_recorded_usage {
                self.tokens = None;
                events.push(AgentEvent::answered_request(None, None));
            }
        }
        events.push(AgentEvent::Message(message.content));
        events
    }

    fn open_call(&mut self, event: Event) {
        let speaker = event.speaker();
        if speaker == Speaker::Main {
            self.turn = Turn::CalledTools;
        }
        self.open_calls.push(OpenCall {
            start: wire::read(&event.data),
            speaker,
            timestamp: event.timestamp,
        });
    }

    fn end_call(
        &mut self,
        is_it: impl Fn(&CallStart) -> bool,
        result: &CallResult,
        timestamp: &str,
    ) -> Vec<AgentEvent> {
        let Some(position) = self.open_calls.iter().position(|open| is_it(&open.start)) else {
            return Vec::new();
        };
        let open = self.open_calls.remove(position);
        if open.start.tool_name == "skill" {
            let skill = tools::skill_loaded_in(result.output());
            self.loaded_skills.extend(skill.map(String::from));
        }
        let duration_ms = millis_between_timestamps(&open.timestamp, timestamp);
        let calls = tools::translate(&open.start, Some(result), open.speaker, duration_ms);
        calls.into_iter().map(AgentEvent::Called).collect()
    }

    /// A call ends only after its hooks, so the one that our hook holds is ended here.
    fn hook(&mut self, event: &Event) -> Vec<AgentEvent> {
        let HookStart { input } = wire::read(&event.data);
        let output = input.tool_result.text;
        let skill = tools::skill_loaded_in(&output);
        if skill.is_none() || skill != self.awaited_skill.as_deref() {
            return Vec::new();
        }
        self.is_held = true;
        let is_it = |call: &CallStart| {
            call.tool_name == "skill" && call.arguments["skill"] == input.tool_args["skill"]
        };
        let result = CallResult::succeeded_with(output);
        let mut events = self.end_call(is_it, &result, &event.timestamp);
        events.push(AgentEvent::StoppedByHook);
        events
    }

    /// A turn without calls is the last, so nothing is left to cut short after it.
    fn end_turn(&mut self, speaker: Speaker) -> Vec<AgentEvent> {
        if speaker == Speaker::Main && std::mem::take(&mut self.turn) != Turn::CalledTools {
            return Vec::new();
        }
        vec![AgentEvent::TurnEnded(speaker)]
    }
}

fn listing(system_prompt: &Message) -> Vec<AgentEvent> {
    let entries = catalog::entries(&system_prompt.content);
    if entries.is_empty() {
        return Vec::new();
    }
    let skills = entries.into_iter().map(|it| (it.name, it.description));
    vec![AgentEvent::SkillsListed(skills.collect())]
}

fn provider_error(failure: &Failure) -> ProviderError {
    ProviderError::new(failure.status_code, &failure.message)
}

impl StartState {
    fn ending(self, exit: &Exit) -> Option<ReportedEnding> {
        // A sub-agent that the provider failed might have loaded the skill, or done the work.
        let is_providers =
            |error: &Failure| self.last_failure.is_some() && error.error_type != "context_limit";
        let subagent_fault = self.subagent_error.filter(is_providers);
        match (self.exit_code, self.error) {
            (Some(0), _) => Some(match subagent_fault {
                Some(error) => gave_up(&error, self.last_failure.as_ref()),
                None => ReportedEnding::Known(Ending::Completed),
            }),
            (Some(_), Some(error)) => Some(gave_up(&error, self.last_failure.as_ref())),
            _ => failed_start(&exit.stderr),
        }
    }
}

fn gave_up(error: &Failure, last_failure: Option<&Failure>) -> ReportedEnding {
    // GitHub reports a week's spent allowance as a rate limit, which no retry outlasts.
    if error.error_type == "quota" || error.error_code == "user_weekly_rate_limited" {
        return fault(Cause::QuotaSpent, &error.message);
    }
    let mut reported = provider_error(error);
    if error.error_type == "context_limit" {
        reported.message = format!("the context window is full: {}", error.message);
    } else if let Some(failure) = last_failure
        && provider_error(failure).cause() == Cause::QuotaSpent
    {
        // Only the provider's own words tell a spent quota from a rate limit.
        reported = provider_error(failure);
    }
    ReportedEnding::GaveUp(reported)
}

/// Copilot CLI checks a GitHub token and the model before it prints any event. Its complaint comes
/// first, and advice follows.
fn failed_start(stderr: &str) -> Option<ReportedEnding> {
    const CAUSES: [(&str, Cause); 5] = [
        ("network fetch failed", Cause::Outage),
        ("--model flag is not available", Cause::UnknownModel),
        ("Error: Authentication", Cause::LoginRefused),
        ("Error: No authentication", Cause::LoginRefused),
        ("Error: Classic Personal Access Tokens", Cause::LoginRefused),
    ];
    if stderr.contains("require an explicit model") {
        let message = "with a provider of your own, copilot needs --model or COPILOT_MODEL";
        return Some(fault(Cause::UnknownModel, message));
    }
    let complaint = stderr.split("\n\nTo ").next()?;
    let (_, cause) = CAUSES.iter().find(|(words, _)| complaint.contains(words))?;
    Some(fault(*cause, complaint))
}

fn fault(cause: Cause, message: &str) -> ReportedEnding {
    ReportedEnding::Known(Ending::Fault(Unmeasured::new(cause, as_detail(message))))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    /// The cause of a run that printed these events and this standard error.
    fn cause_after(events: &[Value], stderr: &str) -> Option<Cause> {
        let mut decoder = CopilotDecoder::default();
        for event in events {
            decoder.stdout_line(event.to_string().as_bytes());
        }
        let exit = Exit {
            code: 1,
            stderr: stderr.to_owned(),
        };
        match decoder.exited(&exit, &|_| Ok(String::new())).pop()? {
            AgentEvent::Ended(ReportedEnding::Known(ending)) => Some(ending.fault()?.cause),
            AgentEvent::Ended(ReportedEnding::GaveUp(error)) => Some(error.cause()),
            _ => None,
        }
    }

    #[test]
    fn a_token_that_could_not_be_checked_is_not_a_refused_one() {
        let advice = "\n\nTo authenticate, you can use any of the following methods:\n  • Run it";
        for (complaint, cause) in [
            ("No authentication information found.", Cause::LoginRefused),
            ("Authentication failed", Cause::LoginRefused),
            (
                "Authentication token not validated.\n\n  network fetch failed",
                Cause::Outage,
            ),
        ] {
            let stderr = format!("Error: {complaint}{advice}");
            assert_eq!(cause_after(&[], &stderr), Some(cause));
        }
        assert_eq!(cause_after(&[], "Segmentation fault"), None);
    }

    #[test]
    fn a_provider_that_fails_a_sub_agent_leaves_the_trial_unmeasured() {
        let failure = json!({"statusCode": 503, "errorMessage": "overloaded"});
        let events = [
            json!({"type": "model.call_failure", "agentId": "a", "data": failure}),
            json!({"type": "session.error", "agentId": "a", "data": failure}),
            json!({"type": "result", "exitCode": 0}),
        ];
        assert_eq!(cause_after(&events, ""), Some(Cause::Outage));
    }

    #[test]
    fn a_spent_quota_is_told_from_a_rate_limit() {
        for (code, providers_words, cause) in [
            ("rate_limited", "slow down", Cause::RateLimited),
            ("user_weekly_rate_limited", "slow down", Cause::QuotaSpent),
            ("", "insufficient_quota", Cause::QuotaSpent),
        ] {
            let failure = json!({"statusCode": 429, "errorMessage": providers_words});
            let error = json!({"statusCode": 429, "errorType": "rate_limit", "errorCode": code});
            let events = [
                json!({"type": "model.call_failure", "data": failure}),
                json!({"type": "session.error", "data": error}),
                json!({"type": "result", "exitCode": 1}),
            ];
            assert_eq!(cause_after(&events, ""), Some(cause));
        }
    }
}
