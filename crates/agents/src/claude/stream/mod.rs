//! Turns Claude Code's event stream into a transcript. Events that we do not know are logged and ignored.

mod activations;
mod dialog;
mod ending;

use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use serde_json::Value;
use skilltrial_core::text::cut_middle;
use skilltrial_core::{Cause, Ending, Step, ToolCall, ToolStatus, Transcript, Unmeasured, Usage};

use super::launch;
use crate::agent::{MAX_TOOL_OUTPUT, StallDetector, millis};
use crate::{AgentRequest, Flow};
pub(super) use dialog::Dialog;

const MAX_LOG: usize = 4 << 20;
const MAX_LOG_LINE: usize = 32 << 10;
/// Past this much that we keep in memory, the agent counts as broken.
const MAX_TRANSCRIPT: usize = 128 << 20;
/// The least that a line which is no event counts towards that, so that a flood of short ones ends soon.
const STRAY_LINE: usize = 4 << 10;

pub(super) struct Stream<'a> {
    brief: &'a AgentRequest<'a>,
    pub patience: StallDetector,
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
    mcp_server_failed: bool,
    /// The request now under way is Claude Code's last try at it.
    is_last_try: bool,
    /// What Claude Code is waiting for us to answer.
    request: Option<Value>,
    /// The user had more to say, but the turn limit was used up.
    is_out_of_turns: bool,
    result: Option<Value>,
}

impl<'a> Stream<'a> {
    pub fn new(brief: &'a AgentRequest<'a>) -> Self {
        Self {
            brief,
            patience: StallDetector::new(brief.timeout),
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
            mcp_server_failed: false,
            is_last_try: false,
            request: None,
            is_out_of_turns: false,
            result: None,
        }
    }

    /// Takes in one line. An ending means that the session must be stopped now.
    pub fn read(
        &mut self,
        line: &[u8],
        watch: &mut dyn FnMut(&Transcript) -> Flow,
    ) -> Option<Ending> {
        let event: Value = serde_json::from_slice(line).unwrap_or_default();
        let kind = event["type"].as_str().unwrap_or_default();
        if kind != "stream_event" {
            self.record(line);
        }
        if kind.is_empty() {
            self.kept_bytes += line.len().max(STRAY_LINE);
        }
        if let Some(fault) = super::mcp::failure(&event) {
            self.mcp_server_failed = true;
            return Some(Ending::Fault(fault));
        }
        let decided = match kind {
            "control_request" => {
                self.request = Some(event);
                false
            }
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
            return Some(Ending::Fault(Unmeasured::new(
                Cause::Crashed,
                "its output did not end",
            )));
        }
        decided.then_some(Ending::Decided)
    }

    pub fn has_result(&self) -> bool {
        self.result.is_some()
    }

    fn record(&mut self, line: &[u8]) {
        if self.log.len() < MAX_LOG {
            self.log
                .push_str(&cut_middle(&String::from_utf8_lossy(line), MAX_LOG_LINE));
            if self.log.len() >= MAX_LOG {
                self.log.push_str("[… the rest of the log is cut …]\n");
            }
        }
    }

    fn system(&mut self, event: &Value) -> bool {
        match event["subtype"].as_str().unwrap_or_default() {
            "init" => {
                self.pinned_model = event["model"].as_str().map(String::from);
                let names = ["skills", "slash_commands"]
                    .into_iter()
                    .filter_map(|key| event[key].as_array())
                    .flatten();
                self.known_names
                    .extend(names.filter_map(|name| Some(name.as_str()?.to_owned())));
                if let Some((subagent, _)) = launch::main_agent(self.brief) {
                    self.activate(subagent.skill.name.clone(), 0, true);
                }
                self.patience.waiting();
            }
            "task_started" => {
                let call = event["tool_use_id"]
                    .as_str()
                    .and_then(|id| self.open_calls.get(id));
                if let Some(&(step, _)) = call.filter(|_| event["task_type"] == "local_agent") {
                    self.note_activation(step);
                    return self.is_overdue();
                }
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
            "permission_denied" => self
                .denied_calls
                .extend(event["tool_use_id"].as_str().map(String::from)),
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
                    usage.output = event["usage"]["output_tokens"]
                        .as_u64()
                        .unwrap_or(usage.output);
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
            self.api_error = event["error"]
                .as_str()
                .map(String::from)
                .or(self.api_error.take());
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
        self.usage
            .entry(text_of(&message["id"]))
            .or_insert_with(|| usage_of(&message["usage"], SNAKE_CASE));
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
                    self.open_calls.insert(
                        text_of(&block["id"]),
                        (self.transcript.steps.len(), Instant::now()),
                    );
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
        for block in content
            .as_array()
            .into_iter()
            .flatten()
            .filter(|block| block["type"] == "tool_result")
        {
            let id = text_of(&block["tool_use_id"]);
            let Some((step, started)) = self.open_calls.remove(&id) else {
                continue;
            };
            let Some(Step::Tool(call)) = self.transcript.steps.get_mut(step) else {
                continue;
            };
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
}

const SNAKE_CASE: [&str; 4] = [
    "input_tokens",
    "output_tokens",
    "cache_read_input_tokens",
    "cache_creation_input_tokens",
];
const CAMEL_CASE: [&str; 4] = [
    "inputTokens",
    "outputTokens",
    "cacheReadInputTokens",
    "cacheCreationInputTokens",
];

fn usage_of(counts: &Value, keys: [&str; 4]) -> Usage {
    let [input, output, cache_read, cache_write] =
        keys.map(|key| counts[key].as_u64().unwrap_or(0));
    Usage {
        input,
        output,
        cache_read,
        cache_write,
    }
}

fn text_of(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

/// Content is a string or a list of blocks.
fn output_of(content: &Value) -> String {
    let Some(blocks) = content.as_array() else {
        return text_of(content);
    };
    let texts = blocks
        .iter()
        .map(|block| match block.as_str().or(block["text"].as_str()) {
            Some(text) => text.to_owned(),
            None => format!("[{}]", text_of(&block["type"])),
        });
    texts.collect::<Vec<_>>().join("\n")
}
