//! Which entries of a folder a walk takes.

use walkdir::DirEntry;

use crate::skip::{self, DERIVED, NOT_INSTALLED};
use crate::{RunOwner, stored_run};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WalkPolicy {
    /// Every entry, with links as links. This is how starting files and artifacts are copied.
    Everything,
    /// What the author wrote: everything but derived folders, caches and stored runs. Two checkouts
    /// of one project have the same listing.
    Authored,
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

    pub(super) fn skips(self, entry: &DirEntry) -> bool {
        match self {
            Self::Everything => false,
            Self::Authored => is_derived(entry),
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

fn is_not_installed(entry: &DirEntry) -> bool {
    let path = entry.path();
    if skip::contains(NOT_INSTALLED, entry.file_name()) {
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
