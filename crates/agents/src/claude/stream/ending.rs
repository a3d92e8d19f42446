//! How a session ended, and what it took.

use serde_json::Value;
use skilltrial_core::text::{one_line, shorten};
use skilltrial_core::{Cause, Cost, Ending, Unmeasured, Usage};
use skilltrial_models::classify;

use super::{CAMEL_CASE, Stream, output_of, text_of, usage_of};
use crate::AgentOutput;

impl Stream<'_> {
    /// `cut` is the ending that we imposed, if we stopped the session.
    pub fn finish(mut self, cut: Option<Ending>, exit_code: i32, stderr: &str) -> AgentOutput {
        self.count_spend();
        let result = self.result.take();
        self.transcript.ending = match (&result, cut) {
            (Some(result), _) => self.ending_of(result),
            (None, Some(ending)) => ending,
            (None, None) => {
                let said = stderr
                    .lines()
                    .rev()
                    .find(|line| !line.trim().is_empty())
                    .unwrap_or("no message");
                let detail = format!(
                    "claude exited with {exit_code} and no result: {}",
                    shorten(said.trim(), 300)
                );
                Ending::Fault(Unmeasured::new(Cause::Crashed, detail))
            }
        };
        if !stderr.trim().is_empty() {
            self.log
                .push_str(&format!("--- standard error ---\n{stderr}"));
        }
        AgentOutput {
            log: self.log,
            pinned_model: self.pinned_model.or_else(|| self.transcript.model.clone()),
            retry_after: self.retry_after,
            was_throttled: self.was_throttled,
            mcp_server_failed: self.mcp_server_failed,
            answer: result
                .map(|mut result| result["structured_output"].take())
                .filter(Value::is_object),
            ..AgentOutput::new(self.transcript)
        }
    }

    /// An API error arrives with the subtype `success`, so the subtype alone says little.
    pub(super) fn ending_of(&self, result: &Value) -> Ending {
        let reason = result["terminal_reason"].as_str().unwrap_or_default();
        let subtype = result["subtype"].as_str().unwrap_or_default();
        let error = self.api_error.as_deref().unwrap_or_default();
        if reason == "hook_stopped" && self.is_overdue() {
            return Ending::Decided;
        }
        if subtype == "error_max_budget_usd" {
            return Ending::Fault(Unmeasured::share_spent());
        }
        let overflowed = reason == "prompt_too_long" && self.transcript.turns > 0;
        if subtype.starts_with("error_max_")
            || self.is_out_of_turns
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
        let message = result["result"]
            .as_str()
            .map_or_else(|| output_of(&result["errors"]), String::from);
        let status = result["api_error_status"]
            .as_u64()
            .and_then(|status| u16::try_from(status).ok());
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
        if cause == Cause::RateLimited
            && !self.is_last_try
            && !message.contains("not your usage limit")
        {
            let detail = format!(
                "come back in some minutes at the earliest (Claude Code does not say when): {message}"
            );
            return Ending::Fault(Unmeasured::new(Cause::QuotaSpent, detail));
        }
        Ending::Fault(Unmeasured::new(cause, message))
    }

    /// A result's figures cover the whole session, the earlier exchanges included.
    pub(super) fn count_spend(&mut self) {
        let spend = &mut self.transcript.spend;
        spend.requests = self.usage.len() as u64;
        spend.tokens = self
            .usage
            .values()
            .fold(Usage::default(), |sum, usage| sum + *usage);
        (spend.tokens_complete, spend.cost) = (false, spend.cost + Cost::Unknown);
        let Some(result) = &self.result else { return };
        // Unlike `usage`, this includes sub-agents.
        if let Some(models) = result["modelUsage"].as_object() {
            spend.tokens = models.values().fold(Usage::default(), |sum, usage| {
                sum + usage_of(usage, CAMEL_CASE)
            });
            spend.tokens_complete = true;
        }
        spend.cost = result["total_cost_usd"]
            .as_f64()
            .map_or(Cost::Unknown, Cost::Exact);
    }
}
