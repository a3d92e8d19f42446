//! Reads Gemini CLI's chat files. Its standard output says how a run ended, but not which model answered, where
//! one request ends and the next begins, what a tool gave back, or what a sub-agent did.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::PathBuf;
use std::time::Instant;

use serde_json::{Value, json};
use skilltrial_core::{Cause, Cost, Ending, Spend, ToolStatus, Unmeasured, Usage};

use super::{STOP_REASON, TOOLS};
use crate::agent::millis;
use crate::headless::{
    Exit, Journals, Outcome, Reader, Recorder, Speaker, count, items, last_words, text,
};

const EXIT_NO_LOGIN: i32 = 41;
const EXIT_TURN_LIMIT: i32 = 53;
const REFUSALS: [&str; 2] = ["denied by policy", "not found. Did you mean"];

pub(crate) struct Chats {
    journals: Journals,
    speakers: HashMap<usize, Speaker>,
    /// A message is written again whenever it changes, so each part of it is noted once it is recorded.
    recorded: HashSet<(&'static str, String)>,
    open_calls: BTreeMap<String, (Speaker, Value, Instant)>,
    /// Of the messages since the program was last started.
    tokens: Usage,
    session: Option<String>,
    result: Option<Value>,
    last_error: String,
}

impl Chats {
    pub fn below(folder: PathBuf) -> Self {
        Self {
            journals: Journals::below(folder),
            speakers: HashMap::new(),
            recorded: HashSet::new(),
            open_calls: BTreeMap::new(),
            tokens: Usage::default(),
            session: None,
            result: None,
            last_error: String::new(),
        }
    }

    fn is_new(&mut self, part: &'static str, holder: &Value) -> bool {
        self.recorded.insert((part, text(&holder["id"]).to_owned()))
    }

    fn message(&mut self, speaker: Speaker, message: &Value, recorder: &mut Recorder<'_>) {
        let is_main = speaker == Speaker::Main;
        if self.is_new("turn", message) && is_main {
            recorder.begin_turn();
            // Without a model of its own, it picks one for each prompt. Pinning the first would change that.
            recorder.answered_by(text(&message["model"]), false);
        }
        if is_main && !text(&message["content"]).is_empty() && self.is_new("text", message) {
            recorder.said(text(&message["content"]));
        }
        if message["tokens"].is_object() && self.is_new("tokens", message) {
            let [input, cached, total] =
                ["input", "cached", "total"].map(|key| count(&message["tokens"][key]));
            let tokens = usage(input, cached, total);
            self.tokens = self.tokens + tokens;
            recorder.paid(Some(tokens), None);
        }
        let mut has_news = false;
        for call in items(&message["toolCalls"]) {
            let id = text(&call["id"]).to_owned();
            if self.is_new("call", call) {
                self.open_calls
                    .insert(id.clone(), (speaker, call.clone(), Instant::now()));
            }
            if ["success", "error", "cancelled"].contains(&text(&call["status"]))
                && let Some((.., started)) = self.open_calls.remove(&id)
            {
                record(speaker, call, Some(millis(started.elapsed())), recorder);
                has_news = true;
            }
        }
        if has_news
            && !self
                .open_calls
                .values()
                .any(|(caller, ..)| *caller == speaker)
        {
            if is_main {
                recorder.end_turn()
            } else {
                recorder.review()
            }
        }
    }

    /// The totals also count the requests that pick a model, which are in no chat.
    fn settle_tokens(&mut self, stats: &Value, recorder: &mut Recorder<'_>) {
        let [input, cached, total] =
            ["input_tokens", "cached", "total_tokens"].map(|key| count(&stats[key]));
        let (all, seen) = (
            usage(input, cached, total),
            std::mem::take(&mut self.tokens),
        );
        let tokens = Usage {
            input: all.input.saturating_sub(seen.input),
            output: all.output.saturating_sub(seen.output),
            cache_read: all.cache_read.saturating_sub(seen.cache_read),
            cache_write: 0,
        };
        if tokens.total() > 0 {
            recorder.add(Spend {
                requests: 1,
                tokens,
                tokens_complete: true,
                cost: Cost::Unknown,
            });
        }
    }
}

impl Reader for Chats {
    fn event(&mut self, event: &Value, recorder: &mut Recorder<'_>) {
        match text(&event["type"]) {
            "init" => {
                // Its limit counts from each start, so a follow-up must be stopped by us.
                recorder.stops_itself = self.session.is_none();
                self.session = event["session_id"].as_str().map(String::from);
            }
            "message" if event["role"] == "assistant" => recorder.patience.heard(),
            "error" => self.last_error = text(&event["message"]).to_owned(),
            "result" => self.result = Some(event.clone()),
            _ => {}
        }
    }

    fn catch_up(&mut self, recorder: &mut Recorder<'_>) {
        for (file, entry) in self.journals.read() {
            let first = if entry["kind"] == "subagent" {
                Speaker::Subagent
            } else {
                Speaker::Main
            };
            let speaker = *self.speakers.entry(file).or_insert(first);
            if entry["type"] == "gemini" {
                self.message(speaker, &entry, recorder);
            }
        }
        if self.journals.has_overflowed() {
            recorder.flooded();
        }
    }

    fn exited(&mut self, exit: &Exit<'_>, recorder: &mut Recorder<'_>) -> Option<Ending> {
        for (speaker, call, _) in std::mem::take(&mut self.open_calls).into_values() {
            record(speaker, &call, None, recorder);
        }
        for line in exit
            .stderr
            .lines()
            .filter(|line| line.starts_with("Attempt ") && line.contains("failed"))
        {
            recorder.retrying(status_in(line), line);
        }
        recorder.log_stderr(exit.stderr);
        let (result, last_error) = (self.result.take(), std::mem::take(&mut self.last_error));
        if let Some(result) = &result {
            self.settle_tokens(&result["stats"], recorder);
        }
        let message = result
            .as_ref()
            .and_then(|it| it["error"]["message"].as_str())
            .unwrap_or(&last_error);
        Some(match (exit.code, &result) {
            (EXIT_TURN_LIMIT, _) => Ending::LimitReached,
            (EXIT_NO_LOGIN, _) => Ending::Fault(Unmeasured::new(
                Cause::LoginRefused,
                last_words(exit.stderr),
            )),
            (_, None) => return None,
            (_, Some(result)) if result["status"] == "success" => Ending::Completed,
            // An HTTP status becomes the exit code, modulo 256.
            (code, _) => {
                let from_code = u16::try_from(code + 256)
                    .ok()
                    .filter(|status| (400..512).contains(status));
                recorder.failure(status_in(message).or(from_code), message, None)
            }
        })
    }

    fn session(&self) -> Option<&str> {
        self.session.as_deref()
    }
}

fn record(speaker: Speaker, call: &Value, duration_ms: Option<u64>, recorder: &mut Recorder<'_>) {
    let response = &call["result"][0]["functionResponse"]["response"];
    let output = response["output"]
        .as_str()
        .or(response["error"].as_str())
        .unwrap_or_default();
    let tool = TOOLS
        .iter()
        .find(|(_, theirs)| call["name"] == *theirs)
        .map(|(ours, _)| *ours);
    let status = match (text(&call["status"]), tool) {
        ("success", Some("Bash")) if output.lines().any(|line| line.starts_with("Exit Code: ")) => {
            ToolStatus::Error
        }
        ("success", _) => ToolStatus::Ok,
        ("error", Some("Skill")) if output.contains(STOP_REASON) => ToolStatus::Ok,
        ("error", Some(_)) if REFUSALS.iter().any(|refusal| output.contains(refusal)) => {
            ToolStatus::Denied
        }
        ("error", _) => ToolStatus::Error,
        _ => ToolStatus::Unfinished,
    };
    let arguments = &call["args"];
    let input = match tool {
        Some("Skill") => json!({"skill": arguments["name"]}),
        Some("Agent") => {
            json!({"subagent_type": arguments["agent_name"], "prompt": arguments["prompt"]})
        }
        _ => arguments.clone(),
    };
    recorder.called(
        speaker,
        tool.unwrap_or(text(&call["name"])),
        input,
        Outcome {
            status,
            output,
            duration_ms,
        },
    );
}

/// Its input includes what was cached, and only its total includes the model's thoughts.
fn usage(input: u64, cached: u64, total: u64) -> Usage {
    Usage {
        input: input.saturating_sub(cached),
        output: total.saturating_sub(input),
        cache_read: cached,
        cache_write: 0,
    }
}

/// As in `failed with status 429`, or in the API's own `"code": 429`.
fn status_in(message: &str) -> Option<u16> {
    let after = |word| message.split(word).skip(1);
    let number = |rest: &str| {
        rest.trim_start_matches(['\\', '"', ':', ' '])
            .get(..3)?
            .parse()
            .ok()
    };
    after("status").chain(after("code")).find_map(number)
}
