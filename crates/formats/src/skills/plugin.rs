//! A Claude Code plugin: an optional manifest, and skills under `skills/` or where the manifest says.

use std::path::{Path, PathBuf};

use skilltrial_core::{Code, Plugin, Problem};

use super::skill::skills_in;
use crate::document::Node;
use crate::paths::is_skill;
use crate::problems::{Problems, quote};
use crate::{document, paths};

pub fn has_manifest(folder: &Path) -> bool {
    folder.join(Plugin::MANIFEST_FILE).is_file()
}

/// The manifest that a trial gets for the plugin.
pub fn installed_manifest(plugin: &Plugin) -> Option<serde_json::Value> {
    if plugin.manifest.is_some() {
        return plugin.manifest.clone();
    }
    let file = plugin.root.join(Plugin::MANIFEST_FILE);
    Some(document::load(&file, &Problems::default())?.to_json())
}

pub fn skill_folders(root: &Path) -> Vec<PathBuf> {
    read_without_skills(root, &Problems::default()).skill_dirs
}

pub fn read_without_skills(root: &Path, problems: &Problems) -> Plugin {
    let manifest = if has_manifest(root) {
        document::load(&root.join(Plugin::MANIFEST_FILE), problems)
    } else {
        None
    };
    let key = |key| manifest.as_ref().and_then(|manifest| manifest.get(key));
    let mut skill_dirs = skills_in(&root.join("skills"));
    let declared = key("skills").map(Node::one_or_many);
    for node in declared.unwrap_or_default() {
        let written = node.as_str().unwrap_or_default();
        match paths::existing(root, written).filter(|folder| folder.starts_with(root)) {
            Some(folder) => skill_dirs.extend(skills_in(&folder)),
            None => problems.add(
                Problem::warning(
                    Code::MissingFile,
                    format!("the plugin has no folder {}", quote(written)),
                )
                .at(&node.source)
                .remedy("List folders inside the plugin, each starting with `./`."),
            ),
        }
    }
    if skill_dirs.is_empty() && is_skill(root) {
        skill_dirs.push(root.to_owned());
    }
    skill_dirs.sort();
    skill_dirs.dedup();
    Plugin {
        name: key("name")
            .and_then(Node::as_str)
            .unwrap_or(paths::name(root))
            .to_owned(),
        root: root.to_owned(),
        skills: Vec::new(),
        skill_dirs,
        has_hooks: key("hooks").is_some() || root.join(Plugin::HOOKS_FILE).is_file(),
        manifest: None,
    }
}
