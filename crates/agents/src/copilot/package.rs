//! One unpacked copy of Copilot CLI for all trials. The program is an archive that unpacks over
//! 200 MB into every new home, which takes longer than a short trial does.

use std::path::PathBuf;
use std::process::Command;
use std::sync::OnceLock;

use crate::headless::Launch;
use crate::installation::Installation;
use crate::supervisor::Scratch;
use crate::{Host, Sandbox, process};

const CACHE_VARIABLE: &str = "COPILOT_PKG_CACHE_HOME";
/// It lies below the temporary folder, so that trials are shown nothing else of that.
const CACHE_FOLDER: &str = "cache";

pub(super) struct UnpackedPackage {
    program: PathBuf,
    /// It is made for the first start. If that fails, each trial unpacks a copy of its own.
    folder: OnceLock<Option<Scratch>>,
}

impl UnpackedPackage {
    pub fn of(installation: &Installation) -> Self {
        Self {
            program: installation.program.clone(),
            folder: OnceLock::new(),
        }
    }

    /// Has the program start from the shared copy, unless it is the program of a container's image.
    pub fn share(&self, launch: &mut Launch, sandbox: &Sandbox<'_>) {
        if sandbox.policy.image.is_some() {
            return;
        }
        if let Some(folder) = self.folder.get_or_init(|| self.unpack(sandbox.host)) {
            let cache = folder.path().join(CACHE_FOLDER);
            launch.set(CACHE_VARIABLE, cache.to_string_lossy());
            launch.readable.push(cache);
        }
    }

    fn unpack(&self, host: &Host) -> Option<Scratch> {
        let folder = Scratch::new(host).ok()?;
        let mut command = Command::new(&self.program);
        command
            .args(["--version", "--no-auto-update"])
            .current_dir(folder.path())
            .env_clear()
            .envs(host.variables_named(["PATH"]))
            .envs([folder.marker()])
            .env("HOME", folder.path())
            .env(CACHE_VARIABLE, folder.path().join(CACHE_FOLDER));
        if let Err(error) = process::probe(&mut command) {
            tracing::debug!(error, "copilot did not unpack itself");
            return None;
        }
        folder.path().join(CACHE_FOLDER).is_dir().then_some(folder)
    }
}
