//! Temporary folders that vanish, with every process started for them, however the run ends.
//!
//! Each folder has a supervisor: this same binary, waiting on a pipe from us. The pipe closes when
//! we are done or dead, even by `kill -9`. Processes are known by a marker in their environment,
//! which survives the new process groups that agents give their shells.

mod kill;

use std::ffi::{OsStr, OsString};
use std::fs::{DirBuilder, File};
use std::hash::{BuildHasher, RandomState};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::time::Duration;

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use skilltrial_files as files;

use crate::Host;
pub(crate) use kill::end_own_descendants;

/// The hidden subcommand that calls [`supervise`].
pub const SUBCOMMAND: &str = "supervise";
/// The variable that marks a folder's processes. Its value is the folder's name.
pub(crate) const MARKER: &str = "SANDBOX_ID";
/// A folder's name is short, because agents put sockets below it, whose paths have a length limit.
const PREFIX: &str = "skt-";
/// The owner of a folder holds a lock on this file in it.
const LOCK: &str = ".skilltrial-lock";
/// A folder with no lock file counts as abandoned once it is this old.
const UNLOCKED_GRACE: Duration = Duration::from_secs(3600);

/// A supervised temporary folder. Dropping it waits for the clean-up.
pub struct Scratch {
    path: PathBuf,
    supervisor: Child,
    _lock: Option<File>,
}

impl Scratch {
    pub fn new(host: &Host) -> io::Result<Self> {
        let parent = host.temp_dir();
        let id = RandomState::new().hash_one(0) >> 16;
        let path = parent.join(format!("{PREFIX}{id:012x}"));
        // The supervisor starts first, so that the folder never exists with nobody to remove it.
        let supervisor = Command::new(host.own_program())
            .arg(SUBCOMMAND)
            .arg(&path)
            .env_clear()
            .current_dir("/")
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()?;
        let mut scratch = Self {
            path,
            supervisor,
            _lock: None,
        };
        if let Err(error) = DirBuilder::new().mode(0o700).create(&scratch.path) {
            let message = format!("cannot make a folder in {}: {error}", parent.display());
            return Err(io::Error::new(error.kind(), message));
        }
        // The lock gets its name only once it is held, or a sweep could take the folder for
        // abandoned.
        let unnamed = scratch.path.join("lock");
        let lock = File::create(&unnamed)?;
        lock.lock()?;
        fs_err::rename(unnamed, scratch.path.join(LOCK))?;
        scratch._lock = Some(lock);
        Ok(scratch)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The name and value of the variable that every process of this folder must carry.
    pub(crate) fn marker(&self) -> (&'static str, &OsStr) {
        (MARKER, self.path.file_name().unwrap_or_default())
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        // `wait` closes the pipe first, which tells the supervisor to clean up.
        if !self.supervisor.wait().is_ok_and(|status| status.success()) {
            clean_up(&self.path);
        }
    }
}

/// The main function of a supervisor: waits for its standard input to close, then cleans up.
pub fn supervise(folder: &Path) -> io::Result<()> {
    for signal in [SIGHUP, SIGINT, SIGTERM] {
        // A signal to the whole session must not end us before the clean-up.
        signal_hook::flag::register(signal, Arc::default())?;
    }
    let waited = io::copy(&mut io::stdin().lock(), &mut io::sink());
    clean_up(folder);
    waited.map(drop)
}

/// Removes what is left of runs that died together with their supervisors.
pub fn sweep(host: &Host) {
    let user = rustix::process::getuid().as_raw();
    for entry in host.temp_dir().read_dir().into_iter().flatten().flatten() {
        let folder = entry.path();
        let is_ours = is_scratch(&folder)
            && entry
                .metadata()
                .is_ok_and(|metadata| metadata.is_dir() && metadata.uid() == user);
        if is_ours && is_abandoned(&folder) {
            tracing::debug!(folder = %folder.display(), "removing an abandoned temporary folder");
            clean_up(&folder);
        }
    }
}

fn is_abandoned(folder: &Path) -> bool {
    match File::open(folder.join(LOCK)) {
        Ok(lock) => lock.try_lock().is_ok(),
        // The folder is either being made right now, or was left half made or half removed.
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            age(folder).is_some_and(|age| age > UNLOCKED_GRACE)
        }
        Err(_) => false,
    }
}

fn age(folder: &Path) -> Option<Duration> {
    folder.metadata().ok()?.modified().ok()?.elapsed().ok()
}

/// Whether the folder has a name that [`Scratch::new`] could have given it.
pub(crate) fn is_scratch(folder: &Path) -> bool {
    let id = folder
        .file_name()
        .and_then(|name| name.to_str()?.strip_prefix(PREFIX));
    id.is_some_and(|id| id.len() == 12 && id.bytes().all(|byte| byte.is_ascii_hexdigit()))
}

fn clean_up(folder: &Path) {
    if !is_scratch(folder) {
        return;
    }
    let mut marker = OsString::from(format!("{MARKER}="));
    marker.push(folder.file_name().unwrap_or_default());
    kill::end_marked(&marker, folder);
    _ = files::remove(folder);
}
