//! Puts other files in a skill's place. What was there is saved first, and what cannot be saved is not touched.

use std::path::Path;

use skilltrial_core::{Problem, Source};

use super::diff::changes;
use super::{Change, History, Saved, Version};
use crate::files::{self, File, Files};
use crate::snapshot::Snapshot;

pub struct Restored {
    /// The version that holds what was there before. `None` if nothing was, or nothing had to change.
    pub before: Option<Saved>,
    pub changes: Vec<Change>,
    /// The files that were left as they are.
    pub problems: Vec<Problem>,
}

impl History {
    pub fn restore(&self, version: &Version) -> Result<Restored, Problem> {
        self.replace(self.load(version)?, &format!("before restoring version {}", version.number), true)
    }

    /// Tests outside the skill's folder are touched only if `wanted` speaks for them too.
    pub(crate) fn replace(&self, wanted: Files, why: &str, with_outside: bool) -> Result<Restored, Problem> {
        let (mut now, wanted) = (self.snapshot()?, self.under_own_name(wanted));
        // A test's old input may still lie there though no test names it now.
        let paths = Vec::from_iter(wanted.keys().map(|path| files::absolute(&now.base, path)));
        let outside = Vec::from_iter(paths.iter().filter(|path| !path.starts_with(&now.own)));
        outside.into_iter().try_for_each(|path| now.add_test_material(path))?;

        let mut changes = changes(&now.files, &wanted);
        changes.retain(|change| {
            let path = files::absolute(&now.base, &change.path);
            // Other skills' tests may share an input out there.
            let is_test_file = || self.suites.iter().any(|suite| *suite.source.file == path);
            path.starts_with(&now.own)
                || (with_outside && (wanted.contains_key(&change.path) || is_test_file()))
        });
        let before = match changes.is_empty() || now.files.is_empty() {
            true => None,
            false => Some(self.keep(&now, why, &self.versions().0)?),
        };
        // Removals go first, since a file may have to give way to a folder. A link's target goes before the link.
        changes.sort_by_cached_key(|change| {
            (is_linked(&files::absolute(&now.base, &change.path)), wanted.contains_key(&change.path))
        });
        let (mut done, mut problems) = (Vec::new(), Vec::new());
        for change in changes {
            let path = files::absolute(&now.base, &change.path);
            match apply(&now, &change.path, &path, wanted.get(&change.path)) {
                Ok(()) => done.push(change),
                Err(why) => problems.push(
                    Problem::warning("not-restored", format!("this file was left as it is: {why}"))
                        .at(&Source::file(path))
                        .remedy("move it away and try again"),
                ),
            }
        }
        done.sort_by(|one, other| (one.is_test, &one.path).cmp(&(other.is_test, &other.path)));
        Ok(Restored { before, changes: done, problems })
    }
}

fn apply(now: &Snapshot, key: &str, path: &Path, wanted: Option<&File>) -> Result<(), String> {
    if !path.starts_with(&now.project) || key.split('/').any(|part| part.eq_ignore_ascii_case(".git")) {
        return Err("it is no part of the project".into());
    }
    let on_disk = path.is_file().then(|| fs_err::read(path).ok()).flatten();
    if on_disk.as_ref() == wanted.map(|file| &file.bytes) && (is_linked(path) || !now.files.contains_key(key))
    {
        return Ok(());
    }
    if is_linked(path) {
        return Err("it lies behind a link, and others may share it".into());
    }
    if on_disk.as_ref() != now.files.get(key).map(|file| &file.bytes) || (on_disk.is_none() && path.is_file())
    {
        return Err("no version holds its content".into());
    }
    let done = match wanted {
        Some(file) => {
            _ = std::fs::remove_dir(path);
            file.write(path)
        }
        None => fs_err::remove_file(path).map(|()| {
            let mut folders = path.ancestors().skip(1).take_while(|folder| !now.base.starts_with(folder));
            // Only an empty folder can be removed.
            _ = folders.try_for_each(std::fs::remove_dir);
        }),
    };
    done.map_err(|error| error.to_string())
}

/// The path is real up to the skill, so any link in it lies below that.
fn is_linked(path: &Path) -> bool {
    path.ancestors().any(Path::is_symlink)
}
