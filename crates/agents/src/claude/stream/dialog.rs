//! Our side of a session: the user's messages, and the answers to what Claude Code asks of its host.

use std::sync::mpsc::Sender;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use skilltrial_core::{Ending, Step, Unmeasured};

use super::Stream;
use crate::claude::launch;
use crate::{Inquiry, Respondent};

const DENIED: &str = "Permission to use this tool has been denied.";

pub(in crate::claude) struct Dialog {
    /// Dropping it ends the session.
    input: Option<Sender<Vec<u8>>>,
    /// The time that the user took, which is not the agent's.
    pub waited: Duration,
    pub fault: Option<Unmeasured>,
}

impl Dialog {
    pub fn open(input: Sender<Vec<u8>>, stream: &Stream<'_>) -> Self {
        _ = input.send(launch::opening(stream.brief));
        Self {
            input: stream.brief.user.and(Some(input)),
            waited: Duration::ZERO,
            fault: None,
        }
    }

    /// Says whatever the last event calls for. An ending means that the session must be stopped now.
    pub fn attend(&mut self, stream: &mut Stream<'_>) -> Option<Ending> {
        let (Some(user), Some(input)) = (stream.brief.user, &self.input) else {
            return None;
        };
        let started = Instant::now();
        let said = match stream.request.take() {
            Some(request) => stream.respond(&request, user).map(Some),
            None if stream.has_result() => stream.follow_up(user),
            None => return None,
        };
        self.waited += started.elapsed();
        match said {
            Ok(Some(message)) => _ = input.send(format!("{message}\n").into_bytes()),
            Ok(None) => self.input = None,
            Err(fault) => {
                self.fault = Some(fault.clone());
                return Some(Ending::Fault(fault));
            }
        }
        None
    }
}

impl Stream<'_> {
    fn follow_up(&mut self, user: &dyn Respondent) -> Result<Option<Value>, Unmeasured> {
        if self
            .result
            .as_ref()
            .is_none_or(|result| self.ending_of(result) != Ending::Completed)
        {
            return Ok(None);
        }
        self.count_spend();
        let Some(text) = user.reply(&self.transcript)? else {
            return Ok(None);
        };
        // Claude Code counts its turns anew for each message.
        if self
            .brief
            .max_turns
            .is_some_and(|most| self.transcript.turns >= most)
        {
            self.is_out_of_turns = true;
            return Ok(None);
        }
        self.result = None;
        let message = launch::user_message(json!(text));
        self.transcript.steps.push(Step::User {
            turn: self.transcript.turns,
            text,
        });
        Ok(Some(message))
    }

    /// Only the question tool gets a yes. Whatever else asks for permission was not granted.
    fn respond(&mut self, event: &Value, user: &dyn Respondent) -> Result<Value, Unmeasured> {
        let (id, request) = (&event["request_id"], &event["request"]);
        if request["subtype"] != "can_use_tool" {
            let response = json!({"subtype": "error", "request_id": id, "error": "not supported"});
            return Ok(json!({"type": "control_response", "response": response}));
        }
        let call = super::text_of(&request["tool_use_id"]);
        let decision = if request["tool_name"] == Inquiry::TOOL {
            self.patience.heard();
            self.count_spend();
            let answered = Inquiry::put_all(&request["input"], user, &self.transcript)?;
            let step = self
                .open_calls
                .get(&call)
                .and_then(|(step, _)| self.transcript.steps.get_mut(*step));
            if let (Some(Step::Tool(call)), Some(answered)) = (step, &answered) {
                call.input = answered.clone();
            }
            answered.map_or_else(
                || json!({"behavior": "deny", "message": Inquiry::UNANSWERED}),
                |input| json!({"behavior": "allow", "updatedInput": input}),
            )
        } else {
            self.denied_calls.insert(call);
            json!({"behavior": "deny", "message": DENIED})
        };
        let response = json!({"subtype": "success", "request_id": id, "response": decision});
        Ok(json!({"type": "control_response", "response": response}))
    }
}
