//! Turns Claude Code's event stream into a transcript. Events that we do not know are logged and ignored.

use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use serde_json::Value;
use skilltrial_core::text::{cut_middle, one_line, shorten};
use skilltrial_core::{
    Activation, Cause, Cost, Ending, Step, ToolCall, ToolStatus, Transcript, Unmeasured, Usage,
};
use skilltrial_models::classify;

use crate::agent::{MAX_TOOL_OUTPUT, Patience, millis};
use crate::{Brief, Flow, Ran};

const MAX_LOG: usize = 4 << 20;
const MAX_LOG_LINE: usize = 32 << 10;
/// Past this much that we keep in memory, the agent counts as broken.
const MAX_TRANSCRIPT: usize = 128 << 20;
/// The least that a line which is no event counts towards that, so that a flood of short ones ends soon.
const STRAY_LINE: usize = 4 << 10;

pub(super) struct Stream<'a> {
    brief: &'a Brief<'a>,
    pub patience: Patience,
    transcript: Transcript,
    log: String,
    kept_bytes: usize,
    /// The step and start of each tool call that has no result yet.
    open_calls: HashMap<String, (usize, Instant)>,
    denied_calls: HashSet<String>,
    /// Each event repeats its message's usage, so they are kept by message id.
    usage: HashMap<String, Usage>,
    streaming_message: String,
    /// The commands and skills that exist, by the name that calls them.
    known_names: HashSet<String>,
    pinned_model: Option<String>,
    /// The kind of the last API error, such as `rate_limit`.
    api_error: Option<String>,
    retry_after: Option<Duration>,
    was_throttled: bool,
    /// The request now under way is Claude Code's last try at it.
    is_last_try: bool,
    result: Option<Value>,
}

impl<'a> Stream<'a> {
    pub fn new(brief: &'a Brief<'a>) -> Self {
        Self {
            brief,
            patience: Patience::new(brief.timeout),
            transcript: Transcript::empty(Ending::Completed),
            log: String::new(),
            kept_bytes: 0,
            open_calls: HashMap::new(),
            denied_calls: HashSet::new(),
            usage: HashMap::new(),
            streaming_message: String::new(),
            known_names: HashSet::new(),
            pinned_model: None,
            api_error: None,
            retry_after: None,
            was_throttled: false,
            is_last_try: false,
            result: None,
        }
    }

    /// Takes in one line. An ending means that the session must be stopped now.
    pub fn read(&mut self, line: &[u8], watch: &mut dyn FnMut(&Transcript) -> Flow) -> Option<Ending> {
        let event: Value = serde_json::from_slice(line).unwrap_or_default();
        let kind = event["type"].as_str().unwrap_or_default();
        if kind != "stream_event" {
            self.record(line);
        }
        if kind.is_empty() {
            self.kept_bytes += line.len().max(STRAY_LINE);
        }
        let decided = match kind {
            "system" => self.system(&event),
            "stream_event" => {
                self.partial(&event["event"]);
                false
            }
            "assistant" => self.assistant(&event),
            "user" => self.user(&event) && watch(&self.transcript) == Flow::Stop,
            "result" => {
                self.result = Some(event);
                false
            }
            _ => false,
        };
        if self.kept_bytes > MAX_TRANSCRIPT {
            return Some(Ending::Fault(Unmeasured::new(Cause::Crashed, "its output did not end")));
        }
        decided.then_some(Ending::Decided)
    }

    pub fn has_result(&self) -> bool {
        self.result.is_some()
    }

    fn record(&mut self, line: &[u8]) {
        if self.log.len() < MAX_LOG {
            self.log.push_str(&cut_middle(&String::from_utf8_lossy(line), MAX_LOG_LINE));
            if self.log.len() >= MAX_LOG {
                self.log.push_str("[… the rest of the log is cut …]\n");
            }
        }
    }

    /// Whether the skill to stop after has loaded, so that any further work is waste.
    fn is_overdue(&self) -> bool {
        self.transcript
            .activations
            .iter()
            .any(|it| !it.explicit && Some(it.skill.as_str()) == self.brief.stop_after)
    }

    fn system(&mut self, event: &Value) -> bool {
        match event["subtype"].as_str().unwrap_or_default() {
            "init" => {
                self.pinned_model = event["model"].as_str().map(String::from);
                let names = ["skills", "slash_commands"]
                    .into_iter()
                    .filter_map(|key| event[key].as_array())
                    .flatten();
                self.known_names.extend(names.filter_map(|name| Some(name.as_str()?.to_owned())));
                self.patience.waiting();
            }
            "status" if event["status"] == "requesting" => {
                self.patience.waiting();
                // The hook should have ended the session. It cannot in a sub-agent, or when hooks are off.
                return self.is_overdue();
            }
            "api_retry" => {
                self.patience.provider_failed();
                self.is_last_try = event["attempt"].as_u64() >= event["max_retries"].as_u64();
                self.was_throttled |= event["error_status"] == 429;
                self.retry_after = event["retry_delay_ms"]
                    .as_f64()
                    .and_then(|ms| Duration::try_from_secs_f64(ms / 1e3).ok());
            }
            "model_fallback" => self.pinned_model = None,
            "permission_denied" => self.denied_calls.extend(event["tool_use_id"].as_str().map(String::from)),
            _ => {}
        }
        false
    }

    fn partial(&mut self, event: &Value) {
        self.patience.heard();
        match event["type"].as_str().unwrap_or_default() {
            "message_start" => self.streaming_message = text_of(&event["message"]["id"]),
            "message_delta" => {
                if let Some(usage) = self.usage.get_mut(&self.streaming_message) {
                    usage.output = event["usage"]["output_tokens"].as_u64().unwrap_or(usage.output);
                }
            }
            "message_stop" => return,
            _ => {}
        }
        self.patience.waiting();
    }

    fn assistant(&mut self, event: &Value) -> bool {
        let message = &event["message"];
        // Claude Code reports an API error as a message of its own making.
        if message["model"] == "<synthetic>" {
            self.api_error = event["error"].as_str().map(String::from).or(self.api_error.take());
            return false;
        }
        self.patience.heard();
        (self.is_last_try, self.retry_after) = (false, None);
        let parent = event["parent_tool_use_id"].as_str();
        let is_new = !self.usage.contains_key(&text_of(&message["id"]));
        if is_new && parent.is_none() {
            self.transcript.turns += 1;
            self.transcript.final_reply.clear();
            self.transcript.model = message["model"].as_str().map(String::from);
        }
        self.usage.entry(text_of(&message["id"])).or_insert_with(|| usage_of(&message["usage"], SNAKE_CASE));
        // A skill that runs in a fork has no result until it is done, but its work proves that it loaded.
        if let Some(&(step, _)) = parent.and_then(|id| self.open_calls.get(id)) {
            self.note_activation(step);
        }
        let turn = self.transcript.turns;
        for block in message["content"].as_array().into_iter().flatten() {
            match block["type"].as_str() {
                Some("text") if parent.is_none() => {
                    let text = text_of(&block["text"]);
                    self.kept_bytes += text.len();
                    let reply = &mut self.transcript.final_reply;
                    reply.push_str(if reply.is_empty() { "" } else { "\n" });
                    reply.push_str(&text);
                    self.transcript.steps.push(Step::Message { turn, text });
                }
                Some("tool_use") => {
                    self.kept_bytes += block.to_string().len();
                    self.open_calls
                        .insert(text_of(&block["id"]), (self.transcript.steps.len(), Instant::now()));
                    self.transcript.steps.push(Step::Tool(ToolCall {
                        turn,
                        name: text_of(&block["name"]),
                        input: block["input"].clone(),
                        output: String::new(),
                        status: ToolStatus::Unfinished,
                        duration_ms: None,
                        in_subagent: parent.is_some(),
                    }));
                }
                _ => {}
            }
        }
        parent.is_some() && self.is_overdue()
    }

    /// Gives whether a tool call finished.
    fn user(&mut self, event: &Value) -> bool {
        let content = &event["message"]["content"];
        if let (true, Some(text)) = (event["isReplay"] == true, content.as_str()) {
            self.note_explicit(text);
        }
        let mut finished = false;
        for block in content.as_array().into_iter().flatten().filter(|block| block["type"] == "tool_result") {
            let id = text_of(&block["tool_use_id"]);
            let Some((step, started)) = self.open_calls.remove(&id) else { continue };
            let Some(Step::Tool(call)) = self.transcript.steps.get_mut(step) else { continue };
            call.output = cut_middle(&output_of(&block["content"]), MAX_TOOL_OUTPUT);
            call.duration_ms = Some(millis(started.elapsed()));
            call.status = match block["is_error"] == true {
                true if self.denied_calls.contains(&id) => ToolStatus::Denied,
                true => ToolStatus::Error,
                false => ToolStatus::Ok,
            };
            self.kept_bytes += call.output.len();
            if call.status == ToolStatus::Ok && event["tool_use_result"]["success"] != false {
                self.note_activation(step);
            }
            finished = true;
        }
        finished
    }

    fn note_activation(&mut self, step: usize) {
        if let Some(Step::Tool(call)) = self.transcript.steps.get(step)
            && call.name == "Skill"
            && let Some(called) = call.input["skill"].as_str()
        {
            self.activate(self.resolve(called), call.turn, false);
        }
    }

    fn note_explicit(&mut self, replayed: &str) {
        let tagged =
            replayed.split_once("<command-name>").and_then(|(_, rest)| rest.split_once("</command-name>"));
        if let Some((called, _)) = tagged.filter(|_| self.brief.prompt.trim_start().starts_with('/')) {
            self.activate(self.resolve(called), 0, true);
        }
    }

    fn activate(&mut self, skill: String, turn: u32, explicit: bool) {
        if !self.transcript.activations.iter().any(|earlier| earlier.skill == skill) {
            self.transcript.activations.push(Activation { skill, turn, explicit });
        }
    }

    /// The name of the skill that a call loaded.
    fn resolve(&self, called: &str) -> String {
        let called = called.trim().trim_start_matches('/');
        let skills = || self.brief.skills.iter();
        if let Some(exact) = skills().find(|it| it.listed_names().iter().any(|name| name == called)) {
            return exact.skill.name.clone();
        }
        // A plugin's skill answers to its bare name only while nothing else has that name.
        match skills().find(|it| it.folder == called || it.skill.name == called) {
            Some(_) if self.known_names.contains(called) => format!("{called} (built in)"),
            Some(bare) => bare.skill.name.clone(),
            None => called.to_owned(),
        }
    }

    /// `cut` is the ending that we imposed, if we stopped the session.
    pub fn finish(mut self, cut: Option<Ending>, exit_code: i32, stderr: &str) -> Ran {
        let result = self.result.take();
        self.transcript.ending = match (&result, cut) {
            (Some(result), _) => self.ending_of(result),
            (None, Some(ending)) => ending,
            (None, None) => {
                let said = stderr.lines().rev().find(|line| !line.trim().is_empty()).unwrap_or("no message");
                let detail =
                    format!("claude exited with {exit_code} and no result: {}", shorten(said.trim(), 300));
                Ending::Fault(Unmeasured::new(Cause::Crashed, detail))
            }
        };
        let spend = &mut self.transcript.spend;
        spend.requests = self.usage.len() as u64;
        spend.tokens = self.usage.values().fold(Usage::default(), |sum, usage| sum + *usage);
        (spend.tokens_complete, spend.cost) = (false, Cost::Unknown);
        if let Some(result) = &result {
            // Unlike `usage`, this includes sub-agents.
            if let Some(models) = result["modelUsage"].as_object() {
                spend.tokens =
                    models.values().fold(Usage::default(), |sum, usage| sum + usage_of(usage, CAMEL_CASE));
                spend.tokens_complete = true;
            }
            spend.cost = result["total_cost_usd"].as_f64().map_or(Cost::Unknown, Cost::Exact);
        }
        if !stderr.trim().is_empty() {
            self.log.push_str(&format!("--- standard error ---\n{stderr}"));
        }
        Ran {
            log: self.log,
            pinned_model: self.pinned_model.or_else(|| self.transcript.model.clone()),
            retry_after: self.retry_after,
            was_throttled: self.was_throttled,
            answer: result.map(|mut result| result["structured_output"].take()).filter(Value::is_object),
            ..Ran::new(self.transcript)
        }
    }

    /// An API error arrives with the subtype `success`, so the subtype alone says little.
    fn ending_of(&self, result: &Value) -> Ending {
        let reason = result["terminal_reason"].as_str().unwrap_or_default();
        let subtype = result["subtype"].as_str().unwrap_or_default();
        let error = self.api_error.as_deref().unwrap_or_default();
        if reason == "hook_stopped" && self.is_overdue() {
            return Ending::Decided;
        }
        if subtype == "error_max_budget_usd" {
            return Ending::Fault(Unmeasured::new(
                Cause::BudgetSpent,
                "the trial used up what was left of --max-cost",
            ));
        }
        let overflowed = reason == "prompt_too_long" && self.transcript.turns > 0;
        if subtype.starts_with("error_max_")
            || overflowed
            || (reason == "api_error" && error == "max_output_tokens")
        {
            return Ending::LimitReached;
        }
        if subtype == "success" && result["is_error"] != true {
            return match self.transcript.turns {
                0 if self.transcript.activations.is_empty() => {
                    let said = shorten(&one_line(&text_of(&result["result"])), 300);
                    Ending::Fault(Unmeasured::new(
                        Cause::RequestRejected,
                        format!("the prompt reached no model: {said}"),
                    ))
                }
                _ => Ending::Completed,
            };
        }
        let message = result["result"].as_str().map_or_else(|| output_of(&result["errors"]), String::from);
        let status = result["api_error_status"].as_u64().and_then(|status| u16::try_from(status).ok());
        let cause = match error {
            "authentication_failed" => Cause::LoginRefused,
            "billing_error" => Cause::QuotaSpent,
            "model_not_found" => Cause::UnknownModel,
            "invalid_request" if status.is_none() => Cause::RequestRejected,
            _ if reason == "prompt_too_long" => Cause::RequestRejected,
            _ if reason == "api_error" || status.is_some() => classify(status, &message),
            _ => Cause::Crashed,
        };
        let message = shorten(&one_line(&message), 300);
        // It gives up early only when told to wait for over a minute, and does not pass on for how long.
        if cause == Cause::RateLimited && !self.is_last_try && !message.contains("not your usage limit") {
            let detail = format!(
                "come back in some minutes at the earliest (Claude Code does not say when): {message}"
            );
            return Ending::Fault(Unmeasured::new(Cause::QuotaSpent, detail));
        }
        Ending::Fault(Unmeasured::new(cause, message))
    }
}

const SNAKE_CASE: [&str; 4] =
    ["input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"];
const CAMEL_CASE: [&str; 4] =
    ["inputTokens", "outputTokens", "cacheReadInputTokens", "cacheCreationInputTokens"];

fn usage_of(counts: &Value, keys: [&str; 4]) -> Usage {
    let [input, output, cache_read, cache_write] = keys.map(|key| counts[key].as_u64().unwrap_or(0));
    Usage { input, output, cache_read, cache_write }
}

fn text_of(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

/// Content is a string or a list of blocks.
fn output_of(content: &Value) -> String {
    let Some(blocks) = content.as_array() else { return text_of(content) };
    let texts = blocks.iter().map(|block| match block.as_str().or(block["text"].as_str()) {
        Some(text) => text.to_owned(),
        None => format!("[{}]", text_of(&block["type"])),
    });
    texts.collect::<Vec<_>>().join("\n")
}
