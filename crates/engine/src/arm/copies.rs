//! Recognises another copy of a skill, which an arm that lacks the skill must not have.

use std::path::{Path, PathBuf};

use skilltrial_core::Skill;
use skilltrial_core::text::one_line;
use skilltrial_files::skip::{self, BY_PRODUCTS};
use walkdir::WalkDir;

/// How far below a folder a copy is looked for.
const MAX_DEPTH: usize = 8;
/// A shorter description could be in another file by chance.
const MIN_DESCRIPTION: usize = 20;

/// The skills' folders and the commands' files below `root` that are copies of the skill. A copy
/// may have been renamed or edited.
pub(crate) fn copies_of(skill: &Skill, root: &Path) -> Vec<PathBuf> {
    let entries = WalkDir::new(root)
        .max_depth(MAX_DEPTH)
        .into_iter()
        .filter_entry(|entry| !skip::contains(BY_PRODUCTS, entry.file_name()));
    let paths = entries.flatten().map(walkdir::DirEntry::into_path);
    paths.filter(|path| is_copy(skill, path)).collect()
}

fn is_copy(skill: &Skill, path: &Path) -> bool {
    let is_command = path
        .parent()
        .is_some_and(|folder| folder.ends_with("commands"))
        && path.extension().is_some_and(|extension| extension == "md");
    let file = if is_command {
        path.to_owned()
    } else {
        path.join("SKILL.md")
    };
    if !file.is_file() {
        return false;
    }
    let text = fs_err::read_to_string(file).unwrap_or_default();
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let description = one_line(&skill.description);
    skill.answers_to(&name)
        || text == skill.text
        || (description.len() >= MIN_DESCRIPTION && one_line(&text).contains(&description))
}
