//! Puts a case's starting files in place.

use std::io;
use std::path::Path;

use globset::{Glob, GlobSet};
use skilltrial_core::Input;
use skilltrial_files::{self as files, Tree, WalkPolicy};
use walkdir::WalkDir;

/// Writes or copies an input into the workspace. A repository is cloned by a script instead.
pub(super) fn place(input: &Input, workspace: &Path) -> io::Result<()> {
    match input {
        Input::Inline { to, content, .. } => files::write_into(workspace, to.as_ref(), content),
        Input::Copy {
            to,
            from,
            ignore,
            include,
        } => list_starting_files(from, ignore, include)?.copy_into(workspace, to.as_ref()),
        Input::Repo { .. } => Ok(()),
    }
}

/// Lists what an [`Input::Copy`] brings into a workspace. Reuse hashes the same listing.
pub(crate) fn list_starting_files(
    from: &Path,
    ignore: &[String],
    include: &[String],
) -> io::Result<Tree> {
    let ignore = glob_set(ignore)?;
    let include = glob_set(include)?;
    let is_ignored = |path: &Path| path.iter().any(|name| ignore.is_match(name));
    let is_included = |path: &Path| path.ancestors().any(|above| include.is_match(above));
    // An ignored folder is entered when something in it is included.
    let holds_included = |path: &Path| {
        let mut inside = WalkDir::new(from.join(path)).into_iter().flatten();
        !include.is_empty()
            && inside.any(|entry| {
                let relative = entry.path().strip_prefix(from);
                relative.is_ok_and(|relative| include.is_match(relative))
            })
    };
    Ok(Tree::list_where(from, WalkPolicy::Everything, |path| {
        !is_ignored(path) || is_included(path) || holds_included(path)
    }))
}

fn glob_set(patterns: &[String]) -> io::Result<GlobSet> {
    let globs: Result<Vec<_>, _> = patterns.iter().map(|pattern| Glob::new(pattern)).collect();
    globs.and_then(GlobSet::new).map_err(io::Error::other)
}
