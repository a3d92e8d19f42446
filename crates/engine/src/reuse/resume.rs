//! Takes up a run that was stopped.

use std::collections::HashMap;
use std::path::PathBuf;

use skilltrial_core::{Cancel, Cause, Code, Problem, RunOutcome, Slot};
use skilltrial_store::{RunDir, StoredTrial};

use super::{ReusedTrials, plan_change};
use crate::plan::Plan;
use crate::rehearsal::Rehearsals;
use crate::schedule::{Budget, Charge, Work};
use crate::select::run_to_resume;

pub(crate) struct ResumedRun {
    pub folder: PathBuf,
    /// How the run had gone when it stopped.
    pub outcome: RunOutcome,
    /// What it has paid for each trial, with a result or without.
    charges: HashMap<Slot, Charge>,
    /// The trials that it ran itself and keeps. They count against `max_trials`.
    started: Vec<Slot>,
}

impl ResumedRun {
    /// Makes the plan that of the stopped run, and adds the trials that it keeps to `reused`. It
    /// gives `None` if there is no run to resume.
    pub fn take_up(
        plan: &mut Plan<'_>,
        rehearsals: &Rehearsals,
        reused: &mut ReusedTrials,
    ) -> Result<Option<Self>, Problem> {
        let Some(folder) = run_to_resume(&plan.store, &plan.settings)? else {
            return Ok(None);
        };
        let (dir, run) = RunDir::open(&folder)?;
        let earlier = run.manifest.plan;
        if earlier.plan_hash != plan.record.plan_hash {
            let change = plan_change::describe(&earlier, &plan.record);
            let message = format!("run {} cannot be resumed: {change}", earlier.id);
            let remedy = "start it as before, or start a new run. That reuses the trials that the \
                          change does not touch, which is none after a change of agent or address";
            return Err(Problem::error(Code::ResumeChanged, message).remedy(remedy));
        }
        plan.record.id = earlier.id;
        plan.record.started_at = earlier.started_at;
        // Another order would be a second chance at a lucky draw.
        if earlier.draw_seed.is_some() {
            plan.record.draw_seed = earlier.draw_seed;
            plan.record.draw_rule = earlier.draw_rule;
        }

        let mut resumed = Self {
            folder,
            outcome: run.manifest.outcome,
            charges: HashMap::new(),
            started: Vec::new(),
        };
        for slot in plan.record.slots() {
            let Some(trial_dir) = dir.trial(&plan.record.trial_key(slot)) else {
                continue;
            };
            let Ok(Some(stored)) = trial_dir.load() else {
                continue;
            };
            let charge = Charge::of_trial(&stored.result, rehearsals.price(slot));
            resumed.charges.insert(slot, charge);
            if is_kept(&stored, slot, plan) {
                if !stored.result.reused {
                    resumed.started.push(slot);
                }
                reused.add(slot, trial_dir, &stored, plan);
            }
        }
        Ok(Some(resumed))
    }

    /// The caps hold for the whole run, so what it spent before it stopped counts too.
    pub fn charge_to(&self, budget: &mut Budget, plan: &Plan<'_>) {
        let skill_of = |slot: &Slot| plan.record.suites[slot.suite].skill.as_deref();
        for (slot, charge) in &self.charges {
            budget.add(Work::Trial, skill_of(slot), *charge);
        }
        for slot in &self.started {
            budget.add_started_trial(skill_of(slot));
        }
        for preference in &self.outcome.preferences {
            let suite = plan
                .record
                .suites
                .iter()
                .find(|suite| suite.id == preference.suite);
            budget.add_overhead(
                suite.and_then(|suite| suite.skill.as_deref()),
                preference.spend,
            );
        }
        budget.add_overhead(None, self.outcome.other_spend);
    }

    /// Whether it stored this trial before it stopped, with a result or without.
    pub fn has_tried(&self, slot: Slot) -> bool {
        self.charges.contains_key(&slot)
    }

    /// The US dollars that [`Self::charge_to`] counts for this trial.
    pub fn paid_for(&self, slot: Slot) -> f64 {
        self.charges
            .get(&slot)
            .and_then(|charge| charge.paid)
            .unwrap_or(0.0)
    }
}

fn is_kept(stored: &StoredTrial, slot: Slot, plan: &Plan<'_>) -> bool {
    // A denial is no accident, so another try would end the same way.
    let fault = stored.result.unmeasured.as_ref();
    let has_result = fault.is_none_or(|fault| fault.cause == Cause::Denied);
    has_result
        && (stored.restorable
            || plan
                .grading(slot, None, &Cancel::default())
                .can_grade_stored(stored))
}
