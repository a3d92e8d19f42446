//! How the user's Claude Code signs in, and a dummy of the same kind for the rehearsal.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use skilltrial_core::{Code, Problem, text};

use crate::agent::{endpoint, only_way_out};
use crate::sandbox::{Access, NETWORK_VARIABLES};
use crate::supervisor::Scratch;
use crate::{Area, Host, Sandbox, SignIn, files, process};

type Variables = BTreeMap<String, String>;

const CREDENTIALS: &str = ".credentials.json";
const LOGIN_FOLDER: &str = "CLAUDE_SECURESTORAGE_CONFIG_DIR";
/// At `0`, requests do not start with a hash of the prompt. Anthropic's cache ignores it, but a gateway's may not.
const ATTRIBUTION: &str = "CLAUDE_CODE_ATTRIBUTION_HEADER";
const DUMMY: &str = "dummy-credential-for-the-stand-in";
/// As long as Claude Code itself keeps a helper's key.
const HELPER_KEY_LIFE: Duration = Duration::from_secs(300);

pub(super) struct Login {
    method: Method,
    variables: Variables,
    /// Set for the rehearsal, where nothing that a suite says may redirect a request.
    is_dummy: bool,
}

enum Method {
    Bedrock,
    Vertex,
    Foundry,
    /// The variable that holds it.
    Token(&'static str),
    Helper(Helper),
    Stored(Stored),
    DummyStored,
    None,
}

/// The `apiKeyHelper` of the user's settings. We run it, because it may need their home.
struct Helper {
    command: String,
    environment: Variables,
    keys: Mutex<Vec<(Instant, String)>>,
}

/// The login that `/login` left, in a file or the macOS keychain. It is used in place: a refresh in a copy
/// would sign the user out.
struct Stored {
    folder: PathBuf,
    /// The keychain entry's name depends on whether a folder was named.
    folder_was_named: bool,
    /// Where parallel trials keep the lock that lets only one of them refresh.
    locks: OnceLock<Scratch>,
}

impl Login {
    pub fn detect(host: &Host) -> Self {
        let named_config = host.variable("CLAUDE_CONFIG_DIR").map(PathBuf::from);
        let home = host.home().unwrap_or(Path::new("/nonexistent"));
        let config = named_config.clone().unwrap_or_else(|| home.join(".claude"));
        // Trials do not read the user's settings, but gateways and clouds are often set up only there.
        let settings = read_json(&config.join("settings.json"));
        let mut all = host.variables().clone();
        for (name, value) in settings["env"].as_object().into_iter().flatten() {
            all.insert(
                name.clone(),
                value
                    .as_str()
                    .map_or_else(|| value.to_string(), String::from),
            );
        }
        all.retain(|_, value| !value.is_empty());
        if let Some(model) = settings["model"].as_str() {
            all.entry("ANTHROPIC_MODEL".into())
                .or_insert_with(|| model.to_owned());
        }

        let is_on = |name: &str| {
            all.get(name)
                .is_some_and(|value| !["0", "false"].contains(&value.as_str()))
        };
        let tokens = [
            "ANTHROPIC_AUTH_TOKEN",
            "ANTHROPIC_API_KEY",
            "CLAUDE_CODE_OAUTH_TOKEN",
        ];
        let named_folder = host
            .variable(LOGIN_FOLDER)
            .map(PathBuf::from)
            .or(named_config.clone());
        let folder = named_folder.clone().unwrap_or(config);
        let state = || read_json(&named_config.as_deref().unwrap_or(home).join(".claude.json"));
        let method = if is_on("CLAUDE_CODE_USE_BEDROCK") {
            Method::Bedrock
        } else if is_on("CLAUDE_CODE_USE_VERTEX") {
            Method::Vertex
        } else if is_on("CLAUDE_CODE_USE_FOUNDRY") {
            Method::Foundry
        } else if let Some(name) = tokens.into_iter().find(|name| all.contains_key(*name)) {
            Method::Token(name)
        } else if let Some(command) = settings["apiKeyHelper"].as_str() {
            Method::Helper(Helper {
                command: command.to_owned(),
                environment: all.clone(),
                keys: Mutex::default(),
            })
        } else if let Some(key) = state()["primaryApiKey"].as_str() {
            all.insert("ANTHROPIC_API_KEY".into(), key.to_owned());
            Method::Token("ANTHROPIC_API_KEY")
        } else if cfg!(target_os = "macos") || folder.join(CREDENTIALS).is_file() {
            Method::Stored(Stored {
                folder,
                folder_was_named: named_folder.is_some(),
                locks: OnceLock::new(),
            })
        } else {
            Method::None
        };
        let has_key = matches!(
            method,
            Method::Helper(_) | Method::Token("ANTHROPIC_AUTH_TOKEN" | "ANTHROPIC_API_KEY")
        );
        if has_key && all.contains_key("ANTHROPIC_BASE_URL") {
            all.entry(ATTRIBUTION.into()).or_insert_with(|| "0".into());
        }
        all.retain(|name, _| method.needs(name));
        Self {
            method,
            variables: all,
            is_dummy: false,
        }
    }

    /// Keeps only what chooses a model. Every address leads to the stand-in, which forwards nothing.
    pub fn dummy(&self, url: &str) -> Self {
        let mut variables = self.variables.clone();
        variables.retain(|name, _| {
            name.ends_with("_MODEL") || name.contains("REGION") || name.ends_with("_BETAS")
        });
        let (method, own): (_, &[(&str, &str)]) = match self.method {
            Method::Bedrock => (
                Method::Bedrock,
                &[
                    ("CLAUDE_CODE_USE_BEDROCK", "1"),
                    ("CLAUDE_CODE_SKIP_BEDROCK_AUTH", "1"),
                    ("AWS_ENDPOINT_URL", url),
                ],
            ),
            Method::Vertex => (
                Method::Vertex,
                &[
                    ("CLAUDE_CODE_USE_VERTEX", "1"),
                    ("CLAUDE_CODE_SKIP_VERTEX_AUTH", "1"),
                    ("ANTHROPIC_VERTEX_PROJECT_ID", "rehearsal"),
                ],
            ),
            Method::Token(name) => (Method::Token(name), &[(name, DUMMY)]),
            Method::Stored(_) | Method::DummyStored => (Method::DummyStored, &[]),
            Method::Foundry | Method::Helper(_) | Method::None => (
                Method::Token("ANTHROPIC_API_KEY"),
                &[("ANTHROPIC_API_KEY", DUMMY)],
            ),
        };
        let addresses = [
            "ANTHROPIC_BASE_URL",
            "ANTHROPIC_BEDROCK_BASE_URL",
            "ANTHROPIC_VERTEX_BASE_URL",
        ];
        let pairs = addresses
            .into_iter()
            .map(|name| (name, url))
            .chain(only_way_out(url));
        variables.extend(
            pairs
                .chain(own.iter().copied())
                .map(|(name, value)| (name.to_owned(), value.to_owned())),
        );
        Self {
            method,
            variables,
            is_dummy: true,
        }
    }

    /// Whether a variable that a suite names must be kept from the agent.
    pub fn overrules(&self, name: &str) -> bool {
        self.is_dummy
            && [Method::Bedrock, Method::Vertex, Method::Foundry]
                .iter()
                .any(|method| method.needs(name))
    }

    /// Variables that must also win over those in a workspace's own settings.
    pub fn enforced(&self) -> Option<&Variables> {
        self.is_dummy.then_some(&self.variables)
    }

    pub fn describe(&self) -> SignIn {
        let named = self
            .variables
            .iter()
            .filter(|(name, _)| text::names_a_secret(name));
        let mut secrets: Vec<String> = named.map(|(_, value)| value.clone()).collect();
        let headers = self
            .variables
            .get("ANTHROPIC_CUSTOM_HEADERS")
            .into_iter()
            .flat_map(|headers| headers.lines());
        secrets.extend(
            headers.filter_map(|header| Some(header.rsplit([' ', ':']).next()?.to_owned())),
        );
        let endpoint = endpoint(&self.variables);
        let mut caveat = None;
        let method = match &self.method {
            Method::Bedrock => "Amazon Bedrock",
            Method::Vertex => "Google Vertex AI",
            Method::Foundry => "Microsoft Foundry",
            Method::Token(name) => name,
            Method::Helper(helper) => {
                secrets.extend(helper.keys().iter().map(|(_, key)| key.clone()));
                "apiKeyHelper"
            }
            Method::Stored(stored) => {
                secrets.extend(stored.tokens());
                let message =
                    "trials use your stored Claude Code login in place, and may refresh it";
                let remedy =
                    "for full isolation, set CLAUDE_CODE_OAUTH_TOKEN from `claude setup-token`";
                caveat = Some(Problem::note(Code::StoredLogin, message).remedy(remedy));
                "the stored login"
            }
            Method::DummyStored | Method::None => {
                return SignIn {
                    method: None,
                    endpoint,
                    secrets,
                    caveat,
                };
            }
        };
        SignIn {
            method: Some(method.to_owned()),
            endpoint,
            secrets,
            caveat,
        }
    }

    /// Makes the login reachable from a sandbox, and gives the variables that go with it.
    pub fn prepare(&self, sandbox: &Sandbox<'_>, access: &mut Access) -> io::Result<Variables> {
        let mut variables = self.variables.clone();
        // Certificates and cloud credentials are named by path.
        access.readable.extend(
            variables
                .values()
                .map(PathBuf::from)
                .filter(|path| path.is_absolute() && path.is_file()),
        );
        match &self.method {
            _ if self.is_dummy && !matches!(self.method, Method::DummyStored) => {}
            Method::Bedrock => link_from_home(sandbox, ".aws", access)?,
            Method::Vertex => link_from_home(sandbox, ".config/gcloud", access)?,
            Method::Foundry => link_from_home(sandbox, ".azure", access)?,
            Method::Helper(helper) => {
                let key = helper.key()?;
                variables.extend(
                    ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"]
                        .map(|name| (name.into(), key.clone())),
                );
            }
            Method::Stored(stored) => {
                _ = variables.insert(LOGIN_FOLDER.into(), stored.share(sandbox, access)?)
            }
            Method::DummyStored => {
                let token = json!({"accessToken": DUMMY, "expiresAt": 4_000_000_000_000_u64, "scopes": ["user:inference"]});
                let content = json!({ "claudeAiOauth": token }).to_string();
                files::write_into(
                    &sandbox.outside(Area::Config),
                    Path::new(CREDENTIALS),
                    content,
                )?;
            }
            Method::Token(_) | Method::None => {}
        }
        Ok(variables)
    }
}

impl Method {
    /// Whether signing in this way reads the variable.
    fn needs(&self, name: &str) -> bool {
        let common = [
            "ANTHROPIC_",
            "CLAUDE_CODE_OAUTH_",
            "CLAUDE_CODE_CLIENT_",
            "CLAUDE_CODE_DISABLE_EXPERIMENTAL_BETAS",
            ATTRIBUTION,
        ];
        let own: &[&str] = match self {
            Self::Bedrock => &[
                "AWS_",
                "CLAUDE_CODE_USE_",
                "CLAUDE_CODE_SKIP_BEDROCK_",
                "CLAUDE_CODE_SKIP_MANTLE_",
            ],
            Self::Vertex => &[
                "GOOGLE_",
                "GCLOUD_",
                "CLOUDSDK_",
                "CLOUD_ML_",
                "VERTEX_",
                "CLAUDE_CODE_USE_VERTEX",
                "CLAUDE_CODE_SKIP_VERTEX_",
            ],
            Self::Foundry => &[
                "AZURE_",
                "CLAUDE_CODE_USE_FOUNDRY",
                "CLAUDE_CODE_SKIP_FOUNDRY_",
            ],
            _ => &[],
        };
        common
            .iter()
            .chain(own)
            .any(|prefix| name.starts_with(prefix))
            || NETWORK_VARIABLES.contains(&name)
    }
}

impl Helper {
    fn keys(&self) -> std::sync::MutexGuard<'_, Vec<(Instant, String)>> {
        self.keys.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn key(&self) -> io::Result<String> {
        let mut keys = self.keys();
        if let Some((_, key)) = keys
            .last()
            .filter(|(made, _)| made.elapsed() < HELPER_KEY_LIFE)
        {
            return Ok(key.clone());
        }
        let printed = process::probe(
            Command::new("/bin/sh")
                .env_clear()
                .envs(&self.environment)
                .args(["-c", &self.command]),
        )
        .map_err(|error| io::Error::other(format!("apiKeyHelper failed: {error}")))?;
        keys.push((Instant::now(), printed.trim().to_owned()));
        Ok(printed.trim().to_owned())
    }
}

impl Stored {
    fn tokens(&self) -> Vec<String> {
        let login = &read_json(&self.folder.join(CREDENTIALS))["claudeAiOauth"];
        ["accessToken", "refreshToken"]
            .iter()
            .filter_map(|key| Some(login[key].as_str()?.to_owned()))
            .collect()
    }

    /// Gives the value of [`LOGIN_FOLDER`] for this sandbox.
    fn share(&self, sandbox: &Sandbox<'_>, access: &mut Access) -> io::Result<String> {
        if sandbox.is_bubblewrap() {
            // Only the file: with the whole folder, a trial could plant hooks in the user's settings.
            let inside = sandbox.inside(Area::Config).join("login");
            access
                .writable
                .push((self.lock_folder(sandbox.host)?, inside.clone()));
            access
                .writable
                .push((self.folder.join(CREDENTIALS), inside.join(CREDENTIALS)));
            return Ok(inside.to_string_lossy().into_owned());
        }
        if cfg!(target_os = "macos") {
            // `security` finds the login keychain through the home folder.
            link_from_home(sandbox, "Library/Keychains", access)?;
            if !self.folder_was_named && !self.folder.join(CREDENTIALS).is_file() {
                fs_err::os::unix::fs::symlink(
                    self.lock_folder(sandbox.host)?,
                    sandbox.outside(Area::Home).join(".claude"),
                )?;
                return Ok(String::new());
            }
        }
        Ok(self.folder.to_string_lossy().into_owned())
    }

    fn lock_folder(&self, host: &Host) -> io::Result<PathBuf> {
        let scratch = match self.locks.get() {
            Some(scratch) => scratch,
            None => {
                let scratch = Scratch::new(host)?;
                files::write_into(scratch.path(), &Path::new("login").join(CREDENTIALS), "")?;
                self.locks.get_or_init(|| scratch)
            }
        };
        Ok(scratch.path().join("login"))
    }
}

fn link_from_home(sandbox: &Sandbox<'_>, relative: &str, access: &mut Access) -> io::Result<()> {
    let Some(real) = sandbox
        .host
        .home()
        .map(|home| home.join(relative))
        .filter(|real| real.exists())
    else {
        return Ok(());
    };
    let home = sandbox.outside(Area::Home);
    files::make_folder(&home, Path::new(relative).parent().unwrap_or(Path::new("")))?;
    files::remove(&home.join(relative))?;
    fs_err::os::unix::fs::symlink(&real, home.join(relative))?;
    access.readable.push(real);
    Ok(())
}

/// Null for a file that is missing or broken, which Claude Code ignores too.
fn read_json(path: &Path) -> Value {
    std::fs::read(path)
        .ok()
        .and_then(|bytes| serde_json::from_slice(&bytes).ok())
        .unwrap_or_default()
}
