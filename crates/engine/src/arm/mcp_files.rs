//! The author's files that a trial's MCP servers run from.

use std::path::{Path, PathBuf};

use skilltrial_agents::Policy;
use skilltrial_core::AgentSettings;

/// The files that the servers' commands name and that lie in a hidden folder. A file's folder is
/// revealed with it, unless that would reveal something that is hidden in its own right.
pub(crate) fn server_files_to_reveal(settings: &AgentSettings, hidden: &[PathBuf]) -> Vec<PathBuf> {
    let is_hidden = |path: &&Path| hidden.iter().any(|folder| path.starts_with(folder));
    let can_reveal = |path: &Path| !hidden.iter().any(|folder| folder.starts_with(path));
    let mut revealed = Vec::new();
    for path in named_by_servers(settings).filter(is_hidden) {
        match path.parent() {
            Some(folder) if path.is_file() && can_reveal(folder) => {
                revealed.push(folder.to_owned())
            }
            _ if can_reveal(path) => revealed.push(path.to_owned()),
            _ => {}
        }
    }
    revealed
}

/// Each file that a server's command names, and the folders that were revealed with them.
pub(crate) fn server_sources<'a>(
    settings: &'a AgentSettings,
    policy: &'a Policy,
) -> impl Iterator<Item = &'a Path> {
    let revealed = policy
        .readable
        .iter()
        .filter(|path| !settings.readable_dirs.contains(path));
    named_by_servers(settings)
        .filter(|path| path.is_file())
        .chain(revealed.map(PathBuf::as_path))
}

fn named_by_servers(settings: &AgentSettings) -> impl Iterator<Item = &Path> {
    let words = settings.mcp_servers.values().flat_map(|server| {
        let arguments = server["args"].as_array().into_iter().flatten();
        arguments.chain([&server["command"]])
    });
    words
        .filter_map(|word| word.as_str())
        .map(Path::new)
        .filter(|path| path.is_absolute() && path.exists())
}
