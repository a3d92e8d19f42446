//! Finds the processes that a trial left running, and kills them.

use std::collections::HashSet;
use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::time::Duration;

use rustix::process::{Signal, kill_process};
use sysinfo::{
    Pid, Process, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind,
};

/// Ends the processes whose environment holds `marker` (as `NAME=value`), those that emptied their
/// environment and work in `folder`, and the descendants of both.
pub(super) fn end_marked(marker: &OsString, folder: &Path) {
    end_all(|| marked_processes(marker, folder));
}

/// Ends every process below this one.
pub(crate) fn end_own_descendants() {
    let own = Pid::from_u32(std::process::id());
    end_all(|| {
        let mut system = System::new();
        system.refresh_processes_specifics(ProcessesToUpdate::All, true, no_details());
        with_descendants(&system, |process| process.parent() == Some(own))
    });
}

fn end_all(find: impl Fn() -> HashSet<Pid>) {
    // One round is not enough, since a process may fork between our look and our signal.
    for _ in 0..200 {
        let found = find();
        if found.is_empty() {
            break;
        }
        for pid in found {
            if let Ok(raw) = i32::try_from(pid.as_u32())
                && let Some(pid) = rustix::process::Pid::from_raw(raw)
            {
                _ = kill_process(pid, Signal::KILL);
            }
        }
        std::thread::sleep(Duration::from_millis(10));
    }
}

fn marked_processes(marker: &OsString, folder: &Path) -> HashSet<Pid> {
    let mut system = System::new();
    let environment = no_details().with_environ(UpdateKind::Always);
    system.refresh_processes_specifics(ProcessesToUpdate::All, true, environment);
    let homeless: Vec<Pid> = system
        .processes()
        .values()
        .filter(|process| !has_home(process))
        .map(Process::pid)
        .collect();
    let working_folder = no_details().with_cwd(UpdateKind::Always);
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&homeless), false, working_folder);
    with_descendants(&system, |process| {
        let works_in_folder = process.cwd().is_some_and(|cwd| cwd.starts_with(folder));
        // A person's own shell in the folder has a `HOME`, and is left alone.
        process.environ().contains(marker) || (works_in_folder && !has_home(process))
    })
}

fn has_home(process: &Process) -> bool {
    let mut variables = process.environ().iter();
    variables.any(|variable| variable.as_bytes().starts_with(b"HOME="))
}

fn no_details() -> ProcessRefreshKind {
    ProcessRefreshKind::nothing().without_tasks()
}

/// The live processes that `is_marked` picks, and those below them.
fn with_descendants(system: &System, is_marked: impl Fn(&Process) -> bool) -> HashSet<Pid> {
    let live: Vec<&Process> = system
        .processes()
        .values()
        .filter(|process| process.status() != ProcessStatus::Zombie)
        .collect();
    let mut found: HashSet<Pid> = live
        .iter()
        .filter(|process| is_marked(process))
        .map(|process| process.pid())
        .collect();
    loop {
        let before = found.len();
        for process in &live {
            if let Some(parent) = process.parent()
                && found.contains(&parent)
            {
                found.insert(process.pid());
            }
        }
        if found.len() == before {
            return found;
        }
    }
}
