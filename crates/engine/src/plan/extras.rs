//! What a trial gets besides skills: a user, and the files of MCP servers.

use std::path::{Path, PathBuf};

use skilltrial_core::{AgentSettings, Options, Persona, Suite, SuiteKind, User, UserChoice};

use super::Arm;

/// A trigger trial is about the first choice, and gets no answer that its case does not give.
pub(super) fn default_user(suite: &Suite, options: &Options) -> Option<User> {
    let is_wanted = suite.kind == SuiteKind::Task && options.user != Some(UserChoice::None);
    is_wanted.then(|| User::Simulated(Persona::default()))
}

pub(super) fn simulates_a_user(arm: &Arm) -> bool {
    arm.agent.is_some()
        && arm
            .cases
            .iter()
            .any(|case| matches!(arm.user_of(case), Some(User::Simulated(_))))
}

/// The files that the servers' commands name, which may lie in the hidden project. A file's folder comes
/// with it, unless that holds something hidden.
pub(super) fn server_files(settings: &AgentSettings, hidden: &[PathBuf]) -> Vec<PathBuf> {
    let paths = named_by_servers(settings);
    let gives_nothing_away = |path: &&Path| !hidden.iter().any(|secret| secret.starts_with(path));
    let shown = paths
        .filter(|path| hidden.iter().any(|secret| path.starts_with(secret)))
        .filter_map(|path| {
            let folder = path.parent().filter(|_| path.is_file());
            folder.into_iter().chain([path]).find(gives_nothing_away)
        });
    shown.map(Path::to_owned).collect()
}

/// A trial depends on these: each file that a server's command names, and the folders that came with them.
pub(crate) fn server_sources(arm: &Arm) -> impl Iterator<Item = &Path> {
    let lent = arm
        .policy
        .readable
        .iter()
        .filter(|path| !arm.settings.readable_dirs.contains(path));
    named_by_servers(&arm.settings)
        .filter(|path| path.is_file())
        .chain(lent.map(PathBuf::as_path))
}

fn named_by_servers(settings: &AgentSettings) -> impl Iterator<Item = &Path> {
    let servers = settings.mcp_servers.values();
    let words = servers.flat_map(|server| {
        server["args"]
            .as_array()
            .into_iter()
            .flatten()
            .chain([&server["command"]])
    });
    words
        .filter_map(|word| word.as_str())
        .map(Path::new)
        .filter(|it| it.is_absolute() && it.exists())
}
