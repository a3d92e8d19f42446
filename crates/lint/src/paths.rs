//! Paths as authors write them in prose, and the files that they might mean.

use std::path::{Path, PathBuf};

use walkdir::WalkDir;

/// This is enough for any skill or fixture, and bounds the time that `node_modules` would take.
pub const MAX_ENTRIES: usize = 20_000;
/// Outside a repository, a project is taken to reach this many folders up.
const MAX_CLIMB: usize = 5;

/// The files and folders under `folder`, as paths relative to it.
pub fn entries_under(folder: &Path) -> Vec<PathBuf> {
    let entries = WalkDir::new(folder)
        .min_depth(1)
        .sort_by_file_name()
        .into_iter()
        .flatten()
        .take(MAX_ENTRIES);
    entries
        .filter_map(|entry| Some(entry.path().strip_prefix(folder).ok()?.to_owned()))
        .collect()
}

/// `folder` and those around it, up to the root of its repository.
pub fn enclosing_folders(folder: &Path) -> impl Iterator<Item = &Path> {
    let root = folder.ancestors().position(is_repository_root);
    folder.ancestors().take(root.unwrap_or(MAX_CLIMB) + 1)
}

pub fn is_repository_root(folder: &Path) -> bool {
    folder.join(".git").exists()
}

/// Whether the path stands for other paths, as `scripts/<name>.py` or `path/to/file.md` does.
pub fn is_placeholder(path: &str) -> bool {
    let stem = Path::new(path)
        .file_stem()
        .and_then(|stem| stem.to_str())
        .unwrap_or_default();
    path.contains(['<', '>', '{', '}', '[', ']', '$', '*', '|', '…'])
        || [
            "...",
            "path/to",
            "YYYY",
            "NNN",
            "XX",
            "xxx",
            "your-",
            "your_",
            "skill-name",
        ]
        .iter()
        .any(|mark| path.contains(mark))
        || ["foo", "bar", "x", "name", "file", "filename"].contains(&stem.to_lowercase().as_str())
}
