//! Which of its many providers the user's OpenCode would use, and what signs in to that one.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::Host;
use crate::headless::{Credentials, DUMMY, Variables, items, text, user_config};

/// Providers in the order that we try them when no model is named, with the starts of their variables' names.
/// Any other provider's variables start with its own name.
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
/// The stand-in speaks their own protocols. Any other is rehearsed over chat completions.
const NATIVE: [&str; 3] = ["anthropic", "openai", "google"];

#[derive(Clone)]
pub(super) struct Login {
    /// Its `carried` is the user's `provider` section. Variables depend on the model: see [`variables_of`].
    pub credentials: Credentials,
    /// OpenCode's latest download of the model catalogue. A trial downloads none.
    pub catalogue: Option<PathBuf>,
    default_model: Option<String>,
    default_provider: String,
    stand_in: Option<String>,
}

/// What one trial is to ask.
pub(super) struct Choice<'a> {
    pub model: Option<&'a str>,
    pub provider: &'a str,
    /// The provider's entry in the configuration.
    pub entry: Value,
}

impl Login {
    pub fn detect(host: &Host) -> Self {
        let home = host.home().unwrap_or(Path::new("/nonexistent"));
        let folder = |variable, default| {
            host.variable(variable)
                .map_or_else(|| home.join(default), PathBuf::from)
                .join("opencode")
        };
        let config_folder = folder("XDG_CONFIG_HOME", ".config");
        let files =
            ["config.json", "opencode.json", "opencode.jsonc"].map(|name| config_folder.join(name));
        let files = files
            .into_iter()
            .chain(host.variable("OPENCODE_CONFIG").map(PathBuf::from));
        let inline = host
            .variable("OPENCODE_CONFIG_CONTENT")
            .and_then(|text| serde_json::from_str(text).ok());
        let (mut providers, mut model) = (serde_json::Map::new(), None);
        for mut config in files.map(|file| user_config::json(&file)).chain(inline) {
            fill_in(&mut config, &config_folder, host);
            providers.extend(config["provider"].as_object().cloned().unwrap_or_default());
            model = config["model"].as_str().map(String::from).or(model);
        }
        let state = user_config::json(&folder("XDG_STATE_HOME", ".local/state").join("model.json"));
        let last_used = items(&state["recent"])
            .first()
            .map(|it| format!("{}/{}", text(&it["providerID"]), text(&it["modelID"])));
        let default_model = model.or(last_used);

        let stored = folder("XDG_DATA_HOME", ".local/share")
            .join("auth.json")
            .canonicalize()
            .ok();
        let logins = stored.as_deref().map(user_config::json).unwrap_or_default();
        let has_key = |provider: &&str| {
            variables_of(provider, host)
                .keys()
                .any(|name| name.ends_with("_API_KEY"))
        };
        let default_provider = (default_model
            .as_deref()
            .and_then(|model| model.split('/').next()))
        .or(providers.keys().next().map(String::as_str))
        .or(logins
            .as_object()
            .and_then(|logins| logins.keys().next())
            .map(String::as_str))
        .or(PROVIDERS
            .iter()
            .map(|(provider, _)| *provider)
            .find(has_key));
        let cloud_folder = match default_provider {
            Some("amazon-bedrock") => Some(".aws"),
            Some(provider) if provider.starts_with("google-vertex") => Some(".config/gcloud"),
            _ => None,
        };
        let mut credentials = Credentials {
            method: default_provider.map(|provider| format!("the provider {provider}")),
            endpoint: default_provider.and_then(|name| {
                Some(
                    providers.get(name)?["options"]["baseURL"]
                        .as_str()?
                        .to_owned(),
                )
            }),
            cloud_folder: host
                .home()
                .zip(cloud_folder)
                .map(|(home, place)| (home.join(place), place)),
            stored: stored.map(|file| (file, "data/opencode/auth.json")),
            ..Credentials::default()
        };
        let default_provider = default_provider.unwrap_or("opencode").to_owned();
        credentials.carried = Value::Object(providers);
        let catalogue = folder("XDG_CACHE_HOME", ".cache")
            .join("models.json")
            .canonicalize()
            .ok();
        Self {
            credentials,
            catalogue,
            default_model,
            default_provider,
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

    pub fn choose<'a>(&'a self, model: Option<&'a str>) -> Choice<'a> {
        let model = model.or(self.default_model.as_deref());
        let provider = model
            .and_then(|model| model.split_once('/'))
            .map_or(&*self.default_provider, |it| it.0);
        let own = &self.credentials.carried[provider];
        let entry = match &self.stand_in {
            None if own.is_object() => own.clone(),
            None => json!({}),
            Some(url) => {
                let mut models = own["models"].as_object().cloned().unwrap_or_default();
                // A model's entry can name an address and headers of its own.
                for model in models.values_mut().filter_map(Value::as_object_mut) {
                    model.retain(|key, _| !["provider", "headers"].contains(&key.as_str()));
                }
                let mut entry = json!({"options": {"baseURL": format!("{url}/v1"), "apiKey": DUMMY}, "models": models});
                if !NATIVE.contains(&provider) {
                    entry["npm"] = json!("@ai-sdk/openai-compatible");
                }
                entry
            }
        };
        Choice {
            model,
            provider,
            entry,
        }
    }
}

/// The user's variables that belong to this provider, and to no other.
pub(super) fn variables_of(provider: &str, host: &Host) -> Variables {
    let own = format!("{}_", provider.to_uppercase().replace('-', "_"));
    let known = PROVIDERS
        .iter()
        .find(|(name, _)| provider == *name)
        .map(|(_, prefixes)| *prefixes);
    Credentials::pick(host.variables(), known.unwrap_or(&[&own]))
}

/// Replaces `{env:NAME}` and `{file:PATH}`, which would mean something else inside a trial.
fn fill_in(value: &mut Value, folder: &Path, host: &Host) {
    match value {
        Value::Object(entries) => entries
            .values_mut()
            .for_each(|value| fill_in(value, folder, host)),
        Value::String(text) => {
            let filled = text.split_once('{').and_then(|(before, rest)| {
                let (reference, after) = rest.split_once('}')?;
                let content = match reference.split_once(':')? {
                    ("env", name) => host.variable(name).unwrap_or_default().to_owned(),
                    ("file", path) => {
                        let in_home = path
                            .strip_prefix("~/")
                            .zip(host.home())
                            .map(|(rest, home)| home.join(rest));
                        std::fs::read_to_string(in_home.unwrap_or_else(|| folder.join(path)))
                            .ok()?
                    }
                    _ => return None,
                };
                Some(format!("{before}{}{after}", content.trim()))
            });
            *text = filled.unwrap_or_else(|| text.clone());
        }
        _ => {}
    }
}
