//! Where the user's own skills are: in their home, in the project, and in the plugins that they have enabled.

use std::collections::BTreeMap;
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
    let place = |name: &str| {
        variables
            .get(name)
            .map(PathBuf::from)
            .filter(|path| path.is_absolute())
    };
    let home = place("HOME");
    let claude = place("CLAUDE_CONFIG_DIR").or_else(|| Some(home.as_ref()?.join(".claude")));
    let project = cwd
        .ancestors()
        .find(|folder| folder.join(".git").exists())
        .unwrap_or(cwd);
    let claude_homes: Vec<_> = claude
        .iter()
        .cloned()
        .chain([project.join(".claude")])
        .collect();
    let shared_homes = home
        .iter()
        .map(PathBuf::as_path)
        .chain([project])
        .map(|base| base.join(".agents"));
    let homes = claude_homes.iter().cloned().chain(shared_homes);
    let folders = homes
        .filter_map(|home| paths::real(&home.join("skills")))
        .collect();

    let load = |file: PathBuf| {
        file.is_file()
            .then(|| document::load(&file, problems))
            .flatten()
    };
    let files = claude_homes.iter().map(|home| home.join("settings.json"));
    let mut enabled = BTreeMap::new();
    for settings in files
        .chain([project.join(".claude/settings.local.json")])
        .filter_map(load)
    {
        let switches = settings
            .get("enabledPlugins")
            .map(Node::entries)
            .unwrap_or_default();
        enabled.extend(
            switches
                .iter()
                .map(|(id, on)| (id.to_string(), on.as_str().and_then(truth))),
        );
    }
    let registry = claude.and_then(|claude| load(claude.join("plugins/installed_plugins.json")));
    let root_of = |id: &str| install_path(registry.as_ref()?.get("plugins")?.get(id)?, project);
    let plugins = enabled
        .iter()
        .filter(|(_, on)| **on == Some(true))
        .filter_map(|(id, _)| root_of(id));
    InstalledSkills {
        folders,
        plugins: plugins.collect(),
    }
}

/// A plugin may be installed once for the user and once for each project.
fn install_path(entry: &Node, project: &Path) -> Option<PathBuf> {
    let copies = entry.as_list().unwrap_or(std::slice::from_ref(entry));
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
