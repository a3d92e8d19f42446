//! Reads OpenCode's events. They cover only the main session; a sub-agent's is exported afterwards.

use std::time::Duration;

use serde_json::{Value, json};
use skilltrial_core::text::one_line;
use skilltrial_core::{Cause, Ending, ToolStatus, Unmeasured, Usage};

use super::TOOLS;
use crate::headless::{Exit, Outcome, Reader, Recorder, Speaker, count, items, text};

const REFUSALS: [&str; 2] = [
    "The user rejected permission",
    "The user has specified a rule",
];
/// OpenCode's names for arguments, and Claude Code's.
const ARGUMENTS: [(&str, &str); 4] = [
    ("filePath", "file_path"),
    ("oldString", "old_string"),
    ("newString", "new_string"),
    ("replaceAll", "replace_all"),
];

#[derive(Default)]
pub(crate) struct Events {
    session: Option<String>,
    /// Each sub-agent's session, and the turn that started it.
    subagents: Vec<(String, u32)>,
    ending: Option<Ending>,
}

impl Reader for Events {
    fn event(&mut self, event: &Value, recorder: &mut Recorder<'_>) {
        self.session = self
            .session
            .take()
            .or(event["sessionID"].as_str().map(String::from));
        let part = &event["part"];
        match text(&event["type"]) {
            "step_start" => {
                self.ending = None;
                recorder.begin_turn();
                // A call is reported only once it has ended, so until then the reply may as well have stalled.
                recorder.patience.waiting();
            }
            "text" => recorder.said(text(&part["text"])),
            "tool_use" => {
                recorder.patience.excuse();
                let subagent = part["state"]["metadata"]["sessionId"]
                    .as_str()
                    .filter(|_| part["tool"] == "task");
                self.subagents
                    .extend(subagent.map(|id| (id.to_owned(), recorder.transcript().turns)));
                record_call(Speaker::Main, part, recorder);
            }
            "step_finish" => {
                record_spend(part, recorder);
                match text(&part["reason"]) {
                    "tool-calls" => recorder.end_turn(),
                    "length" => self.ending = Some(Ending::LimitReached),
                    "stop" => self.ending = Some(Ending::Completed),
                    other => {
                        self.ending = Some(recorder.failure(
                            None,
                            &format!("the reply ended as `{other}`"),
                            None,
                        ))
                    }
                }
            }
            "error" => self.ending = Some(failure(&event["error"], recorder)),
            _ => {}
        }
    }

    fn exited(&mut self, exit: &Exit<'_>, recorder: &mut Recorder<'_>) -> Option<Ending> {
        let (mut remarks, mut model, mut is_in_tool) = (String::new(), None, false);
        for line in exit.stderr.lines() {
            let field = |name: &str| {
                line.split(' ')
                    .find_map(|word| word.strip_prefix(name)?.strip_prefix('='))
            };
            if field("message") == Some("stream")
                && field("mode") == Some("primary")
                && field("small") == Some("false")
            {
                model = field("providerID").zip(field("modelID"));
            } else if line.contains("message=\"stream error\"") {
                recorder.retrying(None, line.split("error.error=").last().unwrap_or(line));
            }
            if field("message") == Some("failed")
                && self.ending.as_ref().is_some_and(|it| it.fault().is_some())
                && let Some((_, error)) = line.split_once(" error=\"")
            {
                // The event for this one says only to look in the log.
                self.ending = Some(recorder.failure(
                    None,
                    error.split("\" cause=").next().unwrap_or(error),
                    None,
                ));
            }
            // Each request is logged, and so is the check of each call's permission.
            is_in_tool =
                field("permission").is_some() || (is_in_tool && field("message") != Some("stream"));
            if field("level") != Some("INFO") {
                remarks.extend([line, "\n"]);
            }
        }
        recorder.log_stderr(&remarks);
        if is_in_tool {
            recorder.patience.excuse();
        }
        if let Some((provider, model)) = model {
            recorder.answered_by(&format!("{provider}/{model}"), true);
        }
        for (session, turn) in std::mem::take(&mut self.subagents) {
            let exported = (exit.ask)(&["export", &session]);
            match exported
                .and_then(|json| serde_json::from_str(&json).map_err(|error| error.to_string()))
            {
                Ok(session) => {
                    recorder.in_retrospect(turn, |recorder| record_subagent(&session, recorder))
                }
                // It may have loaded a skill, so nothing can be said of what fired.
                Err(why) => recorder.overrule(Unmeasured::new(
                    Cause::Crashed,
                    format!("cannot read a sub-agent's session: {why}"),
                )),
            }
        }
        self.ending.take()
    }

    fn session(&self) -> Option<&str> {
        self.session.as_deref()
    }
}

fn record_subagent(session: &Value, recorder: &mut Recorder<'_>) {
    for part in items(&session["messages"])
        .iter()
        .flat_map(|message| items(&message["parts"]))
    {
        match text(&part["type"]) {
            "tool" => record_call(Speaker::Subagent, part, recorder),
            "step-finish" => record_spend(part, recorder),
            _ => {}
        }
    }
}

fn record_call(speaker: Speaker, part: &Value, recorder: &mut Recorder<'_>) {
    let state = &part["state"];
    let output = state["output"]
        .as_str()
        .or(state["error"].as_str())
        .unwrap_or_default();
    // A call to a tool that is not on offer is passed to this one, which succeeds.
    let is_withheld = part["tool"] == "invalid";
    let name = text(if is_withheld {
        &state["input"]["tool"]
    } else {
        &part["tool"]
    });
    let tool = TOOLS
        .iter()
        .find(|(_, theirs)| name == *theirs)
        .map(|(ours, _)| *ours);
    let status = match text(&state["status"]) {
        _ if is_withheld && tool.is_some() && output.contains("unavailable tool") => {
            ToolStatus::Denied
        }
        "completed"
            if is_withheld || state["metadata"].get("exit").is_some_and(|code| code != 0) =>
        {
            ToolStatus::Error
        }
        "completed" => ToolStatus::Ok,
        "error" if REFUSALS.iter().any(|refusal| output.starts_with(refusal)) => ToolStatus::Denied,
        "error" => ToolStatus::Error,
        _ => ToolStatus::Unfinished,
    };
    let renamed = |(key, value): (&String, &Value)| {
        (
            ARGUMENTS
                .iter()
                .find(|(theirs, _)| key == theirs)
                .map_or(&**key, |(_, ours)| ours)
                .to_owned(),
            value.clone(),
        )
    };
    let input = match tool {
        Some("Skill") => json!({"skill": state["input"]["name"]}),
        _ => state["input"]
            .as_object()
            .into_iter()
            .flatten()
            .map(renamed)
            .collect(),
    };
    let [start, end] = ["start", "end"].map(|key| state["time"][key].as_u64());
    let duration_ms = end.zip(start).map(|(end, start)| end.saturating_sub(start));
    recorder.called(
        speaker,
        tool.unwrap_or(name),
        input,
        Outcome {
            status,
            output,
            duration_ms,
        },
    );
}

fn record_spend(step: &Value, recorder: &mut Recorder<'_>) {
    let tokens = &step["tokens"];
    let usage = Usage {
        input: count(&tokens["input"]),
        output: count(&tokens["output"]).saturating_add(count(&tokens["reasoning"])),
        cache_read: count(&tokens["cache"]["read"]),
        cache_write: count(&tokens["cache"]["write"]),
    };
    // It reports 0 for a count that the provider left out, and for a price that it does not know.
    recorder.paid(
        Some(usage).filter(|usage| usage.total() > 0),
        step["cost"].as_f64().filter(|usd| *usd > 0.0),
    );
}

fn failure(error: &Value, recorder: &mut Recorder<'_>) -> Ending {
    let (name, data) = (text(&error["name"]), &error["data"]);
    let message = one_line(&format!(
        "{name}: {} {}",
        text(&data["message"]),
        text(&data["responseBody"])
    ));
    let status = match name {
        "ProviderAuthError" => Some(401),
        "ContextOverflowError" | "ContentFilterError" => Some(400),
        "MessageOutputLengthError" => return Ending::LimitReached,
        _ => data["statusCode"]
            .as_u64()
            .and_then(|status| u16::try_from(status).ok()),
    };
    let wait = text(&data["responseHeaders"]["retry-after"])
        .parse()
        .ok()
        .map(Duration::from_secs);
    recorder.failure(status, &message, wait)
}
