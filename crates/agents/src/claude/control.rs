//! What we write to Claude Code: the user's messages, and the answers to its control requests.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};
use skilltrial_core::Unmeasured;

use super::decoder::ClaudeDecoder;
use super::skill_names::MainAgent;
use super::wire::{ControlQuestion, ControlRequest};
use crate::event::AgentEvent;
use crate::recorder::Recorder;
use crate::{AgentRequest, Inquiry, Sandbox};

const DENIED: &str = "Permission to use this tool has been denied.";

/// The prompt goes by standard input, where no length limit or leading dash can harm it.
pub(super) fn opening(request: &AgentRequest<'_>) -> Value {
    let prompt = MainAgent::of(request).map_or(request.prompt, |agent| agent.prompt);
    if request.images.is_empty() {
        return user_message(prompt.into());
    }
    let mut blocks = Vec::new();
    for image in request.images {
        let data = STANDARD.encode(&image.bytes);
        let source = json!({"type": "base64", "media_type": image.media_type, "data": data});
        blocks.push(json!({"type": "image", "source": source}));
    }
    blocks.push(json!({"type": "text", "text": prompt}));
    user_message(blocks.into())
}

pub(super) fn user_message(content: Value) -> Value {
    json!({"type": "user", "message": {"role": "user", "content": content}})
}

/// What may be written in the paths that Claude Code protects, such as `.claude/` and `.vscode/`.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum ProtectedPaths {
    /// Settings that are written there could start commands outside the agent's sandbox.
    Closed,
    /// The whole program is confined, so a granted tool may write there as a user would let it.
    Open,
}

impl ProtectedPaths {
    pub(super) fn of(request: &AgentRequest<'_>, sandbox: &Sandbox<'_>) -> Self {
        let asks = !matches!(
            request.settings.permission_mode.as_deref(),
            Some("plan" | "dontAsk")
        );
        if sandbox.is_enclosed() && request.answer_schema.is_none() && asks {
            Self::Open
        } else {
            Self::Closed
        }
    }

    /// Whether Claude Code must be able to ask us, which it does over its standard input.
    pub(super) fn needs_answers(self, request: &AgentRequest<'_>) -> bool {
        self == Self::Open || request.user.is_some()
    }
}

/// Any other tool than the question tool asks because it was not granted, or for a protected path.
pub(super) fn respond(
    control: ControlRequest,
    request: &AgentRequest<'_>,
    protected: ProtectedPaths,
    decoder: &mut ClaudeDecoder<'_>,
    recorder: &mut Recorder<'_>,
) -> Result<Value, Unmeasured> {
    let id = control.request_id;
    let response = if control.request.subtype != "can_use_tool" {
        json!({"subtype": "error", "request_id": id, "error": "not supported"})
    } else if control.request.tool_name == Inquiry::TOOL {
        let decision = ask_user(&control.request, recorder)?;
        json!({"subtype": "success", "request_id": id, "response": decision})
    } else if protected == ProtectedPaths::Open
        && !["rule", "hook"].contains(&control.request.decision_reason_type.as_str())
        && request.grants.allows(&control.request.tool_name)
    {
        let decision = json!({"behavior": "allow", "updatedInput": control.request.input});
        json!({"subtype": "success", "request_id": id, "response": decision})
    } else {
        decoder.note_denied(control.request.tool_use_id);
        json!({"subtype": "success", "request_id": id, "response": denial(DENIED)})
    };
    Ok(json!({"type": "control_response", "response": response}))
}

fn ask_user(call: &ControlQuestion, recorder: &mut Recorder<'_>) -> Result<Value, Unmeasured> {
    recorder.record(AgentEvent::ModelResponded);
    Ok(match recorder.ask_user(&call.tool_use_id, &call.input)? {
        Some(answered) => json!({"behavior": "allow", "updatedInput": answered}),
        None => denial(Inquiry::UNANSWERED),
    })
}

fn denial(message: &str) -> Value {
    json!({"behavior": "deny", "message": message})
}
