//! Tells from a provider's error why a request has no answer.

use skilltrial_core::Cause;

/// Phrases for a spent quota, where waiting will not help. Providers
/// send these as 400, 402, 403 or 429.
const QUOTA: &[&str] = &[
    "insufficient_quota",
    "exceeded your current quota",
    "quota exceeded. check your plan",
    "exhausted your daily quota",
    "exhausted your capacity",
    "credit balance",
    "insufficient credit",
    "insufficient balance",
    "out of credit",
    "billing_error",
    "billing_hard_limit",
    "usage limit",
    "spend limit",
    "spend cap",
    "spending limit",
    "hit your limit",
    "hit your session limit",
    "weekly limit",
    "monthly limit",
    "out of extra usage",
    "budget has been exceeded",
    "budget_exceeded",
];
/// Claude Code and Gemini's API say these of a transient limit, along with a phrase of `QUOTA`.
const TRANSIENT: &[&str] = &["not your usage limit", "please retry in"];
const LOGIN: &[&str] = &[
    "authentication_error",
    "authentication_failed",
    "invalid api key",
    "invalid_api_key",
    "invalid x-api-key",
    "api key not valid",
    "incorrect api key",
    "not logged in",
    "run /login",
    "token has expired",
    "token could not be refreshed",
    "session could not be refreshed",
    "security token",
    "load credentials",
    "load the default credentials",
    "organization has been disabled",
];
/// These phrases count only in a message that also has the word "model".
const NO_SUCH_MODEL: &[&str] = &[
    "model_not_found",
    "not_found_error",
    "model not found",
    "unknown model",
    "invalid model",
    "not a valid model",
    "model identifier is invalid",
    "does not exist",
    "may not exist",
    "access to the model",
    "access to model",
];
const RATE_LIMIT: &[&str] = &[
    "rate_limit",
    "rate limit",
    "too many requests",
    "throttl",
    "resource_exhausted",
];
const REJECTED: &[&str] = &[
    "invalid_request",
    "prompt is too long",
    "prompt_too_long",
    "context_length",
    "context length",
    "context window",
    "request_too_large",
    "usage policy",
    "content_filter",
    "blocked due to safety",
    "output token maximum",
];

/// `status` is the HTTP status, if there was a response. Put the provider's error type or code in
/// `message` too. An error that says nothing recognisable and has no status is an outage.
pub fn classify(status: Option<u16>, message: &str) -> Cause {
    let message = message.to_lowercase();
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| message.contains(phrase));
    match status {
        Some(401 | 407) => Cause::LoginRefused,
        Some(402) => Cause::QuotaSpent,
        Some(408 | 409 | 425 | 500..) => Cause::Outage,
        _ if says(QUOTA) && !says(TRANSIENT) => Cause::QuotaSpent,
        Some(429) => Cause::RateLimited,
        // OpenRouter answers 404 when none of a model's hosts takes a parameter.
        Some(404) if message.contains("tool_choice") => Cause::RequestRejected,
        Some(404) if message.contains("support tool use") => Cause::ToolsUnusable,
        _ if message.contains("model") && says(NO_SUCH_MODEL) => Cause::UnknownModel,
        Some(403) => Cause::LoginRefused,
        // A wrong base URL gives this too; either way no later request can succeed.
        Some(404) => Cause::UnknownModel,
        _ if says(LOGIN) => Cause::LoginRefused,
        Some(300..) => Cause::RequestRejected,
        _ if says(RATE_LIMIT) => Cause::RateLimited,
        _ if says(REJECTED) => Cause::RequestRejected,
        _ => Cause::Outage,
    }
}
