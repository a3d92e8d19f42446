//! The login that Claude Code's `/login` left, in a file or in the macOS keychain.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use serde_json::json;
use skilltrial_core::{Mount, Problem};
use skilltrial_files as files;

use crate::credentials::{
    CredentialSource, DUMMY, DummyFile, Link, Variables, link_into, stored_login_note,
};
use crate::sandbox::Access;
use crate::supervisor::Scratch;
use crate::{Area, Host, Sandbox, user_config};

/// Tells Claude Code which folder holds the login, apart from the rest of its configuration.
const FOLDER_VARIABLE: &str = "CLAUDE_SECURESTORAGE_CONFIG_DIR";
const LOGIN_FILE: &str = ".credentials.json";

/// Trials use the login in place, because a refresh in a copy would sign the user out.
pub(super) struct StoredLogin {
    folder: PathBuf,
    /// The name of the keychain's entry depends on whether a variable named the folder.
    folder_was_named: bool,
    /// Parallel trials share this folder, for the lock that lets only one of them refresh.
    locks: OnceLock<Scratch>,
}

impl StoredLogin {
    /// On macOS the login may be in the keychain, so it is assumed to exist.
    pub fn find(host: &Host, config_folder: PathBuf) -> Option<Self> {
        let named = host.variable(FOLDER_VARIABLE);
        let folder = named.map_or(config_folder, PathBuf::from);
        if !cfg!(target_os = "macos") && !folder.join(LOGIN_FILE).is_file() {
            return None;
        }
        Some(Self {
            folder,
            folder_was_named: named.is_some() || host.variable("CLAUDE_CONFIG_DIR").is_some(),
            locks: OnceLock::new(),
        })
    }

    pub fn has_file(&self) -> bool {
        self.folder.join(LOGIN_FILE).is_file()
    }

    /// Makes the login reachable from the sandbox, and gives the value of [`FOLDER_VARIABLE`].
    fn share(&self, sandbox: &Sandbox<'_>, access: &mut Access) -> io::Result<String> {
        let file = self.folder.join(LOGIN_FILE);
        if sandbox.is_bubblewrap() {
            // Only the file is shared. With the folder, a trial could plant hooks in the settings.
            let inside = sandbox.inside(Area::Config).join("login");
            let locks = self.lock_folder(sandbox.host)?;
            access.mounts.push(Mount::writable(locks, &inside));
            access
                .mounts
                .push(Mount::writable(file, inside.join(LOGIN_FILE)));
            return Ok(inside.to_string_lossy().into_owned());
        }
        if cfg!(target_os = "macos") {
            // `security` finds the login keychain through the home folder.
            if let Some(keychains) = Link::to_home(sandbox.host, "Library/Keychains") {
                keychains.make(sandbox, Area::Home)?;
                access.readable.push(keychains.target);
            }
            if !self.folder_was_named && !file.is_file() {
                let locks = self.lock_folder(sandbox.host)?;
                link_into(&sandbox.outside(Area::Home), Path::new(".claude"), &locks)?;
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
                files::write_into(scratch.path(), &Path::new("login").join(LOGIN_FILE), "")?;
                self.locks.get_or_init(|| scratch)
            }
        };
        Ok(scratch.path().join("login"))
    }
}

impl CredentialSource for StoredLogin {
    fn prepare(&self, sandbox: &Sandbox<'_>, access: &mut Access) -> io::Result<Variables> {
        let folder = self.share(sandbox, access)?;
        Ok(Variables::from([(FOLDER_VARIABLE.into(), folder)]))
    }

    /// The file is read again each time, since a trial may have refreshed the tokens.
    fn secrets(&self) -> Vec<String> {
        let file = user_config::strict_json(&self.folder.join(LOGIN_FILE));
        ["accessToken", "refreshToken"]
            .iter()
            .filter_map(|key| file["claudeAiOauth"][key].as_str())
            .map(String::from)
            .collect()
    }

    fn caveat(&self) -> Option<Problem> {
        let alternative = "set CLAUDE_CODE_OAUTH_TOKEN from `claude setup-token`";
        Some(stored_login_note("Claude Code", alternative))
    }
}

/// A made-up login for the rehearsal. A far-off expiry keeps Claude Code from refreshing it.
pub(super) fn dummy_file() -> DummyFile {
    DummyFile {
        name: LOGIN_FILE,
        content: json!({"claudeAiOauth": {
            "accessToken": DUMMY,
            "expiresAt": 4_000_000_000_000_u64,
            "scopes": ["user:inference"],
        }}),
    }
}
