//! Where a skill's replies, runs, iterations and undo log are kept, and how they are named.

use std::path::Path;

use serde::Serialize;
use skilltrial_core::Skill;
use skilltrial_store::Journal;

/// The journal is named after the skill and its relative path. So two skills of one name get two
/// journals, and both are still found after the project is moved.
pub fn journal_of(skill: &Skill, cwd: &Path) -> Journal {
    let real_cwd = cwd.canonicalize().unwrap_or_else(|_| cwd.to_owned());
    let relative = skill.dir.strip_prefix(real_cwd).unwrap_or(&skill.dir);
    let hash = short_hash(&relative.to_string_lossy());
    let name: String = skill
        .name
        .chars()
        .take(50)
        .map(|c| if c.is_alphanumeric() { c } else { '-' })
        .collect();
    Journal::new(
        cwd,
        &format!("{name}-{}", hash.get(..6).unwrap_or_default()),
    )
}

/// Sixteen hex digits that change with the value's JSON. They name entries of the journal, so a
/// change to what is hashed makes a continued job pay again.
pub fn short_hash(value: &impl Serialize) -> String {
    let bytes = serde_json::to_vec(value).unwrap_or_default();
    blake3::hash(&bytes).to_hex().chars().take(16).collect()
}
