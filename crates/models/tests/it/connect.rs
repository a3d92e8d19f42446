//! The choice of a provider and a model.

use skilltrial_models::Protocol::{Anthropic, OpenAi};
use skilltrial_models::connect;

use crate::support::pairs;

const ANTHROPIC_KEY: (&str, &str) = ("ANTHROPIC_API_KEY", "k");
const OPENAI_KEY: (&str, &str) = ("OPENAI_API_KEY", "k");
const LOCAL: (&str, &str) = ("OPENAI_BASE_URL", "http://127.0.0.1:1/v1");
const ROUTER: (&str, &str) = ("OPENAI_BASE_URL", "https://openrouter.ai/api/v1");

#[test]
fn the_provider_follows_the_prefix_the_name_and_the_variables() {
    for (model, variables, protocol, sent) in [
        (
            None,
            &[ANTHROPIC_KEY, OPENAI_KEY][..],
            Anthropic,
            "claude-sonnet-5-6",
        ),
        (
            Some("opus"),
            &[ANTHROPIC_KEY, LOCAL],
            Anthropic,
            "claude-opus-5-6",
        ),
        (Some("gpt-5"), &[ANTHROPIC_KEY, OPENAI_KEY], OpenAi, "gpt-5"),
        (Some("qwen3"), &[ANTHROPIC_KEY, LOCAL], OpenAi, "qwen3"),
        (Some("claude-x"), &[LOCAL], OpenAi, "claude-x"),
        (Some("openai/gpt-5"), &[ROUTER], OpenAi, "openai/gpt-5"),
        (
            Some("openai/openai/gpt-5"),
            &[ROUTER],
            OpenAi,
            "openai/gpt-5",
        ),
        (
            Some("anthropic/claude-x"),
            &[ROUTER],
            OpenAi,
            "anthropic/claude-x",
        ),
        (
            Some("openai/anthropic/claude-x"),
            &[ANTHROPIC_KEY, LOCAL],
            OpenAi,
            "anthropic/claude-x",
        ),
        (
            Some("anthropic/glm"),
            &[ANTHROPIC_KEY, LOCAL],
            Anthropic,
            "glm",
        ),
    ] {
        let connection = connect(model, &pairs(variables)).unwrap();
        assert_eq!(
            (connection.protocol, connection.model.as_str()),
            (protocol, sent)
        );
    }
}

#[test]
fn what_is_missing_or_wrong_is_named() {
    for (model, variables, named) in [
        (None, &[("ANTHROPIC_API_KEY", " ")][..], "--model offline"),
        (None, &[OPENAI_KEY], "--model openai/"),
        (Some("sonnet"), &[OPENAI_KEY], "ANTHROPIC_API_KEY"),
        (Some("gpt-5"), &[ANTHROPIC_KEY], "OPENAI_API_KEY"),
        (
            Some("m"),
            &[("OPENAI_BASE_URL", "localhost:8080")],
            "OPENAI_BASE_URL is not a URL",
        ),
        (
            None,
            &[("ANTHROPIC_API_KEY", "a\nb")],
            "ANTHROPIC_API_KEY cannot be sent",
        ),
        (
            None,
            &[ANTHROPIC_KEY, ("ALL_PROXY", "socks5://127.0.0.1:1")],
            "ALL_PROXY is not",
        ),
    ] {
        let problem = connect(model, &pairs(variables)).err().unwrap();
        assert!(
            format!("{} {}", problem.message, problem.remedy.unwrap()).contains(named),
            "{named}"
        );
    }
}
