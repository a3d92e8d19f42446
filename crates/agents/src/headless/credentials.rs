//! What an agent program signs in with: variables, and files of the user's that stay where they are.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use serde_json::Value;
use skilltrial_core::text::names_a_secret;
use skilltrial_core::{AgentKind, Code, Problem};

use super::user_config;
use crate::agent::only_way_out;
use crate::sandbox::Access;
use crate::{Area, Sandbox, SignIn, files};

pub(crate) type Variables = BTreeMap<String, String>;

pub(crate) const DUMMY: &str = "dummy-credential-for-the-stand-in";
/// A suite's variables that start like this could lead a rehearsal to a real provider.
const PROVIDER_PREFIXES: [&str; 8] = [
    "ANTHROPIC_",
    "AWS_",
    "AZURE_",
    "CODEX_",
    "GEMINI_",
    "GOOGLE_",
    "OPENAI_",
    "OPENCODE_",
];
/// Anything shorter under a secret's name is a setting, such as `"token_type": "Bearer"`.
const SHORTEST_SECRET: usize = 12;

#[derive(Clone, Default)]
pub(crate) struct Credentials {
    /// For people. `None` when nothing was found.
    pub method: Option<String>,
    pub endpoint: Option<String>,
    pub variables: Variables,
    /// A login file, and its place below the trial's configuration. It is linked there, not copied: a
    /// refresh in a copy could sign the user out.
    pub stored: Option<(PathBuf, &'static str)>,
    /// A cloud's own folder of credentials, and its place below the trial's home.
    pub cloud_folder: Option<(PathBuf, &'static str)>,
    /// The part of the user's configuration that trials are given, which may hold keys.
    pub carried: Value,
    pub is_dummy: bool,
}

impl Credentials {
    /// These variables and no others, and a proxy for every other host: the stand-in, which forwards nothing.
    pub fn dummy(url: &str, own: &[(&str, &str)]) -> Self {
        let pairs = only_way_out(url).chain(own.iter().copied());
        let variables = pairs
            .map(|(name, value)| (name.to_owned(), value.to_owned()))
            .collect();
        Self {
            variables,
            is_dummy: true,
            ..Self::default()
        }
    }

    /// The variables among `all` whose names start with one of `prefixes`.
    pub fn pick(all: &Variables, prefixes: &[&str]) -> Variables {
        let is_wanted = |name: &str| prefixes.iter().any(|prefix| name.starts_with(prefix));
        let wanted = all
            .iter()
            .filter(|(name, value)| is_wanted(name) && !value.is_empty());
        wanted
            .map(|(name, value)| (name.clone(), value.clone()))
            .collect()
    }

    pub fn describe(&self, agent: AgentKind) -> SignIn {
        let named = self
            .variables
            .iter()
            .filter(|(name, _)| names_a_secret(name) || name.ends_with("_HEADERS"));
        let mut secrets: Vec<_> = named.map(|(_, value)| value.clone()).collect();
        collect_secrets(&self.carried, false, &mut secrets);
        let caveat = self.stored.as_ref().map(|(file, _)| {
            collect_secrets(&user_config::json(file), false, &mut secrets);
            Problem::note(
                Code::StoredLogin,
                format!("trials use your stored {agent} login in place, and may refresh it"),
            )
            .remedy("for full isolation, give the agent an API key in the environment instead")
        });
        SignIn {
            method: self.method.clone(),
            endpoint: self.endpoint.clone(),
            secrets,
            caveat,
        }
    }

    /// Links the user's files into a trial.
    pub fn place(&self, sandbox: &Sandbox<'_>) -> io::Result<()> {
        for (area, link) in [
            (Area::Config, &self.stored),
            (Area::Home, &self.cloud_folder),
        ] {
            if let Some((real, place)) = link {
                link_into(&sandbox.outside(area), Path::new(place), real)?;
            }
        }
        Ok(())
    }

    /// What makes those links lead somewhere inside a confinement.
    pub fn access(&self) -> Access {
        // Certificates and cloud credentials are named by path.
        let named = self
            .variables
            .values()
            .map(PathBuf::from)
            .filter(|path| path.is_absolute() && path.is_file());
        Access {
            readable: named
                .chain(self.cloud_folder.iter().map(|(real, _)| real.clone()))
                .collect(),
            writable: self
                .stored
                .iter()
                .map(|(real, _)| (real.clone(), real.clone()))
                .collect(),
            ..Access::default()
        }
    }

    /// Whether a variable that a suite names must be kept from the agent.
    pub fn overrules(&self, name: &str) -> bool {
        self.is_dummy
            && PROVIDER_PREFIXES
                .iter()
                .any(|prefix| name.starts_with(prefix))
    }
}

/// Makes `place`, below `root`, a link to `target`.
pub(super) fn link_into(root: &Path, place: &Path, target: &Path) -> io::Result<()> {
    files::make_folder(root, place.parent().unwrap_or(Path::new("")))?;
    files::remove(&root.join(place))?;
    fs_err::os::unix::fs::symlink(target, root.join(place))
}

fn collect_secrets(value: &Value, is_secret: bool, secrets: &mut Vec<String>) {
    match value {
        Value::String(text) if is_secret && text.len() >= SHORTEST_SECRET => {
            secrets.push(text.trim_start_matches("Bearer ").to_owned());
        }
        Value::Object(entries) => {
            for (name, value) in entries {
                // Codex's `env_key` and the like hold only the name of a variable.
                let holds_one = names_a_secret(name)
                    || ["access", "refresh", "headers", "http_headers"].contains(&&**name);
                collect_secrets(
                    value,
                    (is_secret || holds_one) && !name.starts_with("env_"),
                    secrets,
                );
            }
        }
        _ => {}
    }
}
