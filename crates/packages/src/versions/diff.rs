//! What differs between two versions, or between one and the files on disk.

use std::collections::BTreeSet;
use std::fmt;
use std::time::Duration;

use serde::Serialize;
use similar::TextDiff;
use skilltrial_core::Problem;
use skilltrial_files::{SkillFile, SkillFiles};
use skilltrial_store::StoredVersion;

use super::SkillVersions;

/// After this time, a file's diff is still right but no longer the shortest.
const DIFF_TIMEOUT: Duration = Duration::from_secs(1);

#[derive(Clone, Debug, Serialize)]
pub struct FileChange {
    /// The path is relative to the skill's folder.
    pub path: String,
    pub kind: ChangeKind,
    pub is_test: bool,
    /// A unified diff, after a line about the mode if that changed.
    pub diff: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ChangeKind {
    Added,
    Changed,
    Removed,
}

impl fmt::Display for ChangeKind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Added => "added",
            Self::Changed => "changed",
            Self::Removed => "removed",
        })
    }
}

impl SkillVersions {
    /// Compares `older` with `newer`, or without that with the files as they are now.
    pub fn diff(
        &self,
        older: &StoredVersion,
        newer: Option<&StoredVersion>,
    ) -> Result<Vec<FileChange>, Problem> {
        let newer = match newer {
            Some(version) => self.store().load(version)?,
            None => self.collect()?.files,
        };
        Ok(changes(&self.store().load(older)?, &newer))
    }
}

/// The changes in the order of their paths, with the skill's own files before its tests.
pub(super) fn changes(older: &SkillFiles, newer: &SkillFiles) -> Vec<FileChange> {
    let mut changes = Vec::new();
    for path in BTreeSet::from_iter(older.keys().chain(newer.keys())) {
        let before = older.get(path);
        let after = newer.get(path);
        let (kind, file) = match (before, after) {
            (None, Some(added)) => (ChangeKind::Added, added),
            (Some(removed), None) => (ChangeKind::Removed, removed),
            (Some(old), Some(new)) if old != new => (ChangeKind::Changed, new),
            _ => continue,
        };
        changes.push(FileChange {
            path: path.clone(),
            kind,
            is_test: file.is_test,
            diff: mode_diff(before, after).to_owned() + &content_diff(bytes(before), bytes(after)),
        });
    }
    changes.sort_by_key(|change| change.is_test);
    changes
}

fn mode_diff(before: Option<&SkillFile>, after: Option<&SkillFile>) -> &'static str {
    match before.zip(after) {
        Some((old, new)) if !old.executable && new.executable => "now executable\n",
        Some((old, new)) if old.executable && !new.executable => "no longer executable\n",
        _ => "",
    }
}

fn content_diff(before: &[u8], after: &[u8]) -> String {
    match (as_text(before), as_text(after)) {
        (Some(before), Some(after)) => TextDiff::configure()
            .timeout(DIFF_TIMEOUT)
            .diff_lines(before, after)
            .unified_diff()
            .to_string(),
        _ if before == after => String::new(),
        _ => format!("binary, from {} to {} bytes\n", before.len(), after.len()),
    }
}

/// A missing file counts as empty.
fn bytes(file: Option<&SkillFile>) -> &[u8] {
    file.map_or(&[], |file| &file.bytes)
}

fn as_text(bytes: &[u8]) -> Option<&str> {
    let text = str::from_utf8(bytes).ok();
    text.filter(|text| !text.contains('\0'))
}
