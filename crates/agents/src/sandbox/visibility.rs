//! Which of the machine's files a confined trial may read. The home folder is hidden, and only the
//! programs in it and what the suite names are shown.

use std::path::{Path, PathBuf};

use skilltrial_files::real_path;

use super::environment::TOOLCHAIN_HOMES;
use super::{Sandbox, network};
use crate::{AgentSpec, Host};

/// The usual places of credentials in the user's home. Agents' own are in their [`AgentSpec`].
const CREDENTIALS: [&str; 18] = [
    ".ssh",
    ".gnupg",
    ".aws",
    ".azure",
    ".kube",
    ".docker",
    ".env",
    ".netrc",
    ".npmrc",
    ".pgpass",
    ".pypirc",
    ".git-credentials",
    ".vault-token",
    ".cargo/credentials.toml",
    ".config/gcloud",
    ".config/gh",
    ".config/git/credentials",
    ".local/share/keyrings",
];

/// Programs on `PATH` start others from these folders of the home, without a link that says so.
const OTHER_TOOLCHAINS: [&str; 3] = [".rbenv", ".nodenv", ".local/share/uv/python"];

/// The places of the user's logins and keys. No suite can have them shown.
pub(crate) fn credential_paths(host: &Host) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    if let Some(home) = host.home() {
        paths.extend(CREDENTIALS.map(|name| home.join(name)));
    }
    for agent in AgentSpec::all() {
        if let Some(home) = host.home() {
            paths.extend(agent.private_paths.iter().map(|name| home.join(name)));
        }
        for (variable, below) in agent.home_variables {
            if let Some(folder) = host.variable(variable) {
                paths.push(Path::new(folder).join(below));
            }
        }
    }
    paths
}

/// Whether a path that a suite names may be shown to its trials.
pub fn can_be_shown(path: &Path, host: &Host) -> bool {
    let path = real_path(path);
    let holds_home = host
        .home()
        .is_some_and(|home| real_path(home).starts_with(&path));
    let is_inside = |credentials: &PathBuf| path.starts_with(real_path(credentials));
    !holds_home && !credential_paths(host).iter().any(is_inside)
}

/// What every command of a trial may read, even where it lies in a hidden folder.
pub(crate) fn shown_paths(sandbox: &Sandbox<'_>) -> Vec<PathBuf> {
    let host = sandbox.host;
    let mut paths = program_paths(host);
    paths.extend(network::certificates(host));
    paths.extend(["/etc/resolv.conf", "/run/current-system"].map(PathBuf::from));
    paths.push(host.own_program().to_owned());
    let policy = &sandbox.policy;
    for path in policy.readable.iter().chain(&policy.home_paths) {
        if can_be_shown(path, host) {
            paths.push(path.clone());
        }
    }
    paths
}

/// The folders on `PATH`, with the installations that their programs belong to.
fn program_paths(host: &Host) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    for dir in host.path_dirs() {
        paths.push(installation_of(dir, host).unwrap_or(dir).to_owned());
        if host.home().is_some_and(|home| dir.starts_with(home)) {
            paths.extend(linked_programs(dir, host));
        }
    }
    if let Some(python) = host.python() {
        paths.extend(python.folders().map(Path::to_owned));
    }
    for (variable, default) in TOOLCHAIN_HOMES {
        paths.push(host.folder_named_by(variable, default));
    }
    if let Some(home) = host.home() {
        paths.extend(OTHER_TOOLCHAINS.map(|name| home.join(name)));
        paths.retain(|path| !home.starts_with(path));
    }
    paths
}

/// Where the links in a folder of programs lead. pipx, uv and npm install programs so.
fn linked_programs(dir: &Path, host: &Host) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    for entry in dir.read_dir().into_iter().flatten().flatten() {
        if !entry.path().is_symlink() {
            continue;
        }
        let program = real_path(&entry.path());
        if !program.is_file() {
            continue;
        }
        let packages = program
            .ancestors()
            .filter(|above| above.ends_with("node_modules"));
        let installation = packages
            .last()
            .or_else(|| installation_of(program.parent()?, host));
        paths.push(installation.unwrap_or(&program).to_owned());
    }
    paths
}

/// The folder above a folder of programs, if the programs need it and it holds nothing private.
fn installation_of<'a>(programs: &'a Path, host: &Host) -> Option<&'a Path> {
    let parent = programs.parent()?;
    let has = |name: &str| parent.join(name).exists();
    if parent.ends_with("node_modules") || has("pyvenv.cfg") {
        return Some(parent);
    }
    let home = host.home()?;
    // A project can have `bin` and `lib` too, and `~/.local` holds the data of every program.
    let is_private = parent == home || parent == home.join(".local") || has(".git") || has(".env");
    if parent.starts_with(home) && !is_private && (has("lib") || has("libexec")) {
        Some(parent)
    } else {
        None
    }
}
