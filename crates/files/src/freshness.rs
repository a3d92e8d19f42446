//! Whether a skill has changed since a result was measured. Its tests are no part of it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io;
use std::path::Path;

use skilltrial_core::{Skill, Suite};

use crate::{Tree, WalkPolicy};

/// A hash of each of the skill's files, by its path in the skill. Store it beside a result.
pub fn skill_hashes(skill: &Skill) -> BTreeMap<String, String> {
    let mut hashes = BTreeMap::new();
    for (relative, path) in Tree::list(&skill.dir, WalkPolicy::AuthoredSkill).files() {
        // A sub-agent is one file, which goes by its name.
        let name = if relative.as_os_str().is_empty() {
            path.file_name().unwrap_or_default()
        } else {
            relative.as_os_str()
        };
        if let Ok(hash) = hash_of_file(&path) {
            hashes.insert(name.to_string_lossy().into_owned(), hash);
        }
    }
    hashes
}

/// The files that were added, changed or removed since [`skill_hashes`] gave `then`, apart from
/// the test files of `suites`.
pub fn changed_since<'a>(
    then: &BTreeMap<String, String>,
    skill: &Skill,
    suites: impl IntoIterator<Item = &'a Suite>,
) -> Vec<String> {
    let now = skill_hashes(skill);
    let tests: Vec<&Path> = suites
        .into_iter()
        .flat_map(|suite| &suite.answer_key)
        .filter_map(|path| path.strip_prefix(&skill.dir).ok())
        .filter(|path| !path.as_os_str().is_empty())
        .collect();
    let is_test = |name: &str| tests.iter().any(|test| Path::new(name).starts_with(test));
    let names: BTreeSet<_> = then.keys().chain(now.keys()).collect();
    names
        .into_iter()
        .filter(|name| then.get(*name) != now.get(*name) && !is_test(name) && !is_editors_own(name))
        .cloned()
        .collect()
}

/// Whether this is a swap, lock or backup file that an editor keeps beside the one being edited.
fn is_editors_own(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    let is_swap =
        name.starts_with('.') && [".swp", ".swo", "-swp"].iter().any(|it| name.ends_with(it));
    let is_autosave = name.starts_with('#') && name.ends_with('#');
    is_swap
        || is_autosave
        || name.ends_with('~')
        || name.starts_with(".#")
        || name.starts_with(".~lock.")
}

fn hash_of_file(path: &Path) -> io::Result<String> {
    let mut hasher = blake3::Hasher::new();
    hasher.update_reader(File::open(path)?)?;
    Ok(hasher.finalize().to_hex().chars().take(12).collect())
}
