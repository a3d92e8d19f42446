//! How the user's Codex signs in and which model it asks for, and a dummy of the same kind.

use std::path::Path;
use std::sync::Arc;

use serde_json::{Value, json};
use skilltrial_models::standin::chatgpt_token;

use super::refresh::Refresher;
use crate::credentials::{AWS_FOLDER, Credentials, DUMMY, DummyFile, Link, Variables, only_keys};
use crate::{Host, user_config};

/// Where Codex looks for its login, below the trial's configuration.
const LOGIN_FILE: &str = "codex/auth.json";
const KEY_VARIABLE: &str = "CODEX_API_KEY";
const MODEL_SETTINGS: [&str; 4] = [
    "model",
    "model_reasoning_effort",
    "model_verbosity",
    "model_context_window",
];
/// The settings that decide what the model is told of skills, each with its table.
const LISTING_SETTINGS: [(&str, &str); 2] = [
    ("features", "omit_skill_descriptions"),
    ("skills", "max_context_tokens"),
];
const ADDRESS_SETTINGS: [&str; 2] = ["openai_base_url", "chatgpt_base_url"];

pub(super) struct CodexLogin {
    /// Its `carried` is the part of `config.toml` that chooses a model, a provider and a listing.
    pub credentials: Credentials,
    /// The stored login is that of a ChatGPT plan, and not an API key.
    is_chatgpt: bool,
}

impl CodexLogin {
    pub fn detect(host: &Host, program: &Path) -> Self {
        let home = host.folder_named_by("CODEX_HOME", ".codex");
        let users_config = user_config::toml(&home.join("config.toml"));
        let provider_name = users_config["model_provider"].as_str().unwrap_or("openai");
        let provider = &users_config["model_providers"][provider_name];

        let kept = [&MODEL_SETTINGS[..], &ADDRESS_SETTINGS, &["model_provider"]].concat();
        let mut config = only_keys(&users_config, &kept);
        let tuning = listing_settings(&users_config);
        user_config::merge(&mut config, tuning.clone());
        if config.get("openai_base_url").is_none()
            && let Some(url) = host.variable("OPENAI_BASE_URL")
        {
            config["openai_base_url"] = json!(url);
        }
        if provider.is_object() {
            config["model_providers"] = json!({ provider_name: provider });
        }
        let endpoint = provider["base_url"]
            .as_str()
            .or(config["openai_base_url"].as_str());
        let mut credentials = Credentials {
            endpoint: endpoint.map(String::from),
            variables: provider_variables(provider, host),
            carried: config,
            tuning,
            ..Credentials::default()
        };

        let stored = Link::to_file(&home.join("auth.json"), LOGIN_FILE);
        let mut is_chatgpt = false;
        if provider_name != "openai" && provider["requires_openai_auth"] != true {
            credentials.method = Some(format!("the provider {provider_name}"));
            if provider_name == "amazon-bedrock" {
                let of_aws = Credentials::pick(host.variables(), &["AWS_"]);
                credentials.variables.extend(of_aws);
                credentials.cloud_folder = Link::to_home(host, AWS_FOLDER);
            }
        } else if let Some((variable, key)) = api_key(host, stored.is_some()) {
            credentials.method = Some(variable.to_owned());
            credentials
                .variables
                .insert(KEY_VARIABLE.into(), key.into());
        } else if let Some(stored) = stored {
            is_chatgpt = user_config::json(&stored.target)["tokens"].is_object();
            if is_chatgpt {
                credentials.source = Some(Arc::new(Refresher::new(program, &home)));
            }
            credentials.method = Some("the stored login".to_owned());
            credentials.stored = Some(stored);
        }
        Self {
            credentials,
            is_chatgpt,
        }
    }

    /// Keeps only the settings of the model and the listing. Every address leads to the stand-in.
    pub fn dummy(&self, url: &str) -> Self {
        let real = &self.credentials.carried;
        let mut config = only_keys(real, &MODEL_SETTINGS);
        user_config::merge(&mut config, listing_settings(real));
        let api = format!("{url}/v1");
        for setting in ADDRESS_SETTINGS {
            config[setting] = json!(api);
        }
        let has_own_provider = real["model_provider"]
            .as_str()
            .is_some_and(|name| name != "openai");
        if has_own_provider {
            let provider = json!({"name": "rehearsal", "base_url": api, "env_key": KEY_VARIABLE});
            config["model_provider"] = json!("rehearsal");
            config["model_providers"] = json!({ "rehearsal": provider });
        }
        let is_chatgpt = self.is_chatgpt && !has_own_provider;
        let mut credentials = Credentials::dummy(url, &[]);
        credentials.carried = config;
        if is_chatgpt {
            credentials.source = Some(Arc::new(dummy_chatgpt_login()));
        } else {
            credentials
                .variables
                .insert(KEY_VARIABLE.into(), DUMMY.into());
        }
        Self {
            credentials,
            is_chatgpt,
        }
    }
}

fn listing_settings(config: &Value) -> Value {
    let mut settings = json!({});
    for (table, key) in LISTING_SETTINGS {
        if let Some(value) = config[table].get(key) {
            settings[table][key] = value.clone();
        }
    }
    settings
}

/// The variables that the provider's settings name, and those that Codex reads for any provider.
fn provider_variables(provider: &Value, host: &Host) -> Variables {
    let mut names = vec![
        "OPENAI_ORGANIZATION",
        "OPENAI_PROJECT",
        "CODEX_CA_CERTIFICATE",
    ];
    names.extend(provider["env_key"].as_str());
    if let Some(headers) = provider["env_http_headers"].as_object() {
        names.extend(headers.values().filter_map(Value::as_str));
    }
    host.variables_named(names)
}

/// The name and the value of the variable that holds the user's key.
fn api_key(host: &Host, has_stored_login: bool) -> Option<(&'static str, &str)> {
    if let Some(key) = host.variable(KEY_VARIABLE) {
        return Some((KEY_VARIABLE, key));
    }
    // Codex prefers its stored login to the key that other programs use.
    if has_stored_login {
        return None;
    }
    Some(("OPENAI_API_KEY", host.variable("OPENAI_API_KEY")?))
}

/// Far-off dates keep Codex from refreshing it.
fn dummy_chatgpt_login() -> DummyFile {
    let token = chatgpt_token(None);
    let content = json!({
        "auth_mode": "chatgpt",
        "tokens": {
            "id_token": token,
            "access_token": token,
            "refresh_token": DUMMY,
            "account_id": "rehearsal",
        },
        "last_refresh": "2096-01-01T00:00:00Z",
    });
    DummyFile {
        name: LOGIN_FILE,
        content,
    }
}
