//! Paths as authors write them in prose, and the files that they might mean.

use std::path::{Path, PathBuf};

use walkdir::WalkDir;

/// This is enough for any skill or fixture, and bounds the time that `node_modules` would take.
pub const MAX_ENTRIES: usize = 20_000;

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

/// Whether the path stands for other paths, as `scripts/<name>.py` or `path/to/file.md` does.
pub fn is_placeholder(path: &str) -> bool {
    let stem = Path::new(path)
        .file_stem()
        .and_then(|stem| stem.to_str())
        .unwrap_or_default();
    path.contains(['<', '>', '{', '}', '[', ']', '$', '*', '|', '…'])
        || ["...", "path/to", "YYYY", "NNN", "XX", "xxx"]
            .iter()
            .any(|mark| path.contains(mark))
        || ["foo", "bar", "x", "name", "file", "filename"].contains(&stem.to_lowercase().as_str())
}
