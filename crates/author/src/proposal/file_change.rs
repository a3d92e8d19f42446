//! One file's text before and after a change.

use std::fs::Permissions;
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use similar::TextDiff;

use crate::wording::occurs_once;

/// A text is `None` where there is no file.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FileChange {
    pub file: PathBuf,
    pub before: Option<String>,
    pub after: Option<String>,
    /// A script that is removed and put back has to run again.
    #[serde(default)]
    is_executable: bool,
}

impl FileChange {
    pub fn new(file: PathBuf, before: Option<String>, after: Option<String>) -> Self {
        let mode = file.metadata().map_or(0, |it| it.permissions().mode());
        Self {
            file,
            before,
            after,
            is_executable: mode & 0o111 != 0,
        }
    }

    /// A unified diff whose headers call the file `name`.
    pub fn diff(&self, name: &Path) -> String {
        let header = |text: &Option<String>| match text {
            Some(_) => name.display().to_string(),
            None => "/dev/null".to_owned(),
        };
        let old = self.before.as_deref().unwrap_or_default();
        let new = self.after.as_deref().unwrap_or_default();
        let diff = TextDiff::configure()
            .timeout(Duration::from_secs(2))
            .diff_lines(old, new);
        diff.unified_diff()
            .context_radius(2)
            .header(&header(&self.before), &header(&self.after))
            .to_string()
    }

    /// Whether the file no longer holds the text that the change started from.
    pub(super) fn is_outdated(&self) -> bool {
        fs_err::read(&self.file).ok().as_deref() != self.before.as_ref().map(String::as_bytes)
    }

    pub(super) fn write(&self) -> io::Result<()> {
        replace(&self.file, self.after.as_deref(), self.is_executable)
    }

    pub(super) fn roll_back(&self) -> io::Result<()> {
        replace(&self.file, self.before.as_deref(), self.is_executable)
    }

    /// The change cut down to the lines that differ, with as many around them as it takes to find
    /// them again.
    pub(super) fn hunk(&self) -> Self {
        let (Some(before), Some(after)) = (&self.before, &self.after) else {
            return self.clone();
        };
        let old = Vec::from_iter(before.split_inclusive('\n'));
        let new = Vec::from_iter(after.split_inclusive('\n'));
        let head = old
            .iter()
            .zip(&new)
            .take_while(|(old, new)| old == new)
            .count();
        let from_the_end = old.iter().skip(head).rev().zip(new.iter().skip(head).rev());
        let tail = from_the_end.take_while(|(old, new)| old == new).count();
        let middle = |lines: &[&str], context: usize| {
            let range = head.saturating_sub(context)..lines.len() - tail.saturating_sub(context);
            lines.get(range).unwrap_or_default().concat()
        };
        let context = (0..new.len())
            .find(|context| occurs_once(&middle(&new, *context), after))
            .unwrap_or(new.len());
        Self {
            before: Some(middle(&old, context)),
            after: Some(middle(&new, context)),
            ..self.clone()
        }
    }

    /// The same change to the file as it is now. It is `None` if the lines that it replaces have been
    /// edited.
    pub(super) fn fitted(&self) -> Option<Self> {
        let undoing = Self {
            before: self.after.clone(),
            after: self.before.clone(),
            ..self.clone()
        };
        undoing.hunk().reversed(&self.file)
    }

    /// The change that takes this hunk out of `file` as it is now. It is `None` if the hunk's lines
    /// have been edited since.
    pub(super) fn reversed(&self, file: &Path) -> Option<Self> {
        let now = fs_err::read_to_string(file).ok();
        let restored = match (&self.before, &self.after, &now) {
            (None, after, now) if after == now || now.is_none() => None,
            (Some(old), None, None) => Some(old.clone()),
            (Some(old), Some(new), Some(now)) if new == now => Some(old.clone()),
            (Some(old), Some(new), Some(now)) if occurs_once(new, now) => {
                Some(now.replacen(new, old, 1))
            }
            _ => return None,
        };
        Some(Self {
            file: file.to_owned(),
            before: now,
            after: restored,
            is_executable: self.is_executable,
        })
    }
}

/// Replaces the file in one step, through any link, and keeps its permissions. With no text, it
/// removes the file.
fn replace(file: &Path, text: Option<&str>, is_executable: bool) -> io::Result<()> {
    let file = file.canonicalize().unwrap_or_else(|_| file.to_owned());
    let folder = file.parent().unwrap_or(Path::new("."));
    let Some(text) = text else {
        skilltrial_files::remove(&file)?;
        // This fails, as it should, unless the file was all that the folder held.
        _ = fs_err::remove_dir(folder);
        return Ok(());
    };
    fs_err::create_dir_all(folder)?;
    let permissions = match file.metadata() {
        Ok(metadata) => metadata.permissions(),
        Err(_) if is_executable => Permissions::from_mode(0o755),
        Err(_) => Permissions::from_mode(0o644),
    };
    let mut partial = tempfile::NamedTempFile::new_in(folder)?;
    partial.write_all(text.as_bytes())?;
    partial.as_file().set_permissions(permissions)?;
    partial.as_file().sync_data()?;
    partial.persist(&file)?;
    Ok(())
}
