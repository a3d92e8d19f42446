//! Clients for the providers' APIs, and the choice among them.

mod anthropic;
mod endpoint;
mod openai;
mod proxy;
mod quirk;

use std::collections::BTreeMap;
use std::sync::Arc;

use skilltrial_core::{Code, Cost, Problem, Spend, Usage};

use crate::offline::Offline;
use crate::{Chat, Protocol};
use anthropic::Anthropic;
use openai::OpenAi;
pub use openai::TOOL_FAILED as OPENAI_TOOL_FAILED;

const ANTHROPIC_VARIABLES: [&str; 3] = [
    "ANTHROPIC_API_KEY",
    "ANTHROPIC_AUTH_TOKEN",
    "ANTHROPIC_BASE_URL",
];
const OPENAI_VARIABLES: [&str; 2] = ["OPENAI_API_KEY", "OPENAI_BASE_URL"];
const OPENAI_FAMILIES: [&str; 5] = ["gpt-", "chatgpt-", "o1", "o3", "o4"];
/// What Claude Code 2.1.358 sends for each of its short names.
const ALIASES: [(&str, &str); 3] = [
    ("sonnet", "claude-sonnet-5-6"),
    ("opus", "claude-opus-5-6"),
    ("haiku", "claude-haiku-5-5"),
];

#[derive(Clone)]
pub struct Connection {
    pub chat: Arc<dyn Chat>,
    /// The name to put in a request.
    pub model: String,
    /// `Anthropic` for the offline model, which sends nothing.
    pub protocol: Protocol,
    /// The provider gives the cost of each request, so no price is needed.
    pub reports_cost: bool,
}

/// Picks a provider by the model's `anthropic/` or `openai/` prefix, else by its name and the
/// variables that are set. Nothing is sent, and the process's own environment is not consulted.
pub fn connect(
    model: Option<&str>,
    variables: &BTreeMap<String, String>,
) -> Result<Connection, Problem> {
    let model = model.map(str::trim).filter(|model| !model.is_empty());
    if model == Some(Offline::MODEL) {
        let model = Offline::MODEL.to_owned();
        return Ok(Connection {
            chat: Arc::new(Offline),
            model,
            protocol: Protocol::Anthropic,
            reports_cost: false,
        });
    }
    let variables = Variables(variables);
    let protocol = choose(model, variables)?;
    let (chat, default): (Arc<dyn Chat>, _) = match protocol {
        Protocol::OpenAi => (Arc::new(OpenAi::new(variables)?), ""),
        _ => (Arc::new(Anthropic::new(variables)?), "sonnet"),
    };
    let model = model_id(protocol, model.unwrap_or(default), variables);
    if model.is_empty() {
        return Err(Problem::error(Code::NoModel, "no model is named")
            .remedy("name one that your provider serves, as in --model openai/NAME"));
    }
    Ok(Connection {
        chat,
        model,
        protocol,
        reports_cost: is_openrouter(protocol, variables),
    })
}

fn is_openrouter(protocol: Protocol, variables: Variables<'_>) -> bool {
    let address = match protocol {
        Protocol::OpenAi => "OPENAI_BASE_URL",
        _ => "ANTHROPIC_BASE_URL",
    };
    variables
        .get(address)
        .is_some_and(|url| url.contains("openrouter"))
}

/// The name as the provider knows it: without our prefix, and with a short name written out.
fn model_id(protocol: Protocol, model: &str, variables: Variables<'_>) -> String {
    let prefix = match protocol {
        Protocol::OpenAi => "openai/",
        _ => "anthropic/",
    };
    // OpenRouter's own names are `vendor/model`, and two of its vendors look like our prefixes.
    let model = match model.strip_prefix(prefix) {
        Some(rest) if rest.contains('/') || !is_openrouter(protocol, variables) => rest,
        _ => model,
    };
    if protocol == Protocol::OpenAi {
        return model.to_owned();
    }
    ALIASES
        .iter()
        .find(|(alias, _)| *alias == model)
        .map_or(model, |(_, id)| id)
        .to_owned()
}

fn choose(model: Option<&str>, variables: Variables<'_>) -> Result<Protocol, Problem> {
    let has_anthropic = variables.first(&ANTHROPIC_VARIABLES).is_some();
    let has_openai = variables.first(&OPENAI_VARIABLES).is_some();
    // A server of the user's choosing may serve any model, whoever made it.
    let openai_gateway = variables.get("OPENAI_BASE_URL").is_some();
    let anthropic_gateway = variables.get("ANTHROPIC_BASE_URL").is_some();
    let is_openai = match model {
        None if has_anthropic || has_openai => !has_anthropic,
        Some(name) if name.starts_with("openai/") => true,
        Some(name) if name.starts_with("anthropic/") => !has_anthropic && openai_gateway,
        Some(name) if ALIASES.iter().any(|(alias, _)| *alias == name) => false,
        Some(name) if name.contains("claude") => !has_anthropic && openai_gateway,
        Some(name)
            if OPENAI_FAMILIES
                .iter()
                .any(|family| name.starts_with(family)) =>
        {
            has_openai || !anthropic_gateway
        }
        Some(_) if openai_gateway || anthropic_gateway => openai_gateway,
        Some(_) if has_anthropic || has_openai => has_openai,
        _ => {
            return Err(Problem::error(Code::NoProvider, "no model provider is set up").remedy(
                "set ANTHROPIC_API_KEY or OPENAI_API_KEY, or OPENAI_BASE_URL for a local server; \
                 --model offline gives a keyword estimate without an account",
            ));
        }
    };
    Ok(if is_openai {
        Protocol::OpenAi
    } else {
        Protocol::Anthropic
    })
}

/// Environment variables, of which a blank one counts as unset.
#[derive(Clone, Copy)]
struct Variables<'a>(&'a BTreeMap<String, String>);

impl<'a> Variables<'a> {
    fn get(self, name: &str) -> Option<&'a str> {
        self.0
            .get(name)
            .map(|value| value.trim())
            .filter(|value| !value.is_empty())
    }

    /// The name and value of the first that is set.
    fn first(self, names: &[&'static str]) -> Option<(&'static str, &'a str)> {
        names.iter().find_map(|name| Some((*name, self.get(name)?)))
    }
}

/// One answered request. Some gateways report a `cost` in dollars beside the token counts.
fn spend(tokens: Usage, tokens_complete: bool, cost: Option<f64>) -> Spend {
    let cost = cost
        .filter(|usd| *usd >= 0.0)
        .map_or(Cost::Unknown, Cost::Exact);
    Spend {
        requests: 1,
        tokens,
        tokens_complete,
        cost,
        estimated_usd: None,
    }
}
