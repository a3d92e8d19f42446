//! The skills that a scenario runs with. Tessl installs the whole plugin that holds `evals`.

use std::path::{Path, PathBuf};

use skilltrial_core::Install;

use crate::document;
use crate::paired_skill::{no_skill, paired_skill};
use crate::paths;
use crate::reader::Reader;
use crate::skills::{offered, only_skill};
use crate::test_file::TestFile;

const MANIFESTS: [&str; 2] = [".tessl-plugin/plugin.json", "tile.json"];

/// The installs, and the name of their skill or plugin.
pub fn find(file: &TestFile, reader: &Reader) -> (String, Vec<Install>) {
    let scenarios = paths::parent(paths::parent(file.path));
    let mut root = paths::parent(scenarios);
    let mut installs = reader.given.clone();
    if installs.is_empty()
        && let Some((folder, found)) = of_plugin(scenarios, reader)
    {
        (root, installs) = (folder, found);
    }
    if installs.is_empty() {
        installs = reader
            .catalog
            .installs_for(paired_skill(file, None, reader).as_slice());
    }
    if installs.is_empty() {
        reader.problems.add(no_skill(file.path, None));
    }
    let name = match only_skill(&installs) {
        Some(skill) => skill.name.clone(),
        None => paths::name(root).to_owned(),
    };
    (name, installs)
}

/// The nearest folder above the scenarios that is a skill or has skills, with what it installs.
fn of_plugin<'a>(scenarios: &'a Path, reader: &Reader) -> Option<(&'a Path, Vec<Install>)> {
    let catalog = &reader.catalog;
    for root in reader.neighbourhood.project_ancestors(scenarios) {
        let mut skills = Vec::new();
        for folder in listed_folders(root, reader) {
            skills.extend(offered(&catalog.installs(&folder).unwrap_or_default()).cloned());
        }
        if skills.is_empty() {
            skills.extend(offered(&catalog.installs(root).unwrap_or_default()).cloned());
        }
        // `evals/<skill>/<scenario>` is about that skill alone.
        let name = paths::name(scenarios);
        if skills.iter().any(|skill| skill.answers_to(name)) {
            skills.retain(|skill| skill.answers_to(name));
        }
        if !skills.is_empty() {
            return Some((root, catalog.installs_for(&skills)));
        }
    }
    None
}

/// A manifest's `skills` is a path, a list of paths, or a map of entries with a `path`.
fn listed_folders(root: &Path, reader: &Reader) -> Vec<PathBuf> {
    let manifest = MANIFESTS
        .iter()
        .map(|name| root.join(name))
        .find(|it| it.is_file());
    let manifest = manifest.and_then(|path| document::load(&path, &reader.problems));
    let mut folders = Vec::new();
    if let Some(listed) = manifest.as_ref().and_then(|it| it.get("skills")) {
        listed.each_scalar(&mut |written, _| folders.extend(paths::existing(root, written)));
    }
    folders.retain(|folder| folder.starts_with(root));
    folders
}
