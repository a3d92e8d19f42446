//! The `apiKeyHelper` of the user's settings: a command that prints a key.

use std::io;
use std::process::Command;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::{API_KEY, AUTH_TOKEN};
use crate::credentials::{CredentialSource, Variables};
use crate::sandbox::Access;
use crate::{Sandbox, process};

/// Claude Code itself keeps a helper's key for this long.
const KEY_LIFETIME: Duration = Duration::from_secs(300);

/// We run the command ourselves, outside the trial, because it may need the user's home.
pub(super) struct KeyHelper {
    command: String,
    environment: Variables,
    /// Every key that it has printed, and when. The expired ones must still be masked.
    keys: Mutex<Vec<(Instant, String)>>,
}

impl KeyHelper {
    pub fn new(command: &str, environment: Variables) -> Self {
        Self {
            command: command.to_owned(),
            environment,
            keys: Mutex::default(),
        }
    }

    /// The latest key, or a new one if that has expired.
    fn key(&self) -> io::Result<String> {
        let mut keys = self.keys.lock();
        if let Some((made, key)) = keys.last()
            && made.elapsed() < KEY_LIFETIME
        {
            return Ok(key.clone());
        }
        tracing::debug!("running the user's apiKeyHelper");
        let mut command = Command::new("/bin/sh");
        command
            .env_clear()
            .envs(&self.environment)
            .args(["-c", &self.command]);
        let printed = process::probe(&mut command)
            .map_err(|error| io::Error::other(format!("apiKeyHelper failed: {error}")))?;
        let key = printed.trim().to_owned();
        keys.push((Instant::now(), key.clone()));
        Ok(key)
    }
}

impl CredentialSource for KeyHelper {
    /// Claude Code sends a helper's key in both kinds of header, so it goes in both variables.
    fn prepare(&self, _: &Sandbox<'_>, _: &mut Access) -> io::Result<Variables> {
        let key = self.key()?;
        Ok(Variables::from([
            (API_KEY.into(), key.clone()),
            (AUTH_TOKEN.into(), key),
        ]))
    }

    fn secrets(&self) -> Vec<String> {
        let keys = self.keys.lock();
        keys.iter().map(|(_, key)| key.clone()).collect()
    }
}
