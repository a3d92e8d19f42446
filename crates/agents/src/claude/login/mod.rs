//! How the user's Claude Code signs in, and a dummy of the same kind for the rehearsal.

mod cloud;
mod key_helper;
mod stored;

use std::path::PathBuf;
use std::sync::Arc;

use serde_json::Value;
use skilltrial_core::{Code, Problem};

use crate::agent::endpoint;
use crate::credentials::{Credentials, DUMMY, Link, Variables, only_keys, starts_with_any};
use crate::sandbox::is_network_variable;
use crate::{Host, user_config};
use cloud::{Cloud, GATEWAY_SWITCH};
use key_helper::KeyHelper;
use stored::StoredLogin;

const API_KEY: &str = "ANTHROPIC_API_KEY";
const AUTH_TOKEN: &str = "ANTHROPIC_AUTH_TOKEN";
/// The variables that can hold a key or a token, in Claude Code's order of preference.
const TOKEN_VARIABLES: [&str; 3] = [AUTH_TOKEN, API_KEY, "CLAUDE_CODE_OAUTH_TOKEN"];
/// When this is `0`, requests do not start with a hash of the prompt. Anthropic's cache ignores
/// that hash, but a gateway's may not.
const ATTRIBUTION: &str = "CLAUDE_CODE_ATTRIBUTION_HEADER";
/// The starts of the variables that Claude Code reads however it signs in.
const COMMON_PREFIXES: [&str; 6] = [
    "ANTHROPIC_",
    "CLAUDE_CODE_OAUTH_",
    "CLAUDE_CODE_CLIENT_",
    "CLAUDE_CODE_DISABLE_EXPERIMENTAL_BETAS",
    ATTRIBUTION,
    GATEWAY_SWITCH,
];
const MODEL_SETTINGS: [&str; 2] = ["effortLevel", "modelOverrides"];
/// These settings name commands that renew a cloud's login.
const CLOUD_SETTINGS: [&str; 3] = ["awsAuthRefresh", "awsCredentialExport", "gcpAuthRefresh"];

pub(super) struct ClaudeLogin {
    pub credentials: Credentials,
    method: Option<LoginMethod>,
}

#[derive(Clone, Copy)]
enum LoginMethod {
    Cloud(Cloud),
    /// A key or a token in the variable of this name.
    Token(&'static str),
    KeyHelper,
    Stored,
}

impl ClaudeLogin {
    pub fn detect(host: &Host) -> Result<Self, Problem> {
        let config_folder = host.folder_named_by("CLAUDE_CONFIG_DIR", ".claude");
        // Trials do not read the user's settings, but gateways and clouds are often set up there.
        let settings = user_config::strict_json(&config_folder.join("settings.json"));
        let mut credentials = Credentials {
            variables: variables_with_settings(host, &settings),
            carried: only_keys(&settings, &[&MODEL_SETTINGS[..], &CLOUD_SETTINGS].concat()),
            ..Credentials::default()
        };
        cloud::refuse_unknown_switches(&credentials.variables)?;
        let method = find_login(host, config_folder, &settings, &mut credentials);

        let variables = &mut credentials.variables;
        let has_key = matches!(
            method,
            Some(LoginMethod::KeyHelper | LoginMethod::Token(AUTH_TOKEN | API_KEY))
        );
        if has_key && variables.contains_key("ANTHROPIC_BASE_URL") {
            variables.entry(ATTRIBUTION.into()).or_insert("0".into());
        }
        let clouds = Cloud::chosen(variables);
        if cloud::is_on(variables, GATEWAY_SWITCH) && clouds.is_empty() && !has_key {
            let message = format!(
                "{GATEWAY_SWITCH} is set without a token, so trials would use your own login"
            );
            let remedy = format!("set ANTHROPIC_BASE_URL and {AUTH_TOKEN} for the gateway");
            return Err(Problem::error(Code::BadVariable, message).remedy(remedy));
        }
        variables.retain(|name, _| is_login_variable(name, &clouds));
        Ok(Self::new(method, credentials))
    }

    /// Keeps only the variables that choose a model. Every address leads to the stand-in at `url`.
    pub fn dummy(&self, url: &str) -> Self {
        let mut own = vec![
            ("ANTHROPIC_BASE_URL", url),
            ("ANTHROPIC_BEDROCK_BASE_URL", url),
            ("ANTHROPIC_VERTEX_BASE_URL", url),
        ];
        for (name, value) in &self.credentials.variables {
            if name.ends_with("_MODEL") || name.contains("REGION") || name.ends_with("_BETAS") {
                own.push((name, value));
            }
        }
        let method = match self.method {
            // An API key stands in for the methods that cannot be rehearsed as they are.
            Some(LoginMethod::Cloud(cloud)) if !matches!(cloud, Cloud::Bedrock | Cloud::Vertex) => {
                LoginMethod::Token(API_KEY)
            }
            Some(LoginMethod::KeyHelper) | None => LoginMethod::Token(API_KEY),
            Some(method) => method,
        };
        match method {
            LoginMethod::Cloud(Cloud::Bedrock) => own.extend([
                (Cloud::Bedrock.switch(), "1"),
                ("CLAUDE_CODE_SKIP_BEDROCK_AUTH", "1"),
                ("AWS_ENDPOINT_URL", url),
            ]),
            LoginMethod::Cloud(Cloud::Vertex) => own.extend([
                (Cloud::Vertex.switch(), "1"),
                ("CLAUDE_CODE_SKIP_VERTEX_AUTH", "1"),
                ("ANTHROPIC_VERTEX_PROJECT_ID", "rehearsal"),
            ]),
            LoginMethod::Token(name) => own.push((name, DUMMY)),
            _ => {}
        }
        let mut credentials = Credentials::dummy(url, &own);
        credentials.carried = only_keys(&self.credentials.carried, &MODEL_SETTINGS);
        credentials.redirects = Some(is_variable_of_any_login);
        if matches!(method, LoginMethod::Stored) {
            credentials.source = Some(Arc::new(stored::dummy_file()));
        }
        Self::new(Some(method), credentials)
    }

    fn new(method: Option<LoginMethod>, mut credentials: Credentials) -> Self {
        credentials.method = method.map(|method| method.name().to_owned());
        credentials.tuning = only_keys(&credentials.carried, &MODEL_SETTINGS);
        credentials.endpoint = endpoint(&credentials.variables);
        Self {
            credentials,
            method,
        }
    }
}

impl LoginMethod {
    /// The method in words for people.
    fn name(self) -> &'static str {
        match self {
            Self::Cloud(cloud) => cloud.name(),
            Self::Token(name) => name,
            Self::KeyHelper => "apiKeyHelper",
            Self::Stored => "the stored login",
        }
    }
}

/// Tries the methods in Claude Code's own order, and adds what the first needs to `credentials`.
fn find_login(
    host: &Host,
    config_folder: PathBuf,
    settings: &Value,
    credentials: &mut Credentials,
) -> Option<LoginMethod> {
    let variables = &mut credentials.variables;
    if let Some(&cloud) = Cloud::chosen(variables).first() {
        credentials.cloud_folder = Link::to_home(host, cloud.home_folder());
        return Some(LoginMethod::Cloud(cloud));
    }
    for name in TOKEN_VARIABLES {
        if variables.contains_key(name) {
            return Some(LoginMethod::Token(name));
        }
    }
    if let Some(command) = settings["apiKeyHelper"].as_str() {
        credentials.source = Some(Arc::new(KeyHelper::new(command, variables.clone())));
        return Some(LoginMethod::KeyHelper);
    }
    // For a Console account, `/login` makes an API key and keeps it here.
    let state_folder = host.folder_named_by("CLAUDE_CONFIG_DIR", "");
    let state = user_config::strict_json(&state_folder.join(".claude.json"));
    if let Some(key) = state["primaryApiKey"].as_str() {
        variables.insert(API_KEY.into(), key.to_owned());
        return Some(LoginMethod::Token(API_KEY));
    }
    let stored = StoredLogin::find(host, config_folder)?;
    credentials.is_assumed = !stored.has_file();
    credentials.source = Some(Arc::new(stored));
    Some(LoginMethod::Stored)
}

/// Whether Claude Code reads the variable to sign in to Anthropic or to one of these clouds.
fn is_login_variable(name: &str, clouds: &[Cloud]) -> bool {
    let is_of = |cloud: &Cloud| name == cloud.switch() || starts_with_any(name, cloud.prefixes());
    starts_with_any(name, &COMMON_PREFIXES) || is_network_variable(name) || clouds.iter().any(is_of)
}

fn is_variable_of_any_login(name: &str) -> bool {
    is_login_variable(name, &Cloud::ALL)
}

/// The user's variables as Claude Code sees them: its settings' `env` wins over the environment.
fn variables_with_settings(host: &Host, settings: &Value) -> Variables {
    let mut variables = host.variables().clone();
    for (name, value) in settings["env"].as_object().into_iter().flatten() {
        let text = match value {
            Value::String(text) => text.clone(),
            other => other.to_string(),
        };
        variables.insert(name.clone(), text);
    }
    variables.retain(|_, value| !value.is_empty());
    if let Some(model) = settings["model"].as_str() {
        variables
            .entry("ANTHROPIC_MODEL".into())
            .or_insert_with(|| model.to_owned());
    }
    variables
}
