//! Puts other files in a skill's place. What was there is saved first, and what cannot be saved is not touched.

use std::path::Path;

use skilltrial_core::{Code, Problem, Source};
use skilltrial_formats::speaks_of_tests;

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

/// What a replacement may touch.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Reach {
    SkillAlone,
    /// The skill's folder, with the tests in it.
    Folder,
    /// Also its tests elsewhere in the project.
    AllTests,
}

impl History {
    pub fn restore(&self, version: &Version) -> Result<Restored, Problem> {
        self.replace(
            self.load(version)?,
            &format!("before restoring version {}", version.number),
            Reach::AllTests,
        )
    }

    pub(crate) fn replace(
        &self,
        wanted: Files,
        why: &str,
        reach: Reach,
    ) -> Result<Restored, Problem> {
        let (mut now, wanted) = (self.snapshot()?, self.under_own_name(wanted));
        // A test's old input may still lie there though no test names it now.
        let paths = Vec::from_iter(wanted.keys().map(|path| files::absolute(&now.base, path)));
        let outside = Vec::from_iter(paths.iter().filter(|path| !path.starts_with(&now.own)));
        outside
            .into_iter()
            .try_for_each(|path| now.add_test_material(path))?;

        let mut changes = changes(&now.files, &wanted);
        changes.retain(|change| {
            let path = files::absolute(&now.base, &change.path);
            // Other skills' tests may share an input out there.
            let is_test_file = || self.suites.iter().any(|suite| *suite.source.file == path);
            match reach {
                Reach::SkillAlone => path.starts_with(&now.own) && !change.is_test,
                Reach::Folder => path.starts_with(&now.own),
                Reach::AllTests => {
                    path.starts_with(&now.own)
                        || wanted.contains_key(&change.path)
                        || is_test_file()
                }
            }
        });
        let before = match changes.is_empty() || now.files.is_empty() {
            true => None,
            false => Some(self.keep(&now, why, &self.versions().0)?),
        };
        // Removals go first, since a file may have to give way to a folder. A link's target goes before the link.
        changes.sort_by_cached_key(|change| {
            (
                is_linked(&files::absolute(&now.base, &change.path)),
                wanted.contains_key(&change.path),
            )
        });
        let (mut done, mut problems) = (Vec::new(), Vec::new());
        for change in changes {
            let path = files::absolute(&now.base, &change.path);
            let applied = match path.exists() && !self.is_its_own(&path, &now) {
                true => Err("its tests only borrow it from the project".to_owned()),
                false => apply(&now, &change.path, &path, wanted.get(&change.path)),
            };
            match applied {
                Ok(()) => done.push(change),
                Err(why) => problems.push(
                    Problem::warning(
                        Code::NotRestored,
                        format!("this file was left as it is: {why}"),
                    )
                    .at(&Source::file(path))
                    .remedy("move it away and try again"),
                ),
            }
        }
        done.sort_by(|one, other| (one.is_test, &one.path).cmp(&(other.is_test, &other.path)));
        Ok(Restored {
            before,
            changes: done,
            problems,
        })
    }

    /// A task may start from the project's own source code, which is not the skill's to roll back.
    fn is_its_own(&self, path: &Path, now: &Snapshot) -> bool {
        let among_tests = |file: &Path| {
            let is_for_tests = |folder: &&Path| {
                folder
                    .file_name()
                    .is_some_and(|name| speaks_of_tests(&name.to_string_lossy()))
                    && *folder != now.project
            };
            path == file
                || file
                    .parent()
                    .filter(is_for_tests)
                    .is_some_and(|folder| path.starts_with(folder))
        };
        let is_named_for_it = |inner: &Path| inner.iter().any(|part| *part == *self.name);
        path.starts_with(&now.own)
            || self
                .suites
                .iter()
                .any(|suite| among_tests(&suite.source.file))
            || path.strip_prefix(&now.project).is_ok_and(is_named_for_it)
    }
}

fn apply(now: &Snapshot, key: &str, path: &Path, wanted: Option<&File>) -> Result<(), String> {
    if !path.starts_with(&now.project)
        || key.split('/').any(|part| part.eq_ignore_ascii_case(".git"))
    {
        return Err("it is no part of the project".into());
    }
    let on_disk = path.is_file().then(|| fs_err::read(path).ok()).flatten();
    if on_disk.as_ref() == wanted.map(|file| &file.bytes)
        && (is_linked(path) || !now.files.contains_key(key))
    {
        return Ok(());
    }
    if is_linked(path) {
        return Err("it lies behind a link, and others may share it".into());
    }
    if on_disk.as_ref() != now.files.get(key).map(|file| &file.bytes)
        || (on_disk.is_none() && path.is_file())
    {
        return Err("no version holds its content".into());
    }
    let done = match wanted {
        Some(file) => {
            _ = std::fs::remove_dir(path);
            file.write(path)
        }
        None => fs_err::remove_file(path).map(|()| {
            let mut folders = path
                .ancestors()
                .skip(1)
                .take_while(|folder| !now.base.starts_with(folder));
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
