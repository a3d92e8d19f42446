//! How the user's Gemini CLI signs in and which model it asks for, and a dummy for the rehearsal.

use std::path::Path;

use serde_json::json;

use crate::Host;
use crate::headless::{Credentials, DUMMY, Variables, user_config};

const API_KEY: &str = "gemini-api-key";
const VERTEX: &str = "vertex-ai";
const GOOGLE_LOGIN: &str = "oauth-personal";
const ADDRESSES: [&str; 2] = ["GOOGLE_GEMINI_BASE_URL", "GOOGLE_VERTEX_BASE_URL"];
const NEEDED: [&str; 6] = [
    "GEMINI_API_KEY",
    "GEMINI_CLI_CUSTOM_HEADERS",
    "GEMINI_CLI_USE_COMPUTE_ADC",
    "GOOGLE_",
    "CLOUDSDK_",
    "CODE_ASSIST_",
];

/// Its `carried` holds `auth`, the kind of login as Gemini CLI names it, and `model`.
pub(super) fn detect(host: &Host) -> Credentials {
    let home = host
        .variable("GEMINI_CLI_HOME")
        .map(Path::new)
        .or(host.home())
        .unwrap_or(Path::new("/nonexistent"));
    let settings = user_config::json(&home.join(".gemini/settings.json"));
    // Gemini CLI reads keys from these files too, after the environment.
    let in_files = [".env", ".gemini/.env"]
        .into_iter()
        .flat_map(|file| user_config::dotenv(&home.join(file)));
    let all: Variables = in_files
        .chain(host.variables().clone())
        .filter(|(_, value)| !value.is_empty())
        .collect();
    let is_on = |name: &str| all.get(name).is_some_and(|value| value == "true");
    let stored = |place: &'static str| {
        home.join(place)
            .canonicalize()
            .ok()
            .map(|file| (file, place))
    };
    let implied = [
        (is_on("GOOGLE_GENAI_USE_GCA"), GOOGLE_LOGIN),
        (is_on("GOOGLE_GENAI_USE_VERTEXAI"), VERTEX),
        (all.contains_key("GEMINI_API_KEY"), API_KEY),
        (
            is_on("GEMINI_CLI_USE_COMPUTE_ADC"),
            "compute-default-credentials",
        ),
    ];
    let implied = implied
        .into_iter()
        .find_map(|(is_set, auth)| is_set.then_some(auth));
    let auth = settings["security"]["auth"]["selectedType"]
        .as_str()
        .or(implied);
    let model = all
        .get("GEMINI_MODEL")
        .map(String::as_str)
        .or(settings["model"]["name"].as_str());
    let mut credentials = Credentials {
        variables: Credentials::pick(&all, &NEEDED),
        endpoint: ADDRESSES.iter().find_map(|name| all.get(*name).cloned()),
        carried: json!({ "auth": auth, "model": model }),
        ..Credentials::default()
    };
    credentials.method = match auth {
        Some(API_KEY) if all.contains_key("GEMINI_API_KEY") => Some("GEMINI_API_KEY"),
        Some(API_KEY) => {
            credentials.stored = stored(".gemini/gemini-credentials.json");
            Some("the stored API key")
        }
        Some(GOOGLE_LOGIN) => {
            credentials.stored = stored(".gemini/oauth_creds.json");
            Some("the stored Google login")
        }
        Some(VERTEX) => {
            credentials.cloud_folder = host
                .home()
                .map(|home| (home.join(".config/gcloud"), ".config/gcloud"));
            Some("Google Vertex AI")
        }
        other => other,
    }
    .map(String::from);
    credentials
}

/// A Google login is checked with Google before any request, so it is rehearsed with an API key.
pub(super) fn dummy(real: &Credentials, url: &str) -> Credentials {
    let (auth, key) = if real.carried["auth"] == VERTEX {
        (VERTEX, "GOOGLE_API_KEY")
    } else {
        (API_KEY, "GEMINI_API_KEY")
    };
    let [gemini, vertex] = ADDRESSES;
    Credentials {
        carried: json!({ "auth": auth, "model": real.carried["model"] }),
        ..Credentials::dummy(url, &[(key, DUMMY), (gemini, url), (vertex, url)])
    }
}
