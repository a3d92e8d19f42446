//! The cause that each provider's error is given.

use skilltrial_core::Cause::{
    LoginRefused, Outage, QuotaSpent, RateLimited, RequestRejected, UnknownModel,
};
use skilltrial_models::classify;

#[test]
fn provider_errors_get_their_cause() {
    for (status, message, cause) in [
        (Some(401), "", LoginRefused),
        (Some(403), "forbidden", LoginRefused),
        (None, "Not logged in · Please run /login", LoginRefused),
        (
            Some(400),
            "Your credit balance is too low (invalid_request_error)",
            QuotaSpent,
        ),
        (
            Some(429),
            "You exceeded your current quota (insufficient_quota)",
            QuotaSpent,
        ),
        (
            Some(429),
            "Rate limit reached. See your billing page to raise it.",
            RateLimited,
        ),
        (
            Some(429),
            "Quota exceeded for requests per minute (RESOURCE_EXHAUSTED)",
            RateLimited,
        ),
        (
            Some(429),
            "You exceeded your current quota. Please retry in 34s.",
            RateLimited,
        ),
        (
            None,
            "Quota exceeded. Check your plan and billing details.",
            QuotaSpent,
        ),
        (None, "rate_limit", RateLimited),
        (
            None,
            "Your access token could not be refreshed.",
            LoginRefused,
        ),
        (None, "You hit your spend cap.", QuotaSpent),
        (
            Some(404),
            "No endpoints found that support the provided 'tool_choice' value.",
            RequestRejected,
        ),
        (
            Some(404),
            "No endpoints found that support tool use.",
            skilltrial_core::Cause::ToolsUnusable,
        ),
        (Some(404), "model: claude-9 (not_found_error)", UnknownModel),
        (
            Some(400),
            "The provided model identifier is invalid.",
            UnknownModel,
        ),
        (
            Some(400),
            "This model's maximum context length is 8192 tokens",
            RequestRejected,
        ),
        (None, "Prompt is too long", RequestRejected),
        (
            Some(503),
            "the model does not exist yet, still loading",
            Outage,
        ),
        (None, "Connection error.", Outage),
    ] {
        assert_eq!(classify(status, message), cause, "{status:?} {message}");
    }
}
