//! Puts a case's starting files in place.

use std::io;
use std::path::{Path, PathBuf};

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
        } => {
            let to: &Path = to.as_ref();
            let tree = list_starting_files(from, ignore, include)?;
            tree.copy_into(workspace, to)?;
            for link in tree.links() {
                if let Some(target) = target_to_copy(from, link) {
                    files::copy_into(workspace, &to.join(link), &target, |_| true)?;
                }
            }
            Ok(())
        }
        Input::Repo { .. } => Ok(()),
    }
}

/// What a link of a fixture leads to, if the link's copy would not lead there. A stranger's link
/// must not bring in the user's own files, so the target has to be a plain part of the project.
fn target_to_copy(fixture: &Path, link: &Path) -> Option<PathBuf> {
    let fixture = fixture.canonicalize().ok()?;
    let link = fixture.join(link);
    let target = link.canonicalize().ok()?;
    let stays_inside = link.read_link().ok()?.is_relative() && target.starts_with(&fixture);
    if stays_inside || link.starts_with(&target) {
        return None;
    }
    let marks = [".git", "skilltrial.yaml", ".claude-plugin", "SKILL.md"];
    let project = marks.iter().find_map(|mark| {
        fixture
            .ancestors()
            .skip(1)
            .find(|folder| folder.join(mark).exists())
    })?;
    let shared = files::paths::common_folder(&fixture, &[&target]);
    let is_hidden = files::paths::is_hidden(target.strip_prefix(shared).ok()?);
    if is_hidden || !target.starts_with(project) {
        return None;
    }
    Some(target)
}

/// Lists what an [`Input::Copy`] brings into a workspace. Reuse hashes the same listing.
pub(crate) fn list_starting_files(
    from: &Path,
    ignore: &[String],
    include: &[String],
) -> io::Result<Tree> {
    let by_path = ignore.iter().filter_map(|glob| glob.strip_prefix("./"));
    let by_path = glob_set(&Vec::from_iter(by_path.map(str::to_owned)))?;
    let ignore = glob_set(ignore)?;
    let include = glob_set(include)?;
    let is_ignored =
        |path: &Path| by_path.is_match(path) || path.iter().any(|name| ignore.is_match(name));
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
