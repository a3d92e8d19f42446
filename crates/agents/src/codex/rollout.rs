//! Reads Codex's rollout files. Its standard output says how a turn ended, but not which model answered, where
//! one request ends and the next begins, what reached the model, or what a sub-agent did.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;

use serde_json::{Value, json};
use skilltrial_core::{Ending, ToolStatus, Usage};
use skilltrial_models::catalog;

use super::action::{Action, actions, joined, plain_call};
use super::skill_reads;
use crate::headless::{Exit, Journals, Outcome, Reader, Recorder, Speaker, count, text};

pub(crate) struct Rollouts {
    journals: Journals,
    threads: BTreeMap<usize, Thread>,
    /// Ids of the main thread's entries, which a forked sub-agent's file repeats.
    main_entries: HashSet<String>,
    session: Option<String>,
    ending: Option<Ending>,
    has_network: bool,
}

/// The main agent's conversation, or a sub-agent's.
struct Thread {
    speaker: Speaker,
    is_answering: bool,
    /// The model's calls that have no output yet, by id: the tool and its input.
    open_calls: BTreeMap<String, (String, Value)>,
    /// What those calls have done. One script can run many tools.
    actions: Vec<Action>,
    listed: Vec<String>,
    has_network: bool,
}

impl Rollouts {
    pub fn below(folder: PathBuf, has_network: bool) -> Self {
        let journals = Journals::below(folder);
        Self {
            journals,
            threads: BTreeMap::new(),
            main_entries: HashSet::new(),
            session: None,
            ending: None,
            has_network,
        }
    }
}

impl Reader for Rollouts {
    fn event(&mut self, event: &Value, recorder: &mut Recorder<'_>) {
        // The turns so far decide how an error is read.
        self.catch_up(recorder);
        match text(&event["type"]) {
            "thread.started" => self.session = event["thread_id"].as_str().map(String::from),
            "turn.completed" => self.ending = Some(Ending::Completed),
            "turn.failed" => {
                let message = text(&event["error"]["message"]);
                self.ending = Some(recorder.failure(status_in(message), message, None));
            }
            "error" if !text(&event["message"]).contains("WebSocket") => {
                recorder.retrying(status_in(text(&event["message"])), text(&event["message"]));
            }
            _ => {}
        }
    }

    fn catch_up(&mut self, recorder: &mut Recorder<'_>) {
        for (file, entry) in self.journals.read() {
            let payload = &entry["payload"];
            let thread = self
                .threads
                .entry(file)
                .or_insert_with(|| Thread::new(payload, self.has_network));
            let id = [
                &payload["id"],
                &payload["item"]["id"],
                &payload["response_id"],
            ]
            .into_iter()
            .find_map(Value::as_str);
            match (thread.speaker, id) {
                (Speaker::Main, Some(id)) => _ = self.main_entries.insert(id.to_owned()),
                (Speaker::Subagent, Some(id)) if self.main_entries.contains(id) => continue,
                _ => {}
            }
            match (text(&entry["type"]), text(&payload["type"])) {
                ("response_item", _) => thread.item(payload, recorder),
                ("event_msg", "item_completed") => thread.actions.extend(actions(payload)),
                ("token_usage_record", _) => thread.answered(payload, recorder),
                _ => {}
            }
        }
        if self.journals.has_overflowed() {
            recorder.flooded();
        }
    }

    fn exited(&mut self, exit: &Exit<'_>, recorder: &mut Recorder<'_>) -> Option<Ending> {
        for thread in self.threads.values_mut() {
            thread.record_actions(recorder);
            for (tool, input) in std::mem::take(&mut thread.open_calls).into_values() {
                let (tool, input) = plain_call(tool, input);
                let outcome = Outcome {
                    status: ToolStatus::Unfinished,
                    output: "",
                    duration_ms: None,
                };
                recorder.called(thread.speaker, &tool, input, outcome);
            }
        }
        recorder.log_stderr(exit.stderr);
        self.ending.take()
    }

    fn session(&self) -> Option<&str> {
        self.session.as_deref()
    }
}

impl Thread {
    fn new(first_entry: &Value, has_network: bool) -> Self {
        let speaker = if first_entry["source"].get("subagent").is_some() {
            Speaker::Subagent
        } else {
            Speaker::Main
        };
        Self {
            speaker,
            is_answering: false,
            open_calls: BTreeMap::new(),
            actions: Vec::new(),
            listed: Vec::new(),
            has_network,
        }
    }

    /// One item of the conversation as the model sees it.
    fn item(&mut self, item: &Value, recorder: &mut Recorder<'_>) {
        let (kind, is_main) = (text(&item["type"]), self.speaker == Speaker::Main);
        let is_models =
            kind == "reasoning" || kind.ends_with("_call") || item["role"] == "assistant";
        if is_models && !std::mem::replace(&mut self.is_answering, true) && is_main {
            recorder.begin_turn();
        }
        match (kind, text(&item["role"])) {
            ("message", "assistant") if is_main => recorder.said(&joined(&item["content"])),
            ("message", "developer") => {
                let skills = catalog::entries(&joined(&item["content"]));
                self.listed.extend(skills.iter().map(|it| it.name.clone()));
                if is_main {
                    recorder.listed(skills.into_iter().map(|it| (it.name, it.description)));
                }
            }
            ("message", "user") => {
                let message = joined(&item["content"]);
                if let Some((name, _)) = message
                    .strip_prefix("<skill>\n<name>")
                    .and_then(|it| it.split_once("</name>"))
                {
                    recorder.loaded(name, is_main);
                }
            }
            ("function_call" | "custom_tool_call", _) => {
                let input = serde_json::from_str(text(&item["arguments"]))
                    .unwrap_or_else(|_| json!({"input": item["input"]}));
                self.open_calls.insert(
                    text(&item["call_id"]).to_owned(),
                    (text(&item["name"]).to_owned(), input),
                );
            }
            ("function_call_output" | "custom_tool_call_output", _) => {
                self.returned(text(&item["call_id"]), &joined(&item["output"]), recorder);
            }
            _ => {}
        }
    }

    fn answered(&mut self, record: &Value, recorder: &mut Recorder<'_>) {
        self.is_answering = false;
        let usage = &record["usage"];
        let (cache_read, cache_write) = (
            count(&usage["cached_input_tokens"]),
            count(&usage["cache_write_input_tokens"]),
        );
        let input = count(&usage["input_tokens"])
            .saturating_sub(cache_read)
            .saturating_sub(cache_write);
        let tokens = Usage {
            input,
            output: count(&usage["output_tokens"]),
            cache_read,
            cache_write,
        };
        recorder.paid(Some(tokens).filter(|tokens| tokens.total() > 0), None);
        if self.speaker == Speaker::Main {
            recorder.answered_by(text(&record["model"]), true);
        }
    }

    /// The output of a call is on its way to the model.
    fn returned(&mut self, id: &str, output: &str, recorder: &mut Recorder<'_>) {
        self.is_answering = false;
        let Some((tool, input)) = self.open_calls.remove(id) else {
            return;
        };
        let request = self
            .actions
            .iter()
            .map(|it| &it.input)
            .chain([&input])
            .map(Value::to_string)
            .collect::<String>();
        self.actions.extend(Action::unreported(
            tool,
            input,
            output,
            &self.actions,
            self.has_network,
        ));
        let brief = recorder.brief;
        let is_new = |name: &str| {
            !recorder
                .transcript()
                .activations
                .iter()
                .any(|it| it.skill == name)
        };
        let ours = brief
            .skills
            .iter()
            .filter(|it| is_new(&it.skill.name) && skill_reads::loads(it, &request, output));
        let mut loaded: Vec<_> = ours
            .map(|it| (it.skill.name.clone(), it.folder.clone()))
            .collect();
        // Of Codex's own skills we have no text, so a read of the file is enough.
        let read = self
            .actions
            .iter()
            .filter(|it| it.status == ToolStatus::Ok)
            .filter_map(Action::skill_folder);
        let is_others = |name: &&str| {
            is_new(name)
                && self.listed.iter().any(|it| it == name)
                && brief.skills.iter().all(|it| it.folder != *name)
        };
        loaded.extend(
            read.filter(is_others)
                .map(|name| (name.to_owned(), name.to_owned())),
        );
        for (skill, folder) in loaded {
            let read = self
                .actions
                .iter()
                .position(|it| it.skill_folder() == Some(&folder));
            let read = read.map(|position| self.actions.remove(position));
            let (output, duration_ms) = read
                .map(|it| (it.output, it.duration_ms))
                .unwrap_or_default();
            let input = json!({ "skill": skill });
            self.actions.push(Action {
                tool: "Skill".into(),
                input,
                status: ToolStatus::Ok,
                output,
                duration_ms,
            });
        }
        self.record_actions(recorder);
        match (self.open_calls.is_empty(), self.speaker) {
            (true, Speaker::Main) => recorder.end_turn(),
            (true, Speaker::Subagent) => recorder.review(),
            (false, _) => {}
        }
    }

    fn record_actions(&mut self, recorder: &mut Recorder<'_>) {
        for Action {
            tool,
            input,
            status,
            output,
            duration_ms,
        } in self.actions.drain(..)
        {
            recorder.called(
                self.speaker,
                &tool,
                input,
                Outcome {
                    status,
                    output: &output,
                    duration_ms,
                },
            );
        }
    }
}

/// Codex gives the HTTP status only in prose, as `status 401` or `last status: 429`.
fn status_in(message: &str) -> Option<u16> {
    // For a bad request it gives the response's body and nothing else.
    if message.starts_with('{') {
        return Some(400);
    }
    message
        .split("status")
        .skip(1)
        .find_map(|rest| rest.trim_start_matches([':', ' ']).get(..3)?.parse().ok())
}
