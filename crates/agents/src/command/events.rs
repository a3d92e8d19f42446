//! Reads the events of a user's adapter.

use std::time::Duration;

use serde_json::Value;
use skilltrial_core::{Ending, ToolStatus, Usage};

use crate::headless::{Exit, Outcome, Reader, Recorder, Speaker, count, items, text};

#[derive(Default)]
pub(crate) struct Events {
    session: Option<String>,
    ending: Option<Ending>,
}

impl Reader for Events {
    fn event(&mut self, event: &Value, recorder: &mut Recorder<'_>) {
        let speaker = if event["subagent"] == true {
            Speaker::Subagent
        } else {
            Speaker::Main
        };
        match text(&event["type"]) {
            "listing" => recorder.listed(items(&event["skills"]).iter().map(|it| {
                (
                    text(&it["name"]).to_owned(),
                    text(&it["description"]).to_owned(),
                )
            })),
            "turn_end" if speaker == Speaker::Main => recorder.end_turn(),
            "turn" => {
                if speaker == Speaker::Main {
                    recorder.begin_turn();
                    recorder.answered_by(text(&event["model"]), false);
                }
                let tokens = event
                    .get("usage")
                    .filter(|usage| usage.is_object())
                    .map(|usage| {
                        let [input, output, cache_read, cache_write] =
                            ["input", "output", "cache_read", "cache_write"]
                                .map(|key| count(&usage[key]));
                        Usage {
                            input,
                            output,
                            cache_read,
                            cache_write,
                        }
                    });
                recorder.paid(tokens, event["cost_usd"].as_f64().filter(|usd| *usd >= 0.0));
            }
            "text" if speaker == Speaker::Main => recorder.said(text(&event["text"])),
            "tool" => {
                let status =
                    serde_json::from_value(event["status"].clone()).unwrap_or(ToolStatus::Error);
                let outcome = Outcome {
                    status,
                    output: text(&event["output"]),
                    duration_ms: event["duration_ms"].as_u64(),
                };
                recorder.called(
                    speaker,
                    text(&event["name"]),
                    event["input"].clone(),
                    outcome,
                );
            }
            "explicit" => recorder.loaded(text(&event["skill"]), true),
            "error" => {
                let status = event["status"]
                    .as_u64()
                    .and_then(|status| u16::try_from(status).ok());
                let wait = event["retry_after"].as_u64().map(Duration::from_secs);
                self.ending = Some(recorder.failure(status, text(&event["message"]), wait));
            }
            "done" => {
                self.session = event["session"].as_str().map(String::from);
                self.ending.get_or_insert(if event["limit"] == true {
                    Ending::LimitReached
                } else {
                    Ending::Completed
                });
            }
            _ => {}
        }
    }

    fn exited(&mut self, exit: &Exit<'_>, recorder: &mut Recorder<'_>) -> Option<Ending> {
        recorder.log_stderr(exit.stderr);
        self.ending.take()
    }

    fn session(&self) -> Option<&str> {
        self.session.as_deref()
    }
}
