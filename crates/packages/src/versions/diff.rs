//! What differs between two versions, or between one and the files on disk.

use std::collections::BTreeSet;
use std::time::Duration;

use serde::Serialize;
use similar::TextDiff;
use skilltrial_core::Problem;

use super::{History, Version};
use crate::files::{File, Files};

/// After this, a file's diff is still right but no longer the shortest.
const PATIENCE: Duration = Duration::from_secs(1);

#[derive(Clone, Debug, Serialize)]
pub struct Change {
    /// From the skill's folder.
    pub path: String,
    pub kind: ChangeKind,
    pub is_test: bool,
    /// In unified form, after a line about the mode if that changed.
    pub diff: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ChangeKind {
    Added,
    Changed,
    Removed,
}

impl std::fmt::Display for ChangeKind {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.pad(match self {
            Self::Added => "added",
            Self::Changed => "changed",
            Self::Removed => "removed",
        })
    }
}

impl History {
    /// Without `newer`, against the files as they are now.
    pub fn diff(&self, older: &Version, newer: Option<&Version>) -> Result<Vec<Change>, Problem> {
        let newer = match newer {
            Some(version) => self.load(version)?,
            None => self.snapshot()?.files,
        };
        Ok(changes(&self.load(older)?, &newer))
    }
}

pub(super) fn changes(older: &Files, newer: &Files) -> Vec<Change> {
    let paths: BTreeSet<_> = older.keys().chain(newer.keys()).collect();
    let change = |path: &String| {
        let (before, after) = (older.get(path), newer.get(path));
        let kind = match (before, after) {
            _ if before == after => return None,
            (None, _) => ChangeKind::Added,
            (_, None) => ChangeKind::Removed,
            _ => ChangeKind::Changed,
        };
        Some(Change {
            path: path.clone(),
            kind,
            is_test: after.or(before)?.is_test,
            diff: unified(before, after),
        })
    };
    let mut changes = Vec::from_iter(paths.into_iter().filter_map(change));
    changes.sort_by_key(|change| change.is_test);
    changes
}

fn unified(before: Option<&File>, after: Option<&File>) -> String {
    let mode = match before
        .zip(after)
        .map(|(before, after)| (before.executable, after.executable))
    {
        Some((false, true)) => "now executable\n",
        Some((true, false)) => "no longer executable\n",
        _ => "",
    };
    let [before, after] = [before, after].map(|file| file.map_or(&[][..], |file| &file.bytes));
    let content = match [before, after]
        .map(|bytes| str::from_utf8(bytes).ok().filter(|it| !it.contains('\0')))
    {
        [Some(before), Some(after)] => TextDiff::configure()
            .timeout(PATIENCE)
            .diff_lines(before, after)
            .unified_diff()
            .to_string(),
        _ if before == after => String::new(),
        _ => format!("binary, from {} to {} bytes\n", before.len(), after.len()),
    };
    format!("{mode}{content}")
}
