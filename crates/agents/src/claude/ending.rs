//! Reads from Claude Code's result how its work on a message ended.

use std::time::{Duration, SystemTime};

use skilltrial_core::{Cause, Ending, Unmeasured};
use skilltrial_models::classify;

use super::wire::{ResultEvent, UsageLimit};
use crate::recorder::as_detail;

/// What came before a result and bears on its meaning.
#[derive(Default)]
pub(super) struct Progress {
    pub has_turn: bool,
    pub has_loaded_skill: bool,
    /// The prompt starts with `/name`.
    pub calls_by_name: bool,
    /// The kind of the last API error, such as `rate_limit`.
    pub api_error: Option<String>,
    /// The latest request was Claude Code's last try at it.
    pub is_last_try: bool,
    pub usage_limit: UsageLimit,
}

/// An API error arrives with the subtype `success`, so the subtype alone says little.
pub(super) fn of(result: &ResultEvent, progress: &Progress) -> Ending {
    if result.subtype == "error_max_budget_usd" {
        return Ending::Fault(Unmeasured::share_spent());
    }
    if has_reached_a_limit(result, progress) {
        return Ending::LimitReached;
    }
    if result.subtype != "success" || result.is_error {
        return Ending::Fault(fault(result, progress));
    }
    // A skill that is called by name may run in a fork, without any turn of the main agent's.
    if progress.has_turn || progress.has_loaded_skill {
        return Ending::Completed;
    }
    let message = as_detail(result.result.as_deref().unwrap_or_default());
    let detail = format!("the prompt reached no model: {message}");
    let cause = if progress.calls_by_name {
        Cause::NotLoaded
    } else {
        Cause::RequestRejected
    };
    Ending::Fault(Unmeasured::new(cause, detail))
}

fn has_reached_a_limit(result: &ResultEvent, progress: &Progress) -> bool {
    if result.subtype.starts_with("error_max_") {
        return true;
    }
    match result.terminal_reason.as_str() {
        "prompt_too_long" => progress.has_turn,
        "api_error" => progress.api_error.as_deref() == Some("max_output_tokens"),
        _ => false,
    }
}

fn fault(result: &ResultEvent, progress: &Progress) -> Unmeasured {
    let message = match &result.result {
        Some(message) => message.clone(),
        None => result.errors.text_with_marks(),
    };
    let reason = result.terminal_reason.as_str();
    let status = result.api_error_status;
    let cause = match progress.api_error.as_deref() {
        Some("authentication_failed") => Cause::LoginRefused,
        Some("billing_error") => Cause::QuotaSpent,
        Some("model_not_found") => Cause::UnknownModel,
        Some("invalid_request") if status.is_none() => Cause::RequestRejected,
        _ if reason == "prompt_too_long" => Cause::RequestRejected,
        _ if reason == "api_error" || status.is_some() => classify(status, &message),
        _ => Cause::Crashed,
    };
    let message = as_detail(&message);
    if matches!(cause, Cause::RateLimited | Cause::QuotaSpent)
        && let Some(time) = end_of(&progress.usage_limit)
    {
        return Unmeasured::new(Cause::QuotaSpent, format!("come back at {time}: {message}"));
    }
    // Claude Code gives up early only when it is told to wait for over a minute. It passes on for
    // how long only for a subscription's limit.
    let gave_up_early = cause == Cause::RateLimited && !progress.is_last_try;
    if gave_up_early && !message.contains("not your usage limit") {
        let detail = format!(
            "come back in some minutes at the earliest (Claude Code does not say when): {message}"
        );
        return Unmeasured::new(Cause::QuotaSpent, detail);
    }
    Unmeasured::new(cause, message)
}

/// When a limit that has been reached is lifted.
fn end_of(limit: &UsageLimit) -> Option<String> {
    /// A later time cannot be written as a date.
    const YEAR_10000: u64 = 253_402_300_800;
    if limit.status != "rejected" || limit.is_using_overage {
        return None;
    }
    let seconds = limit.resets_at.filter(|it| *it < YEAR_10000)?;
    let time = SystemTime::UNIX_EPOCH + Duration::from_secs(seconds);
    Some(humantime::format_rfc3339_seconds(time).to_string())
}
