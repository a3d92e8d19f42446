//! How the user's Codex signs in and which model it asks for, and a dummy of the same kind.

use std::path::{Path, PathBuf};

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use serde_json::{Value, json};

use crate::Host;
use crate::headless::{Credentials, DUMMY, text, user_config};

pub(super) const LOGIN_FILE: &str = "codex/auth.json";
const KEY: &str = "CODEX_API_KEY";
const MODEL_SETTINGS: [&str; 4] = [
    "model",
    "model_reasoning_effort",
    "model_verbosity",
    "model_context_window",
];
const ADDRESSES: [&str; 2] = ["openai_base_url", "chatgpt_base_url"];

pub(super) struct Login {
    /// Its `carried` is the part of `config.toml` that chooses a model and a provider.
    pub credentials: Credentials,
    /// A made-up ChatGPT login, for the rehearsal.
    pub dummy_file: Option<String>,
    is_chatgpt: bool,
}

impl Login {
    pub fn detect(host: &Host) -> Self {
        let default = || {
            host.home()
                .unwrap_or(Path::new("/nonexistent"))
                .join(".codex")
        };
        let home = host
            .variable("CODEX_HOME")
            .map_or_else(default, PathBuf::from);
        let own = user_config::toml(&home.join("config.toml"));
        let kept = MODEL_SETTINGS
            .iter()
            .chain(&ADDRESSES)
            .chain(&["model_provider"]);
        let mut config =
            Value::from_iter(kept.filter_map(|&key| Some((key, own.get(key)?.clone()))));
        if let (None, Some(url)) = (
            config.get("openai_base_url"),
            host.variable("OPENAI_BASE_URL"),
        ) {
            config["openai_base_url"] = json!(url);
        }
        let name = own["model_provider"].as_str().unwrap_or("openai");
        let provider = &own["model_providers"][name];
        if provider.is_object() {
            config["model_providers"] = json!({ name: provider });
        }

        let mut credentials = Credentials::default();
        let headers = provider["env_http_headers"]
            .as_object()
            .into_iter()
            .flatten()
            .map(|(_, name)| name);
        let named = headers.chain([&provider["env_key"]]).map(text);
        let common = [
            "OPENAI_ORGANIZATION",
            "OPENAI_PROJECT",
            "CODEX_CA_CERTIFICATE",
        ];
        let value_of = |name: &str| Some((name.to_owned(), host.variable(name)?.to_owned()));
        credentials
            .variables
            .extend(named.chain(common).filter_map(value_of));
        let stored = home.join("auth.json").canonicalize().ok();
        let key = host.variable(KEY).map(|key| (KEY, key));
        // Codex prefers its stored login to the key that other programs use.
        let key = key.or(host
            .variable("OPENAI_API_KEY")
            .filter(|_| stored.is_none())
            .map(|key| ("OPENAI_API_KEY", key)));
        let mut is_chatgpt = false;
        credentials.method = if name != "openai" && provider["requires_openai_auth"] != true {
            if name == "amazon-bedrock" {
                credentials
                    .variables
                    .extend(Credentials::pick(host.variables(), &["AWS_"]));
                credentials.cloud_folder = host.home().map(|home| (home.join(".aws"), ".aws"));
            }
            Some(format!("the provider {name}"))
        } else if let Some((variable, key)) = key {
            credentials.variables.insert(KEY.into(), key.into());
            Some(variable.to_owned())
        } else {
            is_chatgpt = stored
                .as_ref()
                .is_some_and(|file| user_config::json(file)["tokens"].is_object());
            credentials.stored = stored.map(|file| (file, LOGIN_FILE));
            credentials
                .stored
                .as_ref()
                .map(|_| "the stored login".to_owned())
        };
        credentials.endpoint = provider["base_url"]
            .as_str()
            .or(config["openai_base_url"].as_str())
            .map(String::from);
        Self {
            credentials: Credentials {
                carried: config,
                ..credentials
            },
            dummy_file: None,
            is_chatgpt,
        }
    }

    pub fn dummy(&self, url: &str) -> Self {
        let own = &self.credentials.carried;
        let mut config = Value::from_iter(
            MODEL_SETTINGS
                .iter()
                .filter_map(|&key| Some((key, own.get(key)?.clone()))),
        );
        let api = format!("{url}/v1");
        for address in ADDRESSES {
            config[address] = json!(api);
        }
        if own["model_provider"]
            .as_str()
            .is_some_and(|name| name != "openai")
        {
            config["model_provider"] = json!("rehearsal");
            config["model_providers"] =
                json!({"rehearsal": {"name": "rehearsal", "base_url": api, "env_key": KEY}});
        }
        let is_chatgpt = self.is_chatgpt && config.get("model_provider").is_none();
        let credentials = Credentials::dummy(url, if is_chatgpt { &[] } else { &[(KEY, DUMMY)] });
        Self {
            credentials: Credentials {
                carried: config,
                ..credentials
            },
            dummy_file: is_chatgpt.then(dummy_chatgpt_login),
            is_chatgpt,
        }
    }
}

/// Codex reads the claims of its tokens without checking a signature. Far-off dates keep it from refreshing.
fn dummy_chatgpt_login() -> String {
    let account = json!({"chatgpt_plan_type": "plus", "chatgpt_account_id": "rehearsal"});
    let claims = json!({"exp": 4_000_000_000_u64, "https://api.openai.com/auth": account});
    let token = [json!({"alg": "none"}), claims, json!(DUMMY)]
        .map(|part| URL_SAFE_NO_PAD.encode(part.to_string()))
        .join(".");
    let tokens = json!({"id_token": token, "access_token": token, "refresh_token": DUMMY, "account_id": "rehearsal"});
    json!({"auth_mode": "chatgpt", "tokens": tokens, "last_refresh": "2096-01-01T00:00:00Z"})
        .to_string()
}
