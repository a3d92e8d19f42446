//! The changes that were applied to one skill, kept so that they can be undone.

use serde::{Deserialize, Serialize};
use skilltrial_store::{Journal, StoreError};

use super::file_change::FileChange;
use crate::workflow::Workflow;

const ENTRIES_KEPT: usize = 50;

#[derive(Default, Serialize, Deserialize)]
pub struct UndoLog {
    /// The newest entry is last. Each change holds only its [hunk](FileChange::hunk).
    applied: Vec<(Workflow, Vec<FileChange>)>,
}

impl UndoLog {
    pub const FILE: &str = "undo.json";

    pub fn read(journal: &Journal) -> Result<Self, StoreError> {
        Ok(journal.read(Self::FILE)?.unwrap_or_default())
    }

    pub fn write(&self, journal: &Journal) -> Result<(), StoreError> {
        journal.write(Self::FILE, self)
    }

    pub fn push(&mut self, workflow: Workflow, hunks: Vec<FileChange>) {
        self.applied.push((workflow, hunks));
        let excess = self.applied.len().saturating_sub(ENTRIES_KEPT);
        self.applied.drain(..excess);
    }

    /// Removes and returns the newest entry of this workflow.
    pub fn take_last(&mut self, workflow: Workflow) -> Option<Vec<FileChange>> {
        let position = self.applied.iter().rposition(|(by, _)| *by == workflow)?;
        let (_, hunks) = self.applied.remove(position);
        Some(hunks)
    }
}
