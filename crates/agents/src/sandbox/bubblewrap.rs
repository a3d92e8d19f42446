//! Confinement on Linux: a read-only view of the machine, with the author's files and secrets hidden.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::{Access, Actor, Area, Sandbox};
use crate::{Host, process};

/// Where a trial's folders appear.
pub(super) const ROOT: &str = "/sandbox";

/// Without a user namespace and with its capabilities, root could remount the machine writable.
const NAMESPACES: [&str; 6] = [
    "--unshare-user",
    "--unshare-pid",
    "--unshare-ipc",
    "--cap-drop",
    "ALL",
    "--new-session",
];

/// In the user's home: agents' own set-ups, and the usual places of credentials.
const PRIVATE: [&str; 19] = [
    ".claude",
    ".claude.json",
    ".agents",
    ".codex",
    ".gemini",
    ".config/opencode",
    ".local/share/opencode",
    ".ssh",
    ".gnupg",
    ".aws",
    ".azure",
    ".kube",
    ".docker",
    ".netrc",
    ".npmrc",
    ".pypirc",
    ".git-credentials",
    ".config/gcloud",
    ".config/gh",
];

pub(crate) fn probe(host: &Host) -> Result<PathBuf, String> {
    let program = host.program("bwrap").ok_or("`bwrap` is not on PATH")?;
    let view = ["--ro-bind", "/", "/", "--proc", "/proc", "--dev", "/dev"];
    process::probe(
        Command::new(&program)
            .env_clear()
            .args(NAMESPACES)
            .args(view)
            .args(["/bin/sh", "-c", ":"]),
    )?;
    Ok(program)
}

/// Bubblewrap with all its arguments but the program to run.
pub(super) fn command(
    bwrap: &Path,
    sandbox: &Sandbox<'_>,
    actor: Actor,
    access: Access,
) -> Command {
    let mut command = Command::new(bwrap);
    command
        .args(NAMESPACES)
        .args((!access.may_linger).then_some("--die-with-parent"));
    if actor == Actor::Model && !sandbox.policy.network {
        command.arg("--unshare-net");
    }
    if actor == Actor::Agent && !sandbox.policy.network && rustix::process::getuid().is_root() {
        // The agent's shell gets a namespace of its own, which a root without capabilities may not make.
        command.args(["--uid", "65534"]);
    }
    // The root is built entry by entry, since nothing could be mounted in a read-only copy of it.
    for entry in Path::new("/").read_dir().into_iter().flatten().flatten() {
        let path = entry.path();
        if ["/proc", "/dev", "/tmp", "/run", ROOT]
            .iter()
            .any(|own| path == Path::new(own))
        {
            continue;
        }
        match path.read_link() {
            Ok(target) => command.arg("--symlink").arg(target).arg(&path),
            Err(_) => command.arg("--ro-bind-try").arg(&path).arg(&path),
        };
    }
    // `/run` holds the sockets of services, such as Docker, that would act outside the sandbox.
    command.args(["--proc", "/proc", "--dev", "/dev", "--tmpfs", "/run"]);
    command
        .arg("--bind")
        .arg(sandbox.outside(Area::Temp))
        .arg("/tmp");

    let mut shown = needed_paths(sandbox, access.readable);
    let mut hidden = private_paths(sandbox.host);
    if actor == Actor::Suite {
        &mut shown
    } else {
        &mut hidden
    }
    .extend(sandbox.policy.hidden.iter().cloned());
    mount_layers(&mut command, &hidden, &shown);

    for area in Area::ALL.into_iter().filter(|area| *area != Area::Temp) {
        command
            .arg("--bind")
            .arg(sandbox.outside(area))
            .arg(sandbox.inside(area));
    }
    for (outside, inside) in access.writable {
        command.arg("--bind").arg(outside).arg(inside);
    }
    command
        .args(["--remount-ro", "/", "--chdir"])
        .arg(sandbox.inside(Area::Workspace))
        .arg("--");
    command
}

fn private_paths(host: &Host) -> Vec<PathBuf> {
    let in_home = host
        .home()
        .into_iter()
        .flat_map(|home| PRIVATE.map(|name| home.join(name)));
    let named = [
        ("CLAUDE_CONFIG_DIR", ""),
        ("CODEX_HOME", ""),
        ("GEMINI_CLI_HOME", ".gemini"),
        ("XDG_CONFIG_HOME", "opencode"),
        ("XDG_DATA_HOME", "opencode"),
    ];
    let named = named
        .into_iter()
        .filter_map(|(name, below)| Some(Path::new(host.variable(name)?).join(below)));
    // The temporary folder holds the other trials.
    in_home.chain(named).chain([host.temp_dir()]).collect()
}

/// What must stay readable even where it lies in a hidden folder.
fn needed_paths(sandbox: &Sandbox<'_>, mut paths: Vec<PathBuf>) -> Vec<PathBuf> {
    let host = sandbox.host;
    for dir in host.path_dirs() {
        // These programs are links and scripts that need the rest of their installation.
        let installation = dir
            .parent()
            .filter(|it| it.ends_with("node_modules") || it.join("pyvenv.cfg").exists());
        paths.push(installation.unwrap_or(dir).to_owned());
    }
    let certificates = super::NETWORK_VARIABLES
        .into_iter()
        .filter_map(|name| host.variable(name));
    paths.extend(certificates.map(PathBuf::from));
    paths.extend(
        host.python()
            .into_iter()
            .flat_map(|python| python.folders().map(Path::to_owned)),
    );
    paths.extend(sandbox.policy.readable.iter().cloned());
    paths.extend(["/etc/resolv.conf", "/run/current-system"].map(PathBuf::from));
    paths.push(host.own_program().to_owned());
    paths
}

/// Hides and shows paths so that the deepest one decides.
fn mount_layers(command: &mut Command, hidden: &[PathBuf], shown: &[PathBuf]) {
    let real = |path: &PathBuf| {
        path.is_absolute()
            .then(|| path.canonicalize().ok())
            .flatten()
    };
    // Sorted, so parents come before their children, and hiding before showing.
    let mut layers: BTreeSet<_> = hidden
        .iter()
        .filter_map(real)
        .map(|path| (path, false))
        .collect();
    for path in shown {
        layers.extend(
            real(path)
                .into_iter()
                .flat_map(|target| [(path.clone(), true), (target, true)]),
        );
    }
    let mut applied = vec![
        (PathBuf::from("/tmp"), false),
        (PathBuf::from("/run"), false),
    ];
    for (path, show) in layers {
        let enclosing = applied
            .iter()
            .rev()
            .find(|(parent, _)| path.starts_with(parent));
        let is_visible = enclosing.is_none_or(|(_, shown)| *shown);
        if is_visible == show || ["/", "/tmp"].iter().any(|whole| path == Path::new(whole)) {
            continue;
        }
        match (show, path.is_dir()) {
            (true, _) => command.arg("--ro-bind-try").arg(&path).arg(&path),
            (false, true) => command.arg("--tmpfs").arg(&path),
            (false, false) => command.args(["--ro-bind", "/dev/null"]).arg(&path),
        };
        applied.push((path, show));
    }
}
