//! The names that each kind of walk leaves out. The lists differ on purpose, and each says why.
//!
//! A case's starting files have no list here. They are copied whole, less the `ignore` patterns
//! that the test's format gives them.

use std::ffi::OsStr;
use std::path::Path;

/// Folders that tools derive from the author's files. They differ between two checkouts of the same
/// tests, so the stored hashes leave them out. Changing this list changes those hashes.
pub(crate) const DERIVED: &[&str] = &[".git", ".skilltrial", "node_modules", "__pycache__"];

/// Folders that change merely because tests ran.
pub(crate) const WRITTEN_BY_RUNS: &[&str] = &[".skilltrial", "__pycache__"];

/// Entries that are never part of an installed skill: its tests, our own files and litter.
/// `node_modules` is installed, since the skill's scripts may need it.
pub(crate) const NOT_INSTALLED: &[&str] = &[
    "evals",
    ".git",
    ".skilltrial",
    "skilltrial.yaml",
    "skilltrial-floors.json",
    "__pycache__",
    ".DS_Store",
];

/// Entries that are left out of a saved version or a package. Tests belong in those, and whatever
/// can be installed again does not.
pub const NOT_PACKAGED: &[&str] = &[
    ".git",
    ".skilltrial",
    "node_modules",
    "__pycache__",
    ".venv",
    ".DS_Store",
    "__MACOSX",
];

/// Entries that tools leave in a trial's workspace. They are not the agent's work, and are never
/// artifacts. `build` and `dist` are not among them, since a task may ask for those.
pub const BY_PRODUCTS: &[&str] = &[
    ".git",
    "node_modules",
    ".venv",
    "venv",
    "__pycache__",
    ".pytest_cache",
    ".ruff_cache",
];

/// Folders that the search for skills and tests does not enter, unless one is itself a skill or a
/// case. The list is the widest, since a folder that is missed can still be named by its path.
pub const NOT_SEARCHED_FOR_TESTS: &[&str] = &[
    "node_modules",
    "target",
    "dist",
    "build",
    "vendor",
    "venv",
    "site-packages",
    "__pycache__",
    "worktrees",
];

/// Folders that the search of a library does not enter. Vendored skills do belong to a library,
/// and the skills among fixtures do not.
pub const NOT_SEARCHED_IN_LIBRARY: &[&str] = &["node_modules", "target", "venv", "fixtures"];

/// Entries of a skill that a model is not shown when it drafts tests or edits: they hold the
/// answers, or code that the author did not write.
pub const NOT_SHOWN_TO_MODELS: &[&str] =
    &["evals", "node_modules", "__pycache__", "skilltrial.yaml"];

/// Whether a file or folder name is in one of the lists above.
pub fn contains(list: &[&str], name: impl AsRef<OsStr>) -> bool {
    list.iter().any(|listed| name.as_ref() == *listed)
}

/// Whether a folder says that it is a cache, as Cargo's `target` does.
pub fn is_cache(folder: &Path) -> bool {
    folder.join("CACHEDIR.TAG").exists()
}
