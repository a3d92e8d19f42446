//! What an agent program signs in with: variables, and files of the user's that stay in place.
//!
//! Each adapter's `login` module finds out how the user signs in and fills in [`Credentials`].

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use serde_json::Value;
use skilltrial_core::secret::{self, names_a_secret};
use skilltrial_core::{AgentKind, Cause, Code, Mount, Problem, Unmeasured};
use skilltrial_files as files;

use crate::sandbox::{Access, Actor, PROXY_VARIABLES};
use crate::{Area, Host, Sandbox, SignIn, user_config};

/// Environment variables by name.
pub(crate) type Variables = BTreeMap<String, String>;

/// The key or token that the rehearsal signs in with.
pub(crate) const DUMMY: &str = "dummy-credential-for-the-stand-in";
// The clouds' own tools keep their credentials in these folders, below the user's home.
pub(crate) const AWS_FOLDER: &str = ".aws";
pub(crate) const AZURE_FOLDER: &str = ".azure";
pub(crate) const GCLOUD_FOLDER: &str = ".config/gcloud";
/// A suite's variables that start like this could lead a rehearsal to a real provider.
const PROVIDER_PREFIXES: [&str; 9] = [
    "ANTHROPIC_",
    "AWS_",
    "AZURE_",
    "CODEX_",
    "COPILOT_",
    "GEMINI_",
    "GOOGLE_",
    "OPENAI_",
    "OPENCODE_",
];
/// Agents' files keep tokens under these keys, which do not look like a secret's name.
const SECRET_KEYS: [&str; 4] = ["access", "refresh", "headers", "http_headers"];

/// One agent program's login.
#[derive(Clone, Default)]
pub(crate) struct Credentials {
    /// How the user signs in, in words for people. It is `None` when no login was found.
    pub method: Option<String>,
    /// The login is not known to exist, since it would be in the keychain.
    pub is_assumed: bool,
    /// The provider's address, if it is not the usual one.
    pub endpoint: Option<String>,
    pub variables: Variables,
    /// The user's login file, linked below the trial's configuration. It is never copied, because
    /// a refresh in the copy could sign the user out.
    pub stored: Option<Link>,
    /// A cloud's own folder of credentials, linked below the trial's home.
    pub cloud_folder: Option<Link>,
    /// The part of the user's configuration that trials are given. It may hold keys.
    pub carried: Value,
    /// The part of `carried` that changes what the model is asked, and holds no key.
    pub tuning: Value,
    /// The part of the login that has to be made anew for each start of the agent.
    pub source: Option<Arc<dyn CredentialSource>>,
    /// These are the rehearsal's credentials, which lead only to the stand-in.
    pub is_dummy: bool,
    /// Whether a variable could redirect this agent's requests. If it is `None`, any variable
    /// that starts with a provider's name could.
    pub redirects: Option<fn(&str) -> bool>,
}

impl Credentials {
    /// The rehearsal's credentials: only the `own` variables, and the stand-in at `url` as the
    /// proxy for every other host. The stand-in forwards nothing.
    pub fn dummy(url: &str, own: &[(&str, &str)]) -> Self {
        let proxies = PROXY_VARIABLES.map(|name| (name, url));
        let switches = [
            ("NO_PROXY", "127.0.0.1"),
            ("no_proxy", "127.0.0.1"),
            ("AWS_EC2_METADATA_DISABLED", "true"),
            ("METADATA_SERVER_DETECTION", "none"),
        ];
        let pairs = proxies.iter().chain(&switches).chain(own);
        Self {
            variables: pairs
                .map(|&(name, value)| (name.to_owned(), value.to_owned()))
                .collect(),
            is_dummy: true,
            ..Self::default()
        }
    }

    /// The variables among `all` that are not empty and whose names start with one of `prefixes`.
    pub fn pick(all: &Variables, prefixes: &[&str]) -> Variables {
        all.iter()
            .filter(|(name, value)| starts_with_any(name, prefixes) && !value.is_empty())
            .map(|(name, value)| (name.clone(), value.clone()))
            .collect()
    }

    /// What the rest of the program needs to know of the login, such as the secrets to mask.
    pub fn describe(&self, agent: AgentKind) -> SignIn {
        let mut secrets = Vec::new();
        for (name, value) in &self.variables {
            secrets.extend(
                secrets_in_variable(name, value)
                    .into_iter()
                    .map(String::from),
            );
        }
        secrets.extend(secrets_in_config(&self.carried));
        let mut caveat = None;
        if let Some(stored) = &self.stored {
            secrets.extend(secrets_in_config(&user_config::json(&stored.target)));
            caveat = Some(stored_login_note(
                &agent.to_string(),
                "give the agent an API key in the environment instead",
            ));
        }
        if let Some(source) = &self.source {
            secrets.extend(source.secrets());
            caveat = caveat.or(source.caveat());
        }
        SignIn {
            method: self.method.clone(),
            is_assumed: self.is_assumed,
            tuning: self.tuning.as_object().cloned().unwrap_or_default(),
            endpoint: self.endpoint.clone(),
            secrets,
            caveat,
        }
    }

    /// A command that starts `program` in the sandbox, signed in. The program may also read the
    /// `readable` paths.
    pub fn command(
        &self,
        sandbox: &Sandbox<'_>,
        program: &Path,
        readable: Vec<PathBuf>,
    ) -> Result<Command, Unmeasured> {
        self.make_links(sandbox)
            .map_err(|error| Unmeasured::new(Cause::SetupFailed, error.to_string()))?;
        let mut access = self.access();
        access.readable.extend(readable);
        let mut variables = self.variables.clone();
        if let Some(source) = &self.source {
            let from_source = source
                .prepare(sandbox, &mut access)
                .map_err(|error| Unmeasured::new(Cause::LoginRefused, error.to_string()))?;
            variables.extend(from_source);
        }
        tracing::debug!(
            program = %program.display(),
            login = self.method,
            is_dummy = self.is_dummy,
            variable_names = ?variables.keys(),
            "signing an agent in"
        );

        let mut command = sandbox.command(Actor::Agent, program, access);
        for name in sandbox.environment().keys() {
            if self.overrules(name) {
                command.env_remove(name);
            }
        }
        command.envs(variables);
        Ok(command)
    }

    fn make_links(&self, sandbox: &Sandbox<'_>) -> io::Result<()> {
        if let Some(stored) = &self.stored {
            stored.make(sandbox, Area::Config)?;
        }
        if let Some(folder) = &self.cloud_folder {
            folder.make(sandbox, Area::Home)?;
        }
        Ok(())
    }

    /// What a confined agent must be able to reach in order to sign in.
    fn access(&self) -> Access {
        let mut access = Access::default();
        // Certificates and cloud credentials are named by path.
        for path in self.variables.values().map(Path::new) {
            if path.is_absolute() && path.is_file() {
                access.readable.push(path.to_owned());
            }
        }
        if let Some(folder) = &self.cloud_folder {
            access.readable.push(folder.target.clone());
        }
        if let Some(Link { target, .. }) = &self.stored {
            access.mounts.push(Mount::writable(target, target));
        }
        access
    }

    /// Whether a variable that a suite names must be kept from the agent. Nothing that a suite
    /// says may lead the rehearsal to a real provider.
    fn overrules(&self, name: &str) -> bool {
        self.is_dummy
            && match self.redirects {
                Some(redirects) => redirects(name),
                None => starts_with_any(name, &PROVIDER_PREFIXES),
            }
    }
}

/// A login that is more than fixed variables and links, such as a command that prints a key.
pub(crate) trait CredentialSource: Send + Sync {
    /// Makes the login reachable from a sandbox, and gives the variables that go with it.
    fn prepare(&self, sandbox: &Sandbox<'_>, access: &mut Access) -> io::Result<Variables>;

    /// The values that it has given to any trial so far, or may give.
    fn secrets(&self) -> Vec<String> {
        Vec::new()
    }

    /// What the user should know about signing in this way.
    fn caveat(&self) -> Option<Problem> {
        None
    }
}

/// A made-up login file, which the rehearsal gets in place of the user's.
pub(crate) struct DummyFile {
    /// Its path below the trial's configuration.
    pub name: &'static str,
    pub content: Value,
}

impl CredentialSource for DummyFile {
    fn prepare(&self, sandbox: &Sandbox<'_>, _: &mut Access) -> io::Result<Variables> {
        let folder = sandbox.outside(Area::Config);
        files::write_into(&folder, Path::new(self.name), self.content.to_string())?;
        Ok(Variables::new())
    }
}

/// A file or folder of the user's that appears in a trial as a symbolic link.
#[derive(Clone)]
pub(crate) struct Link {
    pub target: PathBuf,
    /// The path of the link, relative to one of the trial's folders.
    name: &'static str,
}

impl Link {
    /// A link called `name` to the real location of `file`, if that exists.
    pub fn to_file(file: &Path, name: &'static str) -> Option<Self> {
        let target = file.canonicalize().ok()?;
        Some(Self { target, name })
    }

    /// A link called `name` to what has that name in the user's home, if that exists.
    pub fn to_home(host: &Host, name: &'static str) -> Option<Self> {
        let target = host.home()?.join(name);
        target.exists().then_some(Self { target, name })
    }

    /// Makes the link in one of the trial's folders.
    pub fn make(&self, sandbox: &Sandbox<'_>, area: Area) -> io::Result<()> {
        link_into(&sandbox.outside(area), Path::new(self.name), &self.target)
    }
}

/// Makes `name`, below `root`, a link to `target`.
pub(crate) fn link_into(root: &Path, name: &Path, target: &Path) -> io::Result<()> {
    files::make_folder(root, name.parent().unwrap_or(Path::new("")))?;
    files::remove(&root.join(name))?;
    fs_err::os::unix::fs::symlink(target, root.join(name))
}

/// Tells the user that trials share their stored login, and what they could use instead.
pub(crate) fn stored_login_note(agent: &str, alternative: &str) -> Problem {
    let message = format!("trials use your stored {agent} login in place, and may refresh it");
    Problem::note(Code::StoredLogin, message).remedy(format!("for full isolation, {alternative}"))
}

/// The entries of a configuration that have one of these keys.
pub(crate) fn only_keys(config: &Value, keys: &[&str]) -> Value {
    keys.iter()
        .filter_map(|&key| Some((key, config.get(key)?.clone())))
        .collect()
}

pub(crate) fn starts_with_any(name: &str, prefixes: &[&str]) -> bool {
    prefixes.iter().any(|prefix| name.starts_with(prefix))
}

/// Custom headers count as secrets whatever their names, since gateways take their keys in them.
fn secrets_in_variable<'a>(name: &str, value: &'a str) -> Vec<&'a str> {
    let mut secrets = secret::secrets_in(name, value);
    if name.ends_with("_HEADERS") {
        secrets.push(value);
        // Copilot CLI also parts them by a backslash and an `n`.
        for header in value.lines().flat_map(|line| line.split("\\n")) {
            secrets.extend(header.rsplit([' ', ':']).next());
        }
    }
    secrets.sort_unstable();
    secrets.dedup();
    secrets
}

/// Gathers the strings of a configuration that lie under a secret's name, at any depth.
pub(crate) fn secrets_in_config(config: &Value) -> Vec<String> {
    let mut secrets = Vec::new();
    let mut pending = vec![(config, false)];
    while let Some((value, is_secret)) = pending.pop() {
        match value {
            // A shorter string there is a setting, such as `"token_type": "Bearer"`.
            Value::String(text) if is_secret && text.len() >= secret::MIN_LENGTH => {
                secrets.push(text.trim_start_matches("Bearer ").to_owned());
            }
            Value::Object(entries) => {
                for (name, value) in entries {
                    // Codex's `env_key` and the like hold only the name of a variable.
                    let names_variable = name.starts_with("env_");
                    let holds_secret = names_a_secret(name) || SECRET_KEYS.contains(&name.as_str());
                    pending.push((value, (is_secret || holds_secret) && !names_variable));
                }
            }
            _ => {}
        }
    }
    secrets
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn secrets_of(credentials: &Credentials) -> Vec<String> {
        let mut secrets = credentials.describe(AgentKind::Codex).secrets;
        secrets.sort();
        secrets
    }

    #[test]
    fn keys_headers_and_the_login_of_an_address_are_secrets() {
        let variables = [
            ("A_API_KEY", "dummy-key-1"),
            ("A_BASE_URL", "https://me:dummy-2@gateway.example"),
            ("A_HEADERS", "X-Team: Bearer dummy-key-3"),
            ("A_MODEL", "some-large-model"),
        ];
        assert_eq!(
            secrets_of(&Credentials::dummy("http://stand-in.example", &variables)),
            [
                "X-Team: Bearer dummy-key-3",
                "dummy-key-1",
                "dummy-key-3",
                "me:dummy-2"
            ]
        );
    }

    #[test]
    fn a_configuration_holds_secrets_only_under_their_names() {
        let carried = json!({"work": {
            "name": "A provider at work",
            "env_key": "WORK_API_KEY",
            "token_type": "Bearer",
            "options": {"apiKey": "dummy-key-1", "headers": {"X": "Bearer dummy-key-2"}},
        }});
        let credentials = Credentials {
            carried,
            ..Credentials::default()
        };
        assert_eq!(secrets_of(&credentials), ["dummy-key-1", "dummy-key-2"]);
    }

    #[test]
    fn only_the_rehearsal_overrules_a_suites_variables() {
        let dummy = Credentials::dummy("http://stand-in.example", &[]);
        assert!(dummy.overrules("OPENAI_BASE_URL"));
        assert!(!dummy.overrules("DATABASE_URL"));
        assert!(!Credentials::default().overrules("OPENAI_BASE_URL"));
    }
}
