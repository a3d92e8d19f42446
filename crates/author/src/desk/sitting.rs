//! One go at a workflow, with the folder that keeps its replies and runs so that it can be continued.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};
use skilltrial_agents::{Host, files};
use skilltrial_core::{Options, Skill};
use skilltrial_store::{Journal, Store, StoreError};

use crate::Workflow;
use crate::wording::hash;

/// As for stored trials: models change behind their names.
const SHELF_LIFE: Duration = Duration::from_secs(12 * 3600);
const SITTINGS_KEPT: usize = 5;
const FILE: &str = "sitting.json";

#[derive(Serialize, Deserialize)]
pub struct Checkpoint {
    pub id: String,
    workflow: Workflow,
    skill_hash: String,
    /// In seconds since 1970.
    started: u64,
    /// It began under `--fresh`.
    #[serde(default)]
    pub is_fresh: bool,
    #[serde(skip)]
    pub is_continued: bool,
}

impl Checkpoint {
    /// The last sitting on this very skill if it may be continued, else a new one. Nothing is written yet.
    pub fn find(
        journal: &Journal,
        workflow: Workflow,
        skill: &Skill,
        options: &Options,
        resume: bool,
        host: &Host,
    ) -> Self {
        let now = SystemTime::now()
            .duration_since(UNIX_EPOCH)
            .unwrap_or_default()
            .as_secs();
        let skill_hash = hash(&skill.text);
        let is_fresh = options.fresh.unwrap_or_else(|| host.is_ci());
        let last = journal
            .read::<Self>(&format!("{}/{FILE}", workflow.name()))
            .ok()
            .flatten();
        let may_continue = |last: &Self| {
            (last.workflow, &last.skill_hash) == (workflow, &skill_hash)
                && last
                    .id
                    .chars()
                    .all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
                && (resume
                    || (!is_fresh && now.saturating_sub(last.started) < SHELF_LIFE.as_secs()))
        };
        match last.filter(may_continue) {
            Some(last) => Self {
                is_continued: true,
                ..last
            },
            None => Self {
                id: Store::new_run_id(),
                workflow,
                skill_hash,
                started: now,
                is_fresh,
                is_continued: false,
            },
        }
    }

    pub fn begin(&self, journal: &Journal) -> Result<(), StoreError> {
        journal.write(&format!("{}/{FILE}", self.workflow.name()), self)?;
        let entries = journal
            .path()
            .join(self.workflow.name())
            .read_dir()
            .into_iter()
            .flatten()
            .flatten();
        let mut others = Vec::from_iter(entries.map(|entry| entry.path()));
        others.retain(|folder| folder.is_dir() && !folder.ends_with(&self.id));
        others.sort();
        others
            .iter()
            .rev()
            .skip(SITTINGS_KEPT - 1)
            .for_each(|folder| _ = files::remove(folder));
        Ok(())
    }

    /// The path in the journal of something that it keeps.
    pub fn place(&self, name: &str) -> String {
        format!("{}/{}/{name}", self.workflow.name(), self.id)
    }
}
