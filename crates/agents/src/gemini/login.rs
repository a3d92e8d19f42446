//! How the user's Gemini CLI signs in and which model it asks for, and a dummy for the rehearsal.

use std::path::Path;

use serde_json::json;

use crate::credentials::{Credentials, DUMMY, GCLOUD_FOLDER, Link, Variables};
use crate::{Host, user_config};

// These are Gemini CLI's own names for its kinds of login.
const API_KEY_LOGIN: &str = "gemini-api-key";
const VERTEX_LOGIN: &str = "vertex-ai";
const GOOGLE_LOGIN: &str = "oauth-personal";
const COMPUTE_LOGIN: &str = "compute-default-credentials";

const ADDRESS_VARIABLES: [&str; 2] = ["GOOGLE_GEMINI_BASE_URL", "GOOGLE_VERTEX_BASE_URL"];
/// The starts of the variables that Gemini CLI reads to sign in.
const LOGIN_PREFIXES: [&str; 6] = [
    "GEMINI_API_KEY",
    "GEMINI_CLI_CUSTOM_HEADERS",
    "GEMINI_CLI_USE_COMPUTE_ADC",
    "GOOGLE_",
    "CLOUDSDK_",
    "CODE_ASSIST_",
];

/// The result's `carried` holds `auth`, the kind of login, and `model`.
pub(super) fn detect(host: &Host) -> Credentials {
    let home = host.folder_named_by("GEMINI_CLI_HOME", "");
    let settings = user_config::json(&home.join(".gemini/settings.json"));
    let variables = variables_with_env_files(host, &home);
    let auth = settings["security"]["auth"]["selectedType"]
        .as_str()
        .or(implied_login(&variables));
    let model = variables
        .get("GEMINI_MODEL")
        .map(String::as_str)
        .or(settings["model"]["name"].as_str());
    let mut credentials = Credentials {
        variables: Credentials::pick(&variables, &LOGIN_PREFIXES),
        endpoint: ADDRESS_VARIABLES
            .iter()
            .find_map(|name| variables.get(*name).cloned()),
        carried: json!({ "auth": auth, "model": model }),
        ..Credentials::default()
    };
    let stored = |name| Link::to_file(&home.join(name), name);
    let method = match auth {
        Some(API_KEY_LOGIN) if variables.contains_key("GEMINI_API_KEY") => Some("GEMINI_API_KEY"),
        Some(API_KEY_LOGIN) => {
            credentials.stored = stored(".gemini/gemini-credentials.json");
            credentials.stored.as_ref().map(|_| "the stored API key")
        }
        Some(GOOGLE_LOGIN) => {
            credentials.stored = stored(".gemini/oauth_creds.json");
            credentials
                .stored
                .as_ref()
                .map(|_| "the stored Google login")
        }
        Some(VERTEX_LOGIN) => {
            credentials.cloud_folder = Link::to_home(host, GCLOUD_FOLDER);
            Some("Google Vertex AI")
        }
        other => other,
    };
    credentials.method = method.map(String::from);
    credentials
}

/// Gemini CLI checks a Google login with Google before any request, so that kind is rehearsed
/// with an API key.
pub(super) fn dummy(real: &Credentials, url: &str) -> Credentials {
    let (auth, key_variable) = if real.carried["auth"] == VERTEX_LOGIN {
        (VERTEX_LOGIN, "GOOGLE_API_KEY")
    } else {
        (API_KEY_LOGIN, "GEMINI_API_KEY")
    };
    let [gemini, vertex] = ADDRESS_VARIABLES;
    Credentials {
        carried: json!({ "auth": auth, "model": real.carried["model"] }),
        ..Credentials::dummy(url, &[(key_variable, DUMMY), (gemini, url), (vertex, url)])
    }
}

/// Gemini CLI also reads variables from two `.env` files. The environment wins over both.
fn variables_with_env_files(host: &Host, home: &Path) -> Variables {
    [".env", ".gemini/.env"]
        .into_iter()
        .flat_map(|file| user_config::dotenv(&home.join(file)))
        .chain(host.variables().clone())
        .filter(|(_, value)| !value.is_empty())
        .collect()
}

/// The kind of login that Gemini CLI picks when its settings select none.
fn implied_login(variables: &Variables) -> Option<&'static str> {
    let is_on = |name: &str| variables.get(name).is_some_and(|value| value == "true");
    if is_on("GOOGLE_GENAI_USE_GCA") {
        Some(GOOGLE_LOGIN)
    } else if is_on("GOOGLE_GENAI_USE_VERTEXAI") {
        Some(VERTEX_LOGIN)
    } else if variables.contains_key("GEMINI_API_KEY") {
        Some(API_KEY_LOGIN)
    } else if is_on("GEMINI_CLI_USE_COMPUTE_ADC") {
        Some(COMPUTE_LOGIN)
    } else {
        None
    }
}
