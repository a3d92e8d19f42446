//! Which of its many providers the user's OpenCode would use, and what signs in to that one.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};

use crate::credentials::{AWS_FOLDER, Credentials, DUMMY, GCLOUD_FOLDER, Link, Variables};
use crate::{Host, user_config};

/// Providers in the order that we try them when no model is named, each with the starts of its
/// variables' names. Any other provider's variables start with its own name.
const PROVIDERS: [(&str, &[&str]); 8] = [
    ("anthropic", &["ANTHROPIC_"]),
    ("openai", &["OPENAI_"]),
    ("google", &["GEMINI_API_KEY", "GOOGLE_"]),
    ("openrouter", &["OPENROUTER_"]),
    ("opencode", &["OPENCODE_API_KEY"]),
    ("azure", &["AZURE_"]),
    ("google-vertex", &["GOOGLE_", "VERTEX_"]),
    ("amazon-bedrock", &["AWS_"]),
];
/// The stand-in speaks these providers' own protocols. Others are rehearsed over chat completions.
const NATIVE_PROVIDERS: [&str; 3] = ["anthropic", "openai", "google"];

#[derive(Clone)]
pub(super) struct OpenCodeLogin {
    /// Its `carried` is the user's `provider` section. It has no variables, since those depend on
    /// the model: see [`variables_of`].
    pub credentials: Credentials,
    /// OpenCode's latest download of the model catalogue. A trial downloads none.
    pub catalogue: Option<PathBuf>,
    default_model: Option<String>,
    default_provider: String,
    /// The stand-in's address, during the rehearsal.
    stand_in: Option<String>,
}

/// The model and the provider that one trial uses.
pub(super) struct ModelChoice<'a> {
    pub model: Option<&'a str>,
    pub provider: &'a str,
    /// The provider's entry in the configuration.
    pub entry: Value,
}

impl OpenCodeLogin {
    pub fn detect(host: &Host) -> Self {
        let mut providers = Map::new();
        let mut configured_model = None;
        for config in user_configs(host) {
            providers.extend(config["provider"].as_object().cloned().unwrap_or_default());
            if let Some(model) = config["model"].as_str() {
                configured_model = Some(model.to_owned());
            }
        }
        let default_model = configured_model.or_else(|| last_used_model(host));

        let login_file = own_folder(host, "XDG_DATA_HOME", ".local/share").join("auth.json");
        let logins = user_config::json(&login_file);
        let provider = match &default_model {
            Some(model) => model.split('/').next(),
            None => first_key(&providers)
                .or(logins.as_object().and_then(first_key))
                .or_else(|| provider_with_key(host)),
        };
        let mut credentials = Credentials {
            stored: Link::to_file(&login_file, "data/opencode/auth.json"),
            carried: Value::Object(providers.clone()),
            ..Credentials::default()
        };
        if let Some(name) = provider {
            let address = &credentials.carried[name]["options"]["baseURL"];
            credentials.endpoint = address.as_str().map(String::from);
            credentials.method = Some(format!("the provider {name}"));
            credentials.cloud_folder = cloud_folder(name, host);
        }
        let catalogue = own_folder(host, "XDG_CACHE_HOME", ".cache").join("models.json");
        Self {
            credentials,
            catalogue: catalogue.canonicalize().ok(),
            default_provider: provider.unwrap_or("opencode").to_owned(),
            default_model,
            stand_in: None,
        }
    }

    pub fn dummy(&self, url: &str) -> Self {
        let credentials = Credentials {
            carried: self.credentials.carried.clone(),
            ..Credentials::dummy(url, &[])
        };
        Self {
            credentials,
            stand_in: Some(url.to_owned()),
            ..self.clone()
        }
    }

    /// A `model` is written `provider/name`, or belongs to the default provider.
    pub fn choose<'a>(&'a self, model: Option<&'a str>) -> ModelChoice<'a> {
        let model = model.or(self.default_model.as_deref());
        let provider = match model.and_then(|model| model.split_once('/')) {
            Some((provider, _)) => provider,
            None => &self.default_provider,
        };
        let users_entry = &self.credentials.carried[provider];
        let entry = match &self.stand_in {
            Some(url) => rehearsal_entry(provider, users_entry, url),
            None if users_entry.is_object() => users_entry.clone(),
            None => json!({}),
        };
        ModelChoice {
            model,
            provider,
            entry,
        }
    }
}

/// The user's variables that belong to this provider, and to no other.
pub(super) fn variables_of(provider: &str, host: &Host) -> Variables {
    match PROVIDERS.iter().find(|(name, _)| provider == *name) {
        Some((_, prefixes)) => Credentials::pick(host.variables(), prefixes),
        None => {
            let prefix = format!("{}_", provider.to_uppercase().replace('-', "_"));
            Credentials::pick(host.variables(), &[&prefix])
        }
    }
}

/// A provider's entry that keeps the user's models and leads to the stand-in at `url`.
fn rehearsal_entry(provider: &str, users_entry: &Value, url: &str) -> Value {
    let mut models = users_entry["models"]
        .as_object()
        .cloned()
        .unwrap_or_default();
    // A model's entry can name an address and headers of its own.
    for model in models.values_mut().filter_map(Value::as_object_mut) {
        model.retain(|key, _| key != "provider" && key != "headers");
    }
    let mut entry = json!({
        "options": {"baseURL": format!("{url}/v1"), "apiKey": DUMMY},
        "models": models,
    });
    if !NATIVE_PROVIDERS.contains(&provider) {
        entry["npm"] = json!("@ai-sdk/openai-compatible");
    }
    entry
}

/// OpenCode's folder below one of the XDG base directories.
pub(super) fn own_folder(host: &Host, variable: &str, default: &str) -> PathBuf {
    host.folder_named_by(variable, default).join("opencode")
}

/// The user's configurations, each of which overrides those before it.
fn user_configs(host: &Host) -> Vec<Value> {
    let folder = own_folder(host, "XDG_CONFIG_HOME", ".config");
    let mut configs = Vec::new();
    for name in ["config.json", "opencode.json", "opencode.jsonc"] {
        configs.push(user_config::json(&folder.join(name)));
    }
    if let Some(file) = host.variable("OPENCODE_CONFIG") {
        configs.push(user_config::json(Path::new(file)));
    }
    if let Some(text) = host.variable("OPENCODE_CONFIG_CONTENT") {
        configs.push(user_config::parse_json(text).unwrap_or_default());
    }
    for config in &mut configs {
        fill_in_references(config, &folder, host);
    }
    configs
}

fn last_used_model(host: &Host) -> Option<String> {
    let file = own_folder(host, "XDG_STATE_HOME", ".local/state").join("model.json");
    let state = user_config::json(&file);
    let latest = &state["recent"][0];
    let provider = latest["providerID"].as_str()?;
    Some(format!("{provider}/{}", latest["modelID"].as_str()?))
}

fn first_key(object: &Map<String, Value>) -> Option<&str> {
    object.keys().next().map(String::as_str)
}

/// The first known provider that has an API key in the environment.
fn provider_with_key(host: &Host) -> Option<&'static str> {
    let has_key = |provider: &&str| {
        let variables = variables_of(provider, host);
        variables.keys().any(|name| name.ends_with("_API_KEY"))
    };
    PROVIDERS.map(|(name, _)| name).into_iter().find(has_key)
}

fn cloud_folder(provider: &str, host: &Host) -> Option<Link> {
    if provider == "amazon-bedrock" {
        Link::to_home(host, AWS_FOLDER)
    } else if provider.starts_with("google-vertex") {
        Link::to_home(host, GCLOUD_FOLDER)
    } else {
        None
    }
}

/// Replaces `{env:NAME}` and `{file:PATH}`, which would mean something else inside a trial.
fn fill_in_references(value: &mut Value, folder: &Path, host: &Host) {
    match value {
        Value::Object(entries) => {
            for entry in entries.values_mut() {
                fill_in_references(entry, folder, host);
            }
        }
        Value::String(text) => *text = with_references_filled(text, folder, host),
        _ => {}
    }
}

fn with_references_filled(text: &str, folder: &Path, host: &Host) -> String {
    let mut filled = String::new();
    let mut rest = text;
    while let Some((before, after_brace)) = rest.split_once('{') {
        filled.push_str(before);
        if let Some((reference, after)) = after_brace.split_once('}')
            && let Some(content) = resolve_reference(reference, folder, host)
        {
            filled.push_str(content.trim());
            rest = after;
        } else {
            filled.push('{');
            rest = after_brace;
        }
    }
    filled + rest
}

/// What `env:NAME` or `file:PATH` stands for. A relative path is taken from `folder`.
fn resolve_reference(reference: &str, folder: &Path, host: &Host) -> Option<String> {
    if let Some(name) = reference.strip_prefix("env:") {
        return Some(host.variable(name).unwrap_or_default().to_owned());
    }
    let path = reference.strip_prefix("file:")?;
    let file = match (path.strip_prefix("~/"), host.home()) {
        (Some(below_home), Some(home)) => home.join(below_home),
        _ => folder.join(path),
    };
    std::fs::read_to_string(file).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn inline_configuration_may_have_comments_and_several_references_in_a_string() {
        let config = r#"{"provider": {"work": {"options": { // mine
            "baseURL": "https://{env:GATEWAY}/{plain}/{env:UNSET}{env:VERSION}/{",
        }}}}"#;
        let variables = [
            ("OPENCODE_CONFIG_CONTENT", config),
            ("GATEWAY", "gateway.example"),
            ("VERSION", "v1"),
        ];
        let variables = variables.map(|(name, value)| (name.to_owned(), value.to_owned()));
        let login = OpenCodeLogin::detect(&Host::new(variables.into()).unwrap());
        assert_eq!(
            login.credentials.endpoint.as_deref(),
            Some("https://gateway.example/{plain}/v1/{")
        );
    }
}
