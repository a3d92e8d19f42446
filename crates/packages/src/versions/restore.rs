//! Puts other files in a skill's place. What was there is saved first, and what cannot be saved is
//! not touched.

use std::io;
use std::path::Path;

use skilltrial_core::{Code, Problem, Source};
use skilltrial_files::{SkillFile, SkillFiles};
use skilltrial_formats::speaks_of_tests;
use skilltrial_store::StoredVersion;

use super::diff::changes;
use super::{FileChange, SaveOutcome, SkillVersions};
use crate::collect::CollectedFiles;

pub struct RestoreOutcome {
    /// The version that holds what was there before. It is `None` if nothing was, or if nothing had
    /// to change.
    pub before: Option<SaveOutcome>,
    pub changes: Vec<FileChange>,
    /// How many files should have changed, and were left as they are.
    pub not_restored: usize,
    /// A warning for each of those, unless it is silenced.
    pub problems: Vec<Problem>,
}

/// What a replacement may touch.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum ReplaceScope {
    /// Only the files that are given, and none of the skill's tests.
    GivenFiles,
    /// The skill's own files, and none of its tests.
    SkillOnly,
    /// The skill's folder, with the tests in it.
    Folder,
    /// The skill's folder, and the given files elsewhere in the project.
    FolderAndGivenTests,
    /// The skill's folder, and its tests elsewhere in the project.
    FolderAndAllTests,
}

impl SkillVersions {
    pub fn restore(&self, version: &StoredVersion) -> Result<RestoreOutcome, Problem> {
        let files = self.store().load(version)?;
        let message = format!("before restoring version {}", version.number);
        let scope = if version.has_all_tests {
            ReplaceScope::FolderAndAllTests
        } else {
            ReplaceScope::FolderAndGivenTests
        };
        self.replace(files, &message, scope)
    }

    /// `message` is that of the version which saves the files that are replaced.
    pub(crate) fn replace(
        &self,
        wanted: SkillFiles,
        message: &str,
        scope: ReplaceScope,
    ) -> Result<RestoreOutcome, Problem> {
        let wanted = self.store().under_current_name(wanted);
        let mut on_disk = self.collect()?;
        // A test's old input may still lie there, though no test names it now.
        for name in wanted.keys() {
            let path = on_disk.path_of(name);
            if !path.starts_with(&self.path) {
                on_disk.add_test_material(&path)?;
            }
        }
        let mut changes = changes(&on_disk.files, &wanted);
        changes.retain(|change| {
            let path = on_disk.path_of(&change.path);
            let in_folder = path.starts_with(&self.path);
            match scope {
                ReplaceScope::GivenFiles => in_folder && wanted.contains_key(&change.path),
                ReplaceScope::SkillOnly => in_folder && !change.is_test,
                ReplaceScope::Folder => in_folder,
                ReplaceScope::FolderAndGivenTests => in_folder || wanted.contains_key(&change.path),
                // An input out there is never removed, since other skills' tests may share it.
                ReplaceScope::FolderAndAllTests => {
                    in_folder
                        || wanted.contains_key(&change.path)
                        || self.test_files().any(|file| file == path)
                }
            }
        });

        let mut outcome = RestoreOutcome {
            before: None,
            changes: Vec::new(),
            not_restored: 0,
            problems: Vec::new(),
        };
        if !changes.is_empty() && !on_disk.files.is_empty() {
            let (earlier, _) = self.versions();
            outcome.before = Some(self.save_unless_same(&on_disk, message, &earlier)?);
        }
        // A link's target is handled before the link. Removals come before writes, since a file
        // may have to give way to a folder.
        changes.sort_by_cached_key(|change| {
            let is_write = wanted.contains_key(&change.path);
            (is_behind_link(&on_disk.path_of(&change.path)), is_write)
        });
        for change in changes {
            match self.apply(&on_disk, &change.path, wanted.get(&change.path)) {
                Ok(()) => outcome.changes.push(change),
                Err(why) => {
                    let path = on_disk.path_of(&change.path);
                    outcome.problems.push(not_restored(&path, &why));
                }
            }
        }
        outcome.not_restored = outcome.problems.len();
        self.silence.apply(&mut outcome.problems);
        let order = |change: &FileChange| (change.is_test, change.path.clone());
        outcome.changes.sort_by_cached_key(order);
        Ok(outcome)
    }

    /// Writes one file, or removes it if it is not `wanted`. An error says why it was left alone.
    fn apply(
        &self,
        on_disk: &CollectedFiles,
        name: &str,
        wanted: Option<&SkillFile>,
    ) -> Result<(), String> {
        let path = &on_disk.path_of(name);
        if path.exists() && !self.owns(path, &on_disk.project) {
            return Err("its tests only borrow it from the project".into());
        }
        let in_git_folder = name.split('/').any(|p| p.eq_ignore_ascii_case(".git"));
        if in_git_folder || !path.starts_with(&on_disk.project) {
            return Err("it is no part of the project".into());
        }
        let saved = on_disk.files.get(name).map(|file| &file.bytes);
        let present = if path.is_file() {
            fs_err::read(path).ok()
        } else {
            None
        };
        let has_wanted_content = present.as_ref() == wanted.map(|file| &file.bytes);
        if has_wanted_content && (is_behind_link(path) || saved.is_none()) {
            return Ok(());
        }
        if is_behind_link(path) {
            return Err("it lies behind a link, and others may share it".into());
        }
        let is_unreadable = present.is_none() && path.is_file();
        if is_unreadable || present.as_ref() != saved {
            return Err("no version holds its content".into());
        }
        let result = match wanted {
            Some(file) => {
                // An empty folder may be in the way.
                _ = std::fs::remove_dir(path);
                file.write(path)
            }
            None => remove_with_empty_folders(path, &on_disk.base),
        };
        result.map_err(|error| error.to_string())
    }

    /// Whether a file is the skill's to roll back. A task may start from the project's own source
    /// code, which is not.
    fn owns(&self, path: &Path, project: &Path) -> bool {
        let is_test_folder = |folder: &Path| {
            let name = folder.file_name().unwrap_or_default();
            folder != project && speaks_of_tests(&name.to_string_lossy())
        };
        let lies_with = |test_file: &Path| {
            let folder = test_file.parent().unwrap_or(test_file);
            path == test_file || (is_test_folder(folder) && path.starts_with(folder))
        };
        let is_named_for_skill = |relative: &Path| relative.iter().any(|part| *part == *self.name);
        path.starts_with(&self.path)
            || self.test_files().any(lies_with)
            || path.strip_prefix(project).is_ok_and(is_named_for_skill)
    }

    fn test_files(&self) -> impl Iterator<Item = &Path> {
        self.suites.iter().map(|suite| &*suite.source.file)
    }
}

fn not_restored(path: &Path, why: &str) -> Problem {
    let message = format!("this file was left as it is: {why}");
    Problem::warning(Code::NotRestored, message)
        .at(&Source::file(path))
        .remedy("move it away and try again")
}

/// Removes a file and the folders that this leaves empty, short of `base` and those above it.
fn remove_with_empty_folders(file: &Path, base: &Path) -> io::Result<()> {
    fs_err::remove_file(file)?;
    for folder in file.ancestors().skip(1) {
        if base.starts_with(folder) || std::fs::remove_dir(folder).is_err() {
            break;
        }
    }
    Ok(())
}

/// The path is real up to the skill, so any link in it lies below that.
fn is_behind_link(path: &Path) -> bool {
    path.ancestors().any(Path::is_symlink)
}
