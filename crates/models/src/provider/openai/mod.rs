//! The client for OpenAI, gateways and local servers. It speaks chat completions, which all of them
//! serve, and changes to the Responses API for a model that takes tools only there.

mod completions;
mod responses;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use skilltrial_core::{Cancel, Code, Problem, Spend, Usage};

use super::endpoint::Endpoint;
use super::quirk::Quirk;
use super::{OPENAI_VARIABLES, Variables, spend};
use crate::{Chat, ChatError, ChatReply, ChatRequest, Image};

/// Tool results have no error flag in these protocols, so a failure's text starts with this.
pub const TOOL_FAILED: &str = "The tool failed: ";

pub struct OpenAi {
    completions: Endpoint,
    responses: Endpoint,
    no_forced_tool: Quirk,
    /// Newer models refuse `max_tokens`, but some local servers silently ignore its successor.
    newer_limit: Quirk,
    needs_responses: Quirk,
}

impl OpenAi {
    pub fn new(variables: Variables<'_>) -> Result<Self, Problem> {
        if variables.first(&OPENAI_VARIABLES).is_none() {
            return Err(Problem::error(
                Code::NoProvider,
                "this model needs an OpenAI-compatible API, and none is set",
            )
            .remedy("set OPENAI_API_KEY, or OPENAI_BASE_URL for a local server"));
        }
        let base = variables
            .get("OPENAI_BASE_URL")
            .unwrap_or("https://api.openai.com");
        let (base, query) = base.split_at(base.find('?').unwrap_or(base.len()));
        let base = base.trim_end_matches('/');
        let has_path = base.matches('/').count() > 2;
        let version = if has_path { "" } else { "/v1" };
        let endpoint = |path: &str| -> Result<Endpoint, Problem> {
            let url = format!("{base}{version}/{path}{query}");
            let mut endpoint = Endpoint::new(&url, "OPENAI_BASE_URL", variables)?;
            if let Some(key) = variables.get("OPENAI_API_KEY") {
                endpoint.header("authorization", &format!("Bearer {key}"), "OPENAI_API_KEY")?;
                endpoint.hide(key);
            }
            Ok(endpoint)
        };
        Ok(Self {
            completions: endpoint("chat/completions")?,
            responses: endpoint("responses")?,
            no_forced_tool: Quirk::named("tool_choice"),
            newer_limit: Quirk::named("max_completion_tokens"),
            needs_responses: Quirk::named("/responses"),
        })
    }

    fn send(&self, request: &ChatRequest, cancel: &Cancel) -> Result<ChatReply, ChatError> {
        let model = &request.model;
        let mut forced = request.force_tool.as_deref();
        if self.no_forced_tool.applies_to(model) {
            forced = None;
        }
        if self.needs_responses.applies_to(model) {
            let body = responses::body(request, forced);
            let reply = self.responses.post(&body, request.timeout, cancel)?;
            return responses::read(&reply, request)
                .ok_or_else(|| self.responses.unreadable(&reply));
        }
        let limit = if self.newer_limit.applies_to(model) {
            "max_completion_tokens"
        } else {
            "max_tokens"
        };
        let body = completions::body(request, forced, limit);
        let reply = self.completions.post(&body, request.timeout, cancel)?;
        completions::read(&reply, request).ok_or_else(|| self.completions.unreadable(&reply))
    }
}

impl Chat for OpenAi {
    fn complete(&self, request: &ChatRequest, cancel: &Cancel) -> Result<ChatReply, ChatError> {
        let quirks = [
            &self.needs_responses,
            &self.no_forced_tool,
            &self.newer_limit,
        ];
        Quirk::adapt(&quirks, &request.model, || self.send(request, cancel))
    }
}

fn image_url(image: &Image) -> String {
    let bytes = BASE64_STANDARD.encode(&image.bytes);
    format!("data:{};base64,{bytes}", image.media_type)
}

fn write_result(output: &str, is_error: bool) -> String {
    format!("{}{output}", if is_error { TOOL_FAILED } else { "" })
}

/// Servers parse these again, and refuse a history that holds malformed ones.
fn write_arguments(input: &Value) -> String {
    if input.is_object() {
        input.to_string()
    } else {
        "{}".to_owned()
    }
}

/// Arguments that are not JSON stay a string: the tool then fails, and the model is told.
fn read_arguments(arguments: &Value) -> Value {
    match arguments.as_str().map(str::trim) {
        Some("") => json!({}),
        Some(text) => serde_json::from_str(text).unwrap_or_else(|_| arguments.clone()),
        None => arguments.clone(),
    }
}

/// The protocols differ only in the keys of the two counts. The input's includes the cached tokens.
fn read_usage(usage: &Value, input_key: &str, output_key: &str) -> Spend {
    let input = usage[input_key].as_u64();
    let output = usage[output_key].as_u64();
    let details = &usage[format!("{input_key}_details")];
    let cache_read = details["cached_tokens"].as_u64().unwrap_or(0);
    let cache_write = details["cache_write_tokens"].as_u64().unwrap_or(0);
    let cached = cache_read.saturating_add(cache_write);
    let tokens = Usage {
        input: input.unwrap_or(0).saturating_sub(cached),
        output: output.unwrap_or(0),
        cache_read,
        cache_write,
    };
    spend(tokens, input.and(output).is_some(), usage["cost"].as_f64())
}
