//! Whether a skill has changed since a result was measured. Its tests are no part of it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use skilltrial_agents::SkillSet;
use skilltrial_core::{Skill, Suite};
use walkdir::{DirEntry, WalkDir};

use crate::hash;

/// A hash of each of the skill's files, by its path in the skill. Store it beside a result.
pub fn skill_hashes(skill: &Skill) -> BTreeMap<String, String> {
    let is_left_out = |entry: &DirEntry| {
        hash::is_ours_or_derived(entry)
            || (entry.depth() > 0
                && SkillSet::LEFT_OUT
                    .iter()
                    .any(|name| entry.file_name() == *name))
    };
    let entries = WalkDir::new(&skill.dir).follow_links(true).into_iter();
    let files = entries
        .filter_entry(|it| !is_left_out(it))
        .flatten()
        .filter(|it| it.file_type().is_file());
    let hashed = files.filter_map(|file| {
        // A sub-agent is one file, which goes by its name.
        let inner = file
            .path()
            .strip_prefix(&skill.dir)
            .ok()
            .filter(|_| file.depth() > 0);
        let name = inner
            .unwrap_or(Path::new(file.file_name()))
            .to_string_lossy()
            .into_owned();
        let mut hasher = blake3::Hasher::new();
        hasher
            .update_reader(std::fs::File::open(file.path()).ok()?)
            .ok()?;
        Some((name, hasher.finalize().to_hex().chars().take(12).collect()))
    });
    hashed.collect()
}

/// The files that were added, changed or removed since `then`, apart from the test files of `suites`.
pub fn changed_since<'a>(
    then: &BTreeMap<String, String>,
    skill: &Skill,
    suites: impl IntoIterator<Item = &'a Suite>,
) -> Vec<String> {
    let now = skill_hashes(skill);
    let tests = suites.into_iter().flat_map(|suite| &suite.answer_key);
    let tests: Vec<_> = tests
        .filter_map(|path| path.strip_prefix(&skill.dir).ok())
        .collect();
    let is_test = |name: &str| {
        tests
            .iter()
            .any(|test| *test != Path::new("") && Path::new(name).starts_with(test))
    };
    let names: BTreeSet<_> = then.keys().chain(now.keys()).collect();
    names
        .into_iter()
        .filter(|name| then.get(*name) != now.get(*name) && !is_test(name))
        .cloned()
        .collect()
}
