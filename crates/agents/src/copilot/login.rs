//! How the user's Copilot CLI signs in and which model it asks for, and a dummy for the rehearsal.

use serde_json::{Value, json};
use skilltrial_core::{Code, Problem};

use crate::credentials::{Credentials, DUMMY, Variables, only_keys};
use crate::{Host, user_config};

const ADDRESS: &str = "COPILOT_PROVIDER_BASE_URL";
const PROVIDER_TYPE: &str = "COPILOT_PROVIDER_TYPE";
const MODEL: &str = "COPILOT_MODEL";
/// Copilot CLI withholds this variable from the model's shell, so every token is passed in it.
const TOKEN: &str = "COPILOT_GITHUB_TOKEN";
const GITHUB_HOST: &str = "COPILOT_GH_HOST";
/// With this, Copilot CLI talks to the provider alone, and never to GitHub.
const OFFLINE: &str = "COPILOT_OFFLINE";
/// Copilot CLI takes the first of these that is set.
const TOKEN_VARIABLES: [&str; 3] = [TOKEN, "GH_TOKEN", "GITHUB_TOKEN"];
/// The variables that shape a provider's requests, and hold neither a key nor an address.
const REQUEST_VARIABLES: [&str; 6] = [
    PROVIDER_TYPE,
    "COPILOT_PROVIDER_WIRE_API",
    "COPILOT_PROVIDER_MODEL_ID",
    "COPILOT_PROVIDER_WIRE_MODEL",
    "COPILOT_PROVIDER_MAX_PROMPT_TOKENS",
    "COPILOT_PROVIDER_MAX_OUTPUT_TOKENS",
];
/// The user's settings that choose a model of GitHub's, and change what it is asked.
const MODEL_SETTINGS: [&str; 4] = ["model", "effortLevel", "contextTier", "autoTier"];
/// What the rehearsal calls a model that only GitHub could choose. It has no price.
const UNKNOWN_MODEL: &str = "copilot-default";

pub(super) struct CopilotLogin {
    /// Its `carried` holds the user's settings that trials are given.
    pub credentials: Credentials,
    /// The model that the user's Copilot CLI asks for, unless it leaves the choice to GitHub.
    model: Option<String>,
    service: Service,
}

/// Who serves the models.
#[derive(Clone, Copy, PartialEq)]
enum Service {
    GitHub,
    OwnProvider { user_is_offline: bool },
}

impl CopilotLogin {
    pub fn detect(host: &Host) -> Self {
        match host.variable(ADDRESS) {
            Some(address) => Self::own_provider(host, address),
            None => Self::github(host),
        }
    }

    /// With such a provider, Copilot CLI ignores the model and the effort in its settings.
    fn own_provider(host: &Host, address: &str) -> Self {
        let mut variables = Credentials::pick(host.variables(), &["COPILOT_PROVIDER_"]);
        variables.insert(OFFLINE.into(), "true".into());
        let credentials = Credentials {
            method: Some(format!("the provider that {ADDRESS} names")),
            endpoint: Some(address.to_owned()),
            tuning: json!(Credentials::pick(&variables, &REQUEST_VARIABLES)),
            variables,
            ..Credentials::default()
        };
        let user_is_offline = host.variable(OFFLINE) == Some("true");
        Self {
            credentials,
            model: host.variable(MODEL).map(String::from),
            service: Service::OwnProvider { user_is_offline },
        }
    }

    fn github(host: &Host) -> Self {
        let home = host.folder_named_by("COPILOT_HOME", ".copilot");
        let state = user_config::json(&home.join("config.json"));
        let newer = user_config::json(&home.join("settings.json"));
        // Older versions kept the settings in the file that now holds only state.
        let mut settings = only_keys(&state, &MODEL_SETTINGS);
        user_config::merge(&mut settings, only_keys(&newer, &MODEL_SETTINGS));
        let model = host.variable(MODEL).or(settings["model"].as_str());
        Self {
            model: model.map(String::from),
            credentials: Credentials {
                carried: settings.clone(),
                tuning: settings,
                ..github_token(host, &state)
            },
            service: Service::GitHub,
        }
    }

    /// Copilot CLI checks a token with GitHub before any request, so every login is rehearsed as a
    /// provider of the user's own.
    pub fn dummy(&self, url: &str) -> Self {
        let own = [
            (ADDRESS, url),
            (PROVIDER_TYPE, "anthropic"),
            ("COPILOT_PROVIDER_API_KEY", DUMMY),
            (OFFLINE, "true"),
        ];
        let mut credentials = Credentials::dummy(url, &own);
        if self.service != Service::GitHub {
            credentials.variables.remove(PROVIDER_TYPE);
            let real = &self.credentials.variables;
            let kept = Credentials::pick(real, &REQUEST_VARIABLES);
            credentials.variables.extend(kept);
        }
        credentials.carried = self.credentials.carried.clone();
        Self {
            credentials,
            model: self.model.clone(),
            service: self.service,
        }
    }

    /// The model to name on the command line.
    pub fn model<'a>(&'a self, requested: Option<&'a str>) -> Option<&'a str> {
        let model = requested.or(self.model.as_deref());
        let github_chooses =
            self.service == Service::GitHub && matches!(model, None | Some("auto"));
        if github_chooses && self.credentials.is_dummy {
            return Some(UNKNOWN_MODEL);
        }
        model
    }

    /// Whether trials lack web tools that the user's own sessions have.
    pub fn loses_web_tools(&self) -> bool {
        matches!(self.service, Service::OwnProvider { user_is_offline } if !user_is_offline)
    }
}

/// Inside a trial the command would lack the user's home, and the key that it prints could not be masked.
pub(super) fn refuse_key_command(host: &Host) -> Result<(), Problem> {
    const COMMAND: &str = "COPILOT_PROVIDER_API_KEY_COMMAND";
    if host.variable(ADDRESS).is_none() || host.variable(COMMAND).is_none() {
        return Ok(());
    }
    Err(Problem::error(
        Code::BadVariable,
        format!("{COMMAND} cannot run inside a trial"),
    )
    .remedy("unset it, and put the key that it prints in COPILOT_PROVIDER_API_KEY"))
}

fn github_token(host: &Host, state: &Value) -> Credentials {
    let mut variables = Variables::new();
    let mut github_host = host.variable(GITHUB_HOST).or(host.variable("GH_HOST"));
    let mut method = None;
    let in_variable = TOKEN_VARIABLES
        .into_iter()
        .find_map(|name| Some((name, host.variable(name)?)));
    if let Some((name, token)) = in_variable {
        variables.insert(TOKEN.into(), token.into());
        method = Some(name);
    } else if let Some(stored) = StoredToken::in_state(state) {
        variables.insert(TOKEN.into(), stored.token.into());
        github_host = Some(stored.host);
        method = Some("the token that `copilot login` stored");
    }
    let github_host = github_host.filter(|name| *name != "github.com");
    if let Some(name) = github_host {
        variables.insert(GITHUB_HOST.into(), name.into());
    }
    Credentials {
        method: method.map(String::from),
        endpoint: github_host.map(String::from),
        variables,
        ..Credentials::default()
    }
}

/// A login that Copilot CLI wrote to its state, for want of a keychain. The file is not linked into
/// trials, since it also holds the user's plugins and trusted folders. Given only the token, a
/// trial cannot refresh or end the login.
struct StoredToken<'a> {
    host: &'a str,
    token: &'a str,
}

impl<'a> StoredToken<'a> {
    fn in_state(state: &'a Value) -> Option<Self> {
        let user = &state["lastLoggedInUser"];
        let (url, login) = (user["host"].as_str()?, user["login"].as_str()?);
        let account = format!("{url}:{login}");
        let token = state["authTokens"][&account]["token"].as_str();
        Some(Self {
            host: url.trim_start_matches("https://"),
            token: token.or(state["copilotTokens"][&account].as_str())?,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const STATE: &str = r#"// This file is managed automatically.
        {"lastLoggedInUser": {"host": "https://acme.ghe.com", "login": "ann"},
         "authTokens": {"https://github.com:ann": {"token": "gho_another_account"},
                        "https://acme.ghe.com:ann": {"token": "gho_stored_token"}}}"#;

    /// The login of a user who has [`STATE`] and these variables.
    fn login_with(variables: &[(&str, &str)]) -> CopilotLogin {
        let home = tempfile::tempdir().unwrap();
        std::fs::write(home.path().join("config.json"), STATE).unwrap();
        let home = [("COPILOT_HOME", home.path().to_str().unwrap())];
        let pairs = variables.iter().chain(&home);
        let variables = pairs.map(|&(name, value)| (name.to_owned(), value.to_owned()));
        CopilotLogin::detect(&Host::new(variables.collect()).unwrap())
    }

    #[test]
    fn a_trial_gets_only_the_login_that_copilot_would_choose() {
        let given = |variables| json!(login_with(variables).credentials.variables);
        assert_eq!(
            given(&[]),
            json!({TOKEN: "gho_stored_token", GITHUB_HOST: "acme.ghe.com"})
        );
        assert_eq!(
            given(&[("GITHUB_TOKEN", "last"), ("GH_TOKEN", "first"), (TOKEN, "")]),
            json!({TOKEN: "first"})
        );
        assert_eq!(
            given(&[("GH_TOKEN", "unused"), (ADDRESS, "http://127.0.0.1:1")]),
            json!({ADDRESS: "http://127.0.0.1:1", OFFLINE: "true"})
        );
    }

    #[test]
    fn a_command_for_the_key_is_refused() {
        let variables = [
            (ADDRESS, "http://127.0.0.1:1"),
            ("COPILOT_PROVIDER_API_KEY_COMMAND", "cat key"),
        ];
        let host = Host::new(
            variables
                .map(|(name, value)| (name.into(), value.into()))
                .into(),
        );
        assert!(refuse_key_command(&host.unwrap()).is_err());
    }

    #[test]
    fn only_the_rehearsal_names_a_model_that_github_would_choose() {
        let login = login_with(&[]);
        let dummy = login.dummy("http://127.0.0.1:1");
        assert!(!dummy.credentials.variables.contains_key(TOKEN));
        assert_eq!(login.model(None), None);
        assert_eq!(login.model(Some("auto")), Some("auto"));
        assert_eq!(dummy.model(Some("auto")), Some(UNKNOWN_MODEL));
        assert_eq!(dummy.model(Some("gpt-5.4")), Some("gpt-5.4"));
    }
}
