//! Finds the trials that need not be paid for again: those of a resumed run, and earlier ones
//! whose inputs are unchanged.

mod fingerprints;
mod plan_change;
mod resume;

use std::collections::HashMap;
use std::time::Duration;

use skilltrial_core::{ArmRole, Cancel, Ending, Slot};
use skilltrial_store::{StoredTrial, TrialDir};

use crate::arm::SuitePlan;
use crate::plan::Plan;
use crate::schedule::Work;
pub(crate) use fingerprints::Fingerprints;
pub(crate) use resume::ResumedRun;

/// A provider may change the model behind a name, so an older trial is not reused.
const SHELF_LIFE: Duration = Duration::from_secs(12 * 3600);

/// The stored trials that stand for some of a plan's.
#[derive(Default)]
pub(crate) struct ReusedTrials(HashMap<Slot, ReusedTrial>);

struct ReusedTrial {
    dir: TrialDir,
    needs_judging: bool,
}

impl ReusedTrials {
    /// Looks in the store for each trial that is still missing.
    pub fn add_unchanged(
        &mut self,
        plan: &Plan<'_>,
        fingerprints: &Fingerprints<'_>,
        resumed: Option<&ResumedRun>,
    ) {
        for slot in plan.record.slots() {
            if self.0.contains_key(&slot) || !allows_reuse(plan.suite(slot)) {
                continue;
            }
            // Another run's trial would overwrite the record of what this run paid for its own try.
            if resumed.is_some_and(|resumed| resumed.has_tried(slot)) {
                continue;
            }
            let fingerprint = fingerprints.of(slot);
            let Some(dir) = plan.store.find_reusable(&fingerprint) else {
                continue;
            };
            if let Ok(Some(stored)) = dir.load()
                && stored.result.fingerprint == fingerprint
                && is_reusable(&stored, slot, plan)
            {
                self.add(slot, dir, &stored, plan);
            }
        }
        tracing::debug!(trials = self.0.len(), "found stored trials to reuse");
    }

    fn add(&mut self, slot: Slot, dir: TrialDir, stored: &StoredTrial, plan: &Plan<'_>) {
        let needs_judging = plan
            .grading(slot, None, &Cancel::default())
            .needs_judging(stored);
        self.0.insert(slot, ReusedTrial { dir, needs_judging });
    }

    /// What is still to be paid for in this trial.
    pub fn work_for(&self, slot: Slot) -> Option<Work> {
        match self.0.get(&slot) {
            None => Some(Work::Trial),
            Some(reused) if reused.needs_judging => Some(Work::Judging),
            Some(_) => None,
        }
    }

    pub fn dir(&self, slot: Slot) -> Option<&TrialDir> {
        self.0.get(&slot).map(|reused| &reused.dir)
    }
}

fn allows_reuse(suite: &SuitePlan) -> bool {
    // Being worse than an older version fails the run, and one unlucky stored trial would tilt
    // that verdict again and again.
    let is_gated_on_change = suite
        .arms
        .iter()
        .any(|arm| arm.planned.role == ArmRole::OlderVersion);
    !suite.settings.fresh && !is_gated_on_change
}

/// The conditions that a fingerprint cannot hold, because they are known only after the trial.
fn is_reusable(stored: &StoredTrial, slot: Slot, plan: &Plan<'_>) -> bool {
    let arm = plan.arm(slot);
    let result = &stored.result;
    let is_recent = humantime::parse_rfc3339(&result.started_at)
        .is_ok_and(|started| started.elapsed().is_ok_and(|age| age < SHELF_LIFE));
    let ended_in_time = result.ending != Ending::TimedOut
        && Duration::from_millis(result.duration_ms) < arm.timeout;
    let mut skills_used = stored.skills_used.iter();
    let has_same_user = stored.simulated_user.is_none()
        || stored.simulated_user == plan.suite(slot).simulated_user(arm, plan.case(slot));
    is_recent
        && has_same_user
        && ended_in_time
        && result.unmeasured.is_none()
        && skills_used.all(|(name, hash)| arm.skills.hash_of(name) == Some(hash))
        && plan
            .grading(slot, None, &Cancel::default())
            .can_grade_stored(stored)
}
