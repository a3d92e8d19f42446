//! A plugin that has no manifest, and is declared only by an entry of a marketplace file.

use std::path::{Path, PathBuf};

use serde_json::Value;
use skilltrial_core::{Plugin, Skill};

use super::plugin;
use super::skill::skills_in;
use crate::document::{self, Node};
use crate::paths;
use crate::problems::Problems;

const MARKETPLACE: &str = ".claude-plugin/marketplace.json";
/// These keys of an entry mean the same in a manifest.
const MANIFEST_KEYS: [&str; 7] = [
    "name",
    "version",
    "description",
    "skills",
    "commands",
    "agents",
    "hooks",
];

/// The plugin that the nearest marketplace lists the skill in, with no skill offered yet.
///
/// Such a plugin's root is often a whole repository, which every trial would have to copy. So it
/// is taken only if the skill names that root, or if the plugin has hooks, sub-agents or programs.
pub fn plugin_of(skill: &Skill, problems: &Problems) -> Option<Plugin> {
    let folder = skill
        .dir
        .ancestors()
        .find(|folder| folder.join(MARKETPLACE).is_file())?;
    // A faulty marketplace is no fault of the skill's tests.
    let marketplace = document::load(&folder.join(MARKETPLACE), &Problems::default())?;
    let entries = marketplace.get("plugins")?.items();
    let (entry, root, listed) = entries.iter().find_map(|entry| {
        let root = root_of(entry, &marketplace, folder)?;
        let listed = listed_skills(entry, &root);
        listed.contains(&skill.dir).then_some((entry, root, listed))
    })?;

    let mut plugin = plugin::read_without_skills(&root, problems);
    plugin.has_hooks |= entry.get("hooks").is_some();
    let has_helpers = entry.get("agents").is_some()
        || ["agents", "bin"]
            .iter()
            .any(|name| root.join(name).is_dir());
    if !plugin.has_hooks && !has_helpers && !skill.text.contains("CLAUDE_PLUGIN_ROOT") {
        return None;
    }
    plugin.name = entry.get("name")?.as_nonblank_str()?.to_owned();
    plugin.skill_dirs.extend(listed);
    plugin.skill_dirs.sort();
    plugin.skill_dirs.dedup();
    let keys = MANIFEST_KEYS
        .into_iter()
        .filter_map(|key| Some((key, entry.get(key)?.to_json())));
    plugin.manifest = Some(Value::from_iter(keys));
    Some(plugin)
}

/// It is `None` for a plugin that lies in another repository.
fn root_of(entry: &Node, marketplace: &Node, folder: &Path) -> Option<PathBuf> {
    let source = entry.get("source")?.as_str()?;
    let prefix = marketplace
        .get("metadata")
        .and_then(|metadata| metadata.get("pluginRoot")?.as_str());
    let root = paths::existing(folder, source)
        .or_else(|| paths::existing(&folder.join(prefix?), source))?;
    paths::real(&root).filter(|root| root.starts_with(folder))
}

fn listed_skills(entry: &Node, root: &Path) -> Vec<PathBuf> {
    let Some(listed) = entry.get("skills") else {
        return plugin::skill_folders(root);
    };
    let folders = listed
        .one_or_many()
        .iter()
        .filter_map(|node| paths::existing(root, node.as_str()?));
    folders.flat_map(|folder| skills_in(&folder)).collect()
}
