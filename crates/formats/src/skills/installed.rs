//! Where the user's own skills are: in their home, in the project, and in the plugins that they have enabled.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use crate::document::{Node, truth};
use crate::problems::Problems;
use crate::{document, paths};

pub struct InstalledSkills {
    /// Folders of loose skills, the one that wins a name first.
    pub folders: Vec<PathBuf>,
    pub plugins: Vec<PathBuf>,
}

pub fn find(
    cwd: &Path,
    variables: &BTreeMap<String, String>,
    problems: &Problems,
) -> InstalledSkills {
    let absolute_path = |name: &str| {
        variables
            .get(name)
            .map(PathBuf::from)
            .filter(|path| path.is_absolute())
    };
    let home = absolute_path("HOME");
    let user_config =
        absolute_path("CLAUDE_CONFIG_DIR").or_else(|| Some(home.as_ref()?.join(".claude")));
    let project = cwd
        .ancestors()
        .find(|folder| folder.join(".git").exists())
        .unwrap_or(cwd);

    let agent_folders = [
        user_config.clone(),
        Some(project.join(".claude")),
        home.map(|home| home.join(".agents")),
        Some(project.join(".agents")),
    ];
    let folders = agent_folders
        .iter()
        .flatten()
        .filter_map(|folder| paths::real(&folder.join("skills")))
        .collect();

    let enabled = enabled_plugins(user_config.as_deref(), project, problems);
    let mut plugins = Vec::new();
    if let Some(config) = user_config
        && let Some(registry) =
            load_if_present(&config.join("plugins/installed_plugins.json"), problems)
        && let Some(installed) = registry.get("plugins")
    {
        for id in enabled {
            plugins.extend(
                installed
                    .get(&id)
                    .and_then(|entry| install_path(entry, project)),
            );
        }
    }
    InstalledSkills { folders, plugins }
}

/// The ids of the plugins that Claude Code's settings turn on. A later file overrides an earlier.
fn enabled_plugins(
    user_config: Option<&Path>,
    project: &Path,
    problems: &Problems,
) -> BTreeSet<String> {
    let files = [
        user_config.map(|folder| folder.join("settings.json")),
        Some(project.join(".claude/settings.json")),
        Some(project.join(".claude/settings.local.json")),
    ];
    let mut enabled = BTreeSet::new();
    for file in files.iter().flatten() {
        let Some(settings) = load_if_present(file, problems) else {
            continue;
        };
        let switches = settings.get("enabledPlugins").map(Node::entries);
        for (id, switch) in switches.unwrap_or_default() {
            if switch.as_str().and_then(truth) == Some(true) {
                enabled.insert(id.to_string());
            } else {
                enabled.remove(&**id);
            }
        }
    }
    enabled
}

fn load_if_present(file: &Path, problems: &Problems) -> Option<Node> {
    if file.is_file() {
        document::load(file, problems)
    } else {
        None
    }
}

/// A plugin may be installed once for the user and once for each project.
fn install_path(entry: &Node, project: &Path) -> Option<PathBuf> {
    let copies = entry.one_or_many();
    let made_for = |wanted: Option<&Path>| {
        copies.iter().find(|copy| {
            copy.get("projectPath")
                .and_then(Node::as_str)
                .map(Path::new)
                == wanted
        })
    };
    let copy = made_for(Some(project))
        .or_else(|| made_for(None))
        .or(copies.first())?;
    paths::real(Path::new(copy.get("installPath")?.as_str()?))
}
