//! The folder of the journal that keeps one job's replies and runs, so that it can be continued.

use std::path::PathBuf;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};
use skilltrial_core::Skill;
use skilltrial_store::{Journal, Store, StoreError, short_hash};

use crate::workflow::Workflow;

/// An older job is continued only on request, because models change behind their names.
const MAX_AGE: Duration = Duration::from_secs(12 * 3600);
const CHECKPOINTS_KEPT: usize = 5;
/// This file describes a workflow's newest checkpoint.
const FILE: &str = "sitting.json";

#[derive(Clone, Serialize, Deserialize)]
pub struct Checkpoint {
    /// The name of its folder.
    pub id: String,
    workflow: Workflow,
    skill_hash: String,
    /// When the job first started, in seconds since 1970.
    started: u64,
    /// The job first started under `--fresh`.
    #[serde(default)]
    pub is_fresh: bool,
    /// The hash of the first plan that the latest start rehearsed.
    #[serde(default)]
    plan_hash: Option<String>,
    /// It was read from the journal, and so an earlier start made it.
    #[serde(skip)]
    pub is_continued: bool,
}

impl Checkpoint {
    /// Nothing is written until it is [stored](Self::store).
    pub fn new(workflow: Workflow, skill: &Skill, is_fresh: bool) -> Self {
        Self {
            id: Store::new_run_id(),
            workflow,
            skill_hash: short_hash(&skill.text),
            started: now(),
            is_fresh,
            plan_hash: None,
            is_continued: false,
        }
    }

    /// The newest stored checkpoint of this workflow, if it is of the same text of the skill.
    pub fn predecessor(&self, journal: &Journal) -> Option<Self> {
        let last: Self = journal.read(&self.file()).ok()??;
        // The id becomes part of a path, and the file may have been edited.
        let is_safe = last
            .id
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
        if !is_safe || last.workflow != self.workflow || last.skill_hash != self.skill_hash {
            return None;
        }
        Some(Self {
            is_continued: true,
            ..last
        })
    }

    /// Whether an earlier start planned its trials otherwise, so that they cannot be used.
    pub fn had_another_plan(&self, plan_hash: Option<&String>) -> bool {
        self.plan_hash
            .as_ref()
            .zip(plan_hash)
            .is_some_and(|(then, now)| then != now)
    }

    pub fn is_recent(&self) -> bool {
        now().saturating_sub(self.started) < MAX_AGE.as_secs()
    }

    /// Makes it the workflow's newest checkpoint, and removes the oldest ones.
    pub fn store(&self, journal: &Journal, plan_hash: Option<&String>) -> Result<(), StoreError> {
        let plan_hash = plan_hash.cloned();
        journal.write(
            &self.file(),
            &Self {
                plan_hash,
                ..self.clone()
            },
        )?;
        let Ok(entries) = journal.path().join(self.workflow.name()).read_dir() else {
            return Ok(());
        };
        let mut others: Vec<PathBuf> = entries.flatten().map(|entry| entry.path()).collect();
        others.retain(|folder| folder.is_dir() && !folder.ends_with(&self.id));
        others.sort();
        for folder in others.iter().rev().skip(CHECKPOINTS_KEPT - 1) {
            _ = skilltrial_files::remove(folder);
        }
        Ok(())
    }

    /// The path, within the journal, of the reply or run of this name.
    pub fn entry(&self, name: &str) -> String {
        format!("{}/{}/{name}", self.workflow.name(), self.id)
    }

    fn file(&self) -> String {
        format!("{}/{FILE}", self.workflow.name())
    }
}

fn now() -> u64 {
    SystemTime::now()
        .duration_since(UNIX_EPOCH)
        .unwrap_or_default()
        .as_secs()
}
