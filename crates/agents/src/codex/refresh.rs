//! Keeps a stored ChatGPT login fresh, outside the trials.
//!
//! A refresh token works once. A trial that spent it could not save its successor, or could be
//! stopped before it had, and the user would be signed out. So trials cannot refresh, and the
//! user's own Codex does it for them, in its own home.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant, SystemTime};

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use parking_lot::Mutex;
use serde_json::{Value, json};
use skilltrial_core::Cancel;

use crate::credentials::{CredentialSource, Variables, secrets_in_config};
use crate::process::{Process, ProcessEvent};
use crate::sandbox::Access;
use crate::{Host, Sandbox, user_config};

/// Where a trial's Codex is told to refresh. No request can be sent to such an address.
pub(super) const NO_REFRESH: &str = "no-refresh://in-a-trial";
/// A login is refreshed when it has less than this left, so that it outlasts the trial.
const MARGIN: Duration = Duration::from_secs(30 * 60);
/// How long Codex trusts a token that names no expiry.
const DEFAULT_LIFETIME: Duration = Duration::from_secs(8 * 24 * 60 * 60);
const TIMEOUT: Duration = Duration::from_secs(120);

pub(super) struct Refresher {
    program: PathBuf,
    /// The user's `CODEX_HOME`.
    home: PathBuf,
    /// The tokens that any trial could read. The replaced ones must still be masked.
    tokens: Mutex<BTreeSet<String>>,
}

impl Refresher {
    pub fn new(program: &Path, home: &Path) -> Self {
        Self {
            program: program.to_owned(),
            home: home.to_owned(),
            tokens: Mutex::default(),
        }
    }

    fn expires_within(&self, time: Duration) -> bool {
        let login = user_config::json(&self.home.join("auth.json"));
        self.tokens.lock().extend(secrets_in_config(&login));
        expiry(&login).is_some_and(|expiry| expiry < SystemTime::now() + time)
    }

    /// Asks Codex's app server to refresh. Only the file says whether that worked.
    fn refresh(&self, host: &Host) -> io::Result<()> {
        tracing::debug!("asking Codex to refresh its login");
        let mut command = Command::new(&self.program);
        command
            .arg("app-server")
            .env_clear()
            .envs(host.variables())
            .env("CODEX_HOME", self.home.canonicalize()?)
            .current_dir(&self.home);
        let (mut process, input) = Process::converse(&mut command)?;
        let client = json!({"name": "skilltrial", "version": env!("CARGO_PKG_VERSION")});
        // A send fails only if the program has gone, which the next read then finds.
        let send = |message: Value| _ = input.send(format!("{message}\n").into_bytes());
        send(json!({"id": "start", "method": "initialize", "params": {"clientInfo": client}}));
        send(json!({"method": "initialized"}));
        // Codex refreshes a token in its last minutes unasked, and would then do it twice.
        for (id, is_forced) in [("read", false), ("force", true)] {
            send(
                json!({"id": id, "method": "account/read", "params": {"refreshToken": is_forced}}),
            );
            wait_for_reply(&mut process, id);
            if !self.expires_within(MARGIN) {
                break;
            }
        }
        drop(input);
        process.finish();
        Ok(())
    }
}

impl CredentialSource for Refresher {
    fn prepare(&self, sandbox: &Sandbox<'_>, _: &mut Access) -> io::Result<Variables> {
        // A lock on the folder keeps out other runs as well as our other trials.
        let folder = fs_err::File::open(&self.home)?;
        if let Err(error) = folder.file().lock() {
            tracing::debug!(%error, "cannot lock Codex's home");
        }
        if self.expires_within(MARGIN) {
            self.refresh(sandbox.host)?;
        }
        if self.expires_within(Duration::ZERO) {
            return Err(io::Error::other(
                "Codex's stored login has expired, and Codex could not refresh it: run `codex login`",
            ));
        }
        Ok([("CODEX_REFRESH_TOKEN_URL_OVERRIDE".into(), NO_REFRESH.into())].into())
    }

    fn secrets(&self) -> Vec<String> {
        self.tokens.lock().iter().cloned().collect()
    }
}

/// Even a cancelled run waits, since stopping Codex now could lose the new token.
fn wait_for_reply(process: &mut Process, id: &str) {
    let started = Instant::now();
    while let ProcessEvent::Line(line) = process.next(started, TIMEOUT, &Cancel::default()) {
        if serde_json::from_slice::<Value>(&line).is_ok_and(|reply| reply["id"] == id) {
            return;
        }
    }
}

fn expiry(login: &Value) -> Option<SystemTime> {
    if let Some(claimed) = claimed_expiry(login["tokens"]["access_token"].as_str()?) {
        return Some(claimed);
    }
    let refreshed = humantime::parse_rfc3339_weak(login["last_refresh"].as_str()?).ok()?;
    refreshed.checked_add(DEFAULT_LIFETIME)
}

fn claimed_expiry(token: &str) -> Option<SystemTime> {
    let claims = BASE64_URL_SAFE_NO_PAD
        .decode(token.split('.').nth(1)?)
        .ok()?;
    let claims: Value = serde_json::from_slice(&claims).ok()?;
    SystemTime::UNIX_EPOCH.checked_add(Duration::from_secs(claims["exp"].as_u64()?))
}
