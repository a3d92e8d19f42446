//! Confinement on Linux: a read-only view of the machine without the home folder and the author's files.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::{
    Access, Actor, Area, ROOT, Sandbox, credential_paths, is_loader_variable, shown_paths,
};
use crate::host::bubblewrap::NAMESPACES;

/// Bubblewrap with all its arguments but the program to run.
pub(super) fn command(
    bwrap: &Path,
    sandbox: &Sandbox<'_>,
    actor: Actor,
    access: Access,
) -> Command {
    let mut command = Command::new(bwrap);
    command.args(NAMESPACES);
    if !access.may_linger {
        command.arg("--die-with-parent");
    }
    if actor == Actor::Model && !sandbox.policy.network {
        command.arg("--unshare-net");
    }
    if actor == Actor::Agent && !sandbox.policy.network && rustix::process::getuid().is_root() {
        // The agent's shell needs its own namespace, which root may not make without capabilities.
        command.args(["--uid", "65534"]);
    }
    for (name, value) in &sandbox.policy.env {
        if is_loader_variable(name) {
            command.args(["--setenv", name, value]);
        }
    }
    mount_machine(&mut command);
    mount(
        &mut command,
        "--bind",
        &sandbox.outside(Area::Temp),
        Path::new("/tmp"),
    );

    let host = sandbox.host;
    let mut hidden = credential_paths(host);
    // The temporary folder holds the other trials.
    hidden.push(host.temp_dir());
    hidden.extend(host.home().map(Path::to_owned));
    hidden.extend(access.unreadable);
    for path in &sandbox.policy.hidden {
        let is_named = access.readable.iter().any(|named| path.starts_with(named));
        if actor != Actor::Suite || !is_named {
            hidden.push(path.clone());
        }
    }
    let mut shown = shown_paths(sandbox);
    shown.extend(access.readable);
    mount_layers(&mut command, &hidden, &shown);

    for area in Area::ALL {
        if area != Area::Temp {
            mount(
                &mut command,
                "--bind",
                &sandbox.outside(area),
                &sandbox.inside(area),
            );
        }
    }
    for extra in &access.mounts {
        let option = if extra.writable {
            "--bind"
        } else {
            "--ro-bind"
        };
        mount(&mut command, option, &extra.outside, &extra.inside);
    }
    command
        .args(["--remount-ro", "/", "--chdir"])
        .arg(sandbox.inside(Area::Workspace))
        .arg("--");
    command
}

fn mount(command: &mut Command, option: &str, source: &Path, destination: &Path) {
    command.arg(option).arg(source).arg(destination);
}

/// Builds the root entry by entry, since nothing could be mounted in a read-only copy of it.
fn mount_machine(command: &mut Command) {
    let replaced = ["/proc", "/dev", "/tmp", "/run", ROOT].map(Path::new);
    for entry in Path::new("/").read_dir().into_iter().flatten().flatten() {
        let path = entry.path();
        if replaced.contains(&path.as_path()) {
            continue;
        }
        match path.read_link() {
            Ok(target) => mount(command, "--symlink", &target, &path),
            Err(_) => mount(command, "--ro-bind-try", &path, &path),
        }
    }
    // `/run` holds the sockets of services, such as Docker, that would act outside the sandbox.
    command.args(["--proc", "/proc", "--dev", "/dev", "--tmpfs", "/run"]);
}

/// The order matters: where one path is both hidden and shown, showing comes last and wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Visibility {
    Hidden,
    Shown,
}

/// Hides and shows paths so that the deepest one decides.
fn mount_layers(command: &mut Command, hidden: &[PathBuf], shown: &[PathBuf]) {
    // The set is sorted, so parents come before their children.
    let mut layers = BTreeSet::new();
    for real in hidden.iter().filter_map(|path| real_path(path)) {
        layers.insert((real, Visibility::Hidden));
    }
    for path in shown {
        if let Some(real) = real_path(path) {
            layers.insert((path.clone(), Visibility::Shown));
            layers.insert((real, Visibility::Shown));
        }
    }
    let mut applied = vec![
        (PathBuf::from("/tmp"), Visibility::Hidden),
        (PathBuf::from("/run"), Visibility::Hidden),
    ];
    for (path, wanted) in layers {
        let enclosing = applied.iter().rfind(|(parent, _)| path.starts_with(parent));
        let current = enclosing.map_or(Visibility::Shown, |(_, visibility)| *visibility);
        if current == wanted || path == Path::new("/") || path == Path::new("/tmp") {
            continue;
        }
        if wanted == Visibility::Shown {
            mount(command, "--ro-bind-try", &path, &path);
        } else if path.is_dir() {
            command.arg("--tmpfs").arg(&path);
        } else {
            mount(command, "--ro-bind", Path::new("/dev/null"), &path);
        }
        applied.push((path, wanted));
    }
}

/// The path with its links resolved, if it is absolute and exists.
fn real_path(path: &Path) -> Option<PathBuf> {
    if !path.is_absolute() {
        return None;
    }
    path.canonicalize().ok()
}
