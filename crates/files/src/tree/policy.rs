//! Which entries of a folder a walk takes.

use std::path::Path;

use walkdir::DirEntry;

use crate::skip::{self, DERIVED, NOT_INSTALLED, WRITTEN_BY_RUNS};
use crate::{RunOwner, stored_run};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WalkPolicy {
    /// Every entry, with links as links. This is how starting files and artifacts are copied.
    Everything,
    /// What the author wrote: everything but derived folders, caches and stored runs. Two checkouts
    /// of one project have the same listing.
    Authored,
    /// A folder that a trial or check reads where it lies, which may be the whole project. It is
    /// taken without what a run itself writes there, or nothing could ever be reused.
    ReadInPlace,
    /// The files of a skill or plugin that a trial gets. Links are followed, since a skill often
    /// links to files that it shares with its neighbours. Empty folders are not taken.
    InstalledSkill,
    /// The files of a skill that its author wrote, without its tests. Links are followed.
    AuthoredSkill,
}

impl WalkPolicy {
    pub(super) fn follows_links(self) -> bool {
        matches!(self, Self::InstalledSkill | Self::AuthoredSkill)
    }

    pub(super) fn takes_only_files(self) -> bool {
        matches!(self, Self::InstalledSkill | Self::AuthoredSkill)
    }

    /// Whether a file is hashed by its size and time, and not read. A project's installed packages
    /// are too large to read before every run.
    pub(super) fn hashes_by_stamp(self, relative: &Path) -> bool {
        self == Self::ReadInPlace && relative.iter().any(|name| name == "node_modules")
    }

    pub(super) fn skips(self, entry: &DirEntry) -> bool {
        match self {
            Self::Everything => false,
            Self::Authored => is_derived(entry),
            Self::ReadInPlace => is_written_by_runs(entry) || is_git_objects(entry),
            Self::InstalledSkill => is_not_installed(entry),
            Self::AuthoredSkill => {
                skip::contains(NOT_INSTALLED, entry.file_name()) || is_derived(entry)
            }
        }
    }
}

fn is_derived(entry: &DirEntry) -> bool {
    entry.file_type().is_dir()
        && (skip::contains(DERIVED, entry.file_name())
            || skip::is_cache(entry.path())
            || stored_run(entry.path()).is_some())
}

fn is_written_by_runs(entry: &DirEntry) -> bool {
    entry.file_type().is_dir()
        && (skip::contains(WRITTEN_BY_RUNS, entry.file_name())
            || skip::is_cache(entry.path())
            || stored_run(entry.path()) == Some(RunOwner::Skilltrial))
}

/// A repository's references and index already name its objects by their content.
fn is_git_objects(entry: &DirEntry) -> bool {
    entry.path().ends_with(".git/objects")
}

fn is_not_installed(entry: &DirEntry) -> bool {
    let path = entry.path();
    // Only the `evals` at the top holds tests. One further down is part of what the skill teaches.
    let is_deeper_evals = entry.depth() > 1 && entry.file_name() == "evals";
    if skip::contains(NOT_INSTALLED, entry.file_name()) && !is_deeper_evals {
        return true;
    }
    // A link with another name must not bring the tests in.
    if entry.path_is_symlink()
        && let Ok(target) = path.canonicalize()
        && skip::contains(NOT_INSTALLED, target.file_name().unwrap_or_default())
    {
        return true;
    }
    // `--run-dir` leaves a run inside the skill when the repository is that one skill.
    entry.file_type().is_dir()
        && (skip::is_cache(path) || stored_run(path) == Some(RunOwner::Skilltrial))
}
