//! Temporary folders that vanish, with every process started for them, however the run ends.
//!
//! Each folder has a supervisor: this same binary, waiting on a pipe from us. The pipe closes when we are
//! done or dead, even by `kill -9`. Processes are known by a marker in their environment, which survives
//! the new process groups that agents give their shells.

use std::collections::HashSet;
use std::ffi::OsString;
use std::fs::{DirBuilder, File};
use std::hash::{BuildHasher, RandomState};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use sysinfo::{Process, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind};

use crate::{Host, files};

/// The hidden subcommand that calls [`supervise`].
pub const SUBCOMMAND: &str = "supervise";
pub(crate) const MARKER: &str = "SANDBOX_ID";
/// Short, because agents put sockets below it and their paths have a length limit.
const PREFIX: &str = "skt-";
const LOCK: &str = ".skilltrial-lock";
const UNLOCKED_GRACE: Duration = Duration::from_secs(3600);

/// A supervised temporary folder. Dropping it waits for the clean-up.
pub struct Scratch {
    path: PathBuf,
    supervisor: Child,
    _lock: Option<File>,
}

impl Scratch {
    pub fn new(host: &Host) -> io::Result<Self> {
        let path = host.temp_dir().join(format!(
            "{PREFIX}{:012x}",
            RandomState::new().hash_one(0) >> 16
        ));
        // The supervisor comes first, so that there is no moment with a folder and nobody to remove it.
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
        DirBuilder::new()
            .mode(0o700)
            .create(&scratch.path)
            .map_err(|error| {
                io::Error::new(
                    error.kind(),
                    format!(
                        "cannot make a folder in {}: {error}",
                        host.temp_dir().display()
                    ),
                )
            })?;
        // Named only once it is held, or a sweep could take the folder for abandoned.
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

    /// The variable that every process of this folder must carry.
    pub(crate) fn marker(&self) -> (&'static str, &std::ffi::OsStr) {
        (MARKER, self.path.file_name().unwrap_or_default())
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        // Waiting closes the pipe first.
        if !self.supervisor.wait().is_ok_and(|status| status.success()) {
            clean_up(&self.path);
        }
    }
}

/// The supervisor's whole life.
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
        let is_ours = is_scratch(&entry.path())
            && entry
                .metadata()
                .is_ok_and(|it| it.is_dir() && it.uid() == user);
        if is_ours && is_abandoned(&entry.path()) {
            clean_up(&entry.path());
        }
    }
}

fn is_abandoned(folder: &Path) -> bool {
    match File::open(folder.join(LOCK)) {
        Ok(lock) => lock.try_lock().is_ok(),
        // It is either being made right now, or was left half made or half removed.
        Err(error) => {
            let age = || {
                folder
                    .metadata()
                    .and_then(|it| it.modified())
                    .ok()?
                    .elapsed()
                    .ok()
            };
            error.kind() == io::ErrorKind::NotFound && age().is_some_and(|age| age > UNLOCKED_GRACE)
        }
    }
}

fn is_scratch(folder: &Path) -> bool {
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
    end_all(|| marked_processes(&marker, folder));
    _ = files::remove(folder);
}

/// Ends every process below this one.
pub(crate) fn end_own_descendants() {
    let own = sysinfo::Pid::from_u32(std::process::id());
    end_all(|| {
        let mut system = System::new();
        system.refresh_processes_specifics(
            ProcessesToUpdate::All,
            true,
            ProcessRefreshKind::nothing().without_tasks(),
        );
        with_descendants(&system, |process| process.parent() == Some(own))
    });
}

fn end_all(find: impl Fn() -> HashSet<sysinfo::Pid>) {
    // Repeated, since a process may fork between our look and our signal.
    for _ in 0..200 {
        let found = find();
        if found.is_empty() {
            break;
        }
        for pid in found
            .into_iter()
            .filter_map(|pid| Pid::from_raw(i32::try_from(pid.as_u32()).ok()?))
        {
            _ = kill_process(pid, Signal::KILL);
        }
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// Live processes that carry the marker or, having emptied their environment, work in the folder; and their
/// descendants. A person's own shell in the folder has a `HOME`, and is left alone.
fn marked_processes(marker: &OsString, folder: &Path) -> HashSet<sysinfo::Pid> {
    let mut system = System::new();
    let details = ProcessRefreshKind::nothing()
        .without_tasks()
        .with_environ(UpdateKind::Always);
    system.refresh_processes_specifics(ProcessesToUpdate::All, true, details);
    let is_bare = |process: &Process| {
        !process
            .environ()
            .iter()
            .any(|it| it.as_bytes().starts_with(b"HOME="))
    };
    let bare = Vec::from_iter(
        system
            .processes()
            .values()
            .filter(|it| is_bare(it))
            .map(Process::pid),
    );
    let details = ProcessRefreshKind::nothing()
        .without_tasks()
        .with_cwd(UpdateKind::Always);
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&bare), false, details);
    with_descendants(&system, |process| {
        process.environ().contains(marker)
            || (is_bare(process) && process.cwd().is_some_and(|cwd| cwd.starts_with(folder)))
    })
}

/// The live processes that `is_marked` picks, and those below them.
fn with_descendants(
    system: &System,
    is_marked: impl Fn(&&Process) -> bool,
) -> HashSet<sysinfo::Pid> {
    let live = || {
        system
            .processes()
            .values()
            .filter(|process| process.status() != ProcessStatus::Zombie)
    };
    let mut found: HashSet<_> = live().filter(is_marked).map(Process::pid).collect();
    loop {
        let before = found.len();
        for process in live() {
            if process
                .parent()
                .is_some_and(|parent| found.contains(&parent))
            {
                found.insert(process.pid());
            }
        }
        if found.len() == before {
            return found;
        }
    }
}
