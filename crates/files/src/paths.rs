//! Calculations on paths. None of them reads the disk or follows a link.

use std::path::{Component, Path, PathBuf};

/// The way from the folder `base` to `path`, which are both absolute. It is `None` unless it is
/// UTF-8.
pub fn relative(base: &Path, path: &Path) -> Option<String> {
    let shared = common_folder(base, &[path]);
    let levels_up = base.strip_prefix(shared).ok()?.components().count();
    Some("../".repeat(levels_up) + path.strip_prefix(shared).ok()?.to_str()?)
}

/// Joins two paths and resolves `.` and `..`. This is the reverse of [`relative`].
pub fn absolute(base: &Path, path: impl AsRef<Path>) -> PathBuf {
    let mut whole = base.to_owned();
    for part in path.as_ref().components() {
        match part {
            Component::ParentDir => _ = whole.pop(),
            Component::CurDir => {}
            part => whole.push(part),
        }
    }
    whole
}

/// The deepest folder that holds `first` and all the `others`.
pub fn common_folder<'a>(first: &'a Path, others: &[impl AsRef<Path>]) -> &'a Path {
    let holds_all = |folder: &&Path| others.iter().all(|path| path.as_ref().starts_with(folder));
    first.ancestors().find(holds_all).unwrap_or(first)
}

/// Whether the name of any part of the path starts with a dot.
pub fn is_hidden(path: &Path) -> bool {
    path.iter()
        .any(|name| name.as_encoded_bytes().starts_with(b"."))
}
