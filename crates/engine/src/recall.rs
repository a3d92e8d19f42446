//! Finds the trials that need not be paid for again: those of a resumed run, and unchanged earlier ones.

use std::collections::HashMap;
use std::path::PathBuf;
use std::time::Duration;

use skilltrial_core::{ArmRole, Cancel, Cause, Code, Ending, Options, Problem};
use skilltrial_store::{RunDir, Store, StoreError, StoredTrial, TrialDir};

use crate::plan::{Plan, Slot};
use crate::schedule::{Budget, Charge, Work};
use crate::{Request, trial};

/// Models change behind their names.
const SHELF_LIFE: Duration = Duration::from_secs(12 * 3600);

#[derive(Default)]
pub(crate) struct ReusedTrials {
    sources: HashMap<Slot, Source>,
    /// What the resumed run has paid for each trial, with a result or without.
    charges: Vec<(Slot, Charge)>,
    /// How many of the trials that it keeps it ran itself.
    ran_before: usize,
    /// The folder of the run that is being resumed.
    pub resumed: Option<PathBuf>,
}

struct Source {
    dir: TrialDir,
    needs_judging: bool,
}

impl ReusedTrials {
    /// What is still to be paid for.
    pub fn work_for(&self, slot: Slot) -> Option<Work> {
        self.sources.get(&slot).map_or(Some(Work::Trial), |source| {
            source.needs_judging.then_some(Work::Judging)
        })
    }

    pub fn has(&self, slot: Slot) -> bool {
        self.sources.contains_key(&slot)
    }

    pub fn source(&self, slot: Slot) -> Option<&TrialDir> {
        self.sources.get(&slot).map(|source| &source.dir)
    }
}

/// A `--run-dir` that holds no run yet is simply started, so one command serves a job and its retries.
fn run_to_resume(store: &Store, options: &Options) -> Result<Option<PathBuf>, StoreError> {
    match &options.run_dir {
        Some(folder) => Ok(store.run_in(folder)),
        None => store.find("latest").map(Some),
    }
}

/// A resumed run must draw the same sample.
pub(crate) fn seed_to_resume(request: &Request, options: &Options) -> Option<u64> {
    let store = request.resume.then(|| Store::in_folder(&request.cwd))?;
    Some(
        RunDir::open(&run_to_resume(&store, options).ok()??)
            .ok()?
            .1
            .origin
            .seed,
    )
}

impl Plan<'_> {
    /// Call it after the rehearsal, which tells what model each arm resolves to.
    pub fn recall(&mut self) {
        if let Err(problem) = self.recall_resumed() {
            return self.manifest.problems.push(problem);
        }
        // In CI a stored trial may come from a cache that nobody is looking at.
        if self.options.fresh.unwrap_or(self.host.is_ci()) {
            return;
        }
        let setups: Vec<Vec<_>> = self
            .suites
            .iter()
            .map(|suite| suite.arms.iter().map(|arm| arm.setup_hash()).collect())
            .collect();
        // A verdict of `worse` fails the run, and one unlucky stored trial would tilt it again and again.
        let is_gated_on_change = |slot: &Slot| {
            self.suites[slot.suite]
                .arms
                .iter()
                .any(|arm| arm.planned.role == ArmRole::OlderVersion)
        };
        let open = self
            .slots()
            .filter(|slot| !self.recalled.has(*slot) && !is_gated_on_change(slot));
        let found: Vec<_> = open
            .filter_map(|slot| {
                let fingerprint = trial::fingerprint(self, slot, &setups[slot.suite][slot.arm]);
                let dir = self.store.recall(&fingerprint)?;
                let stored = dir.load().ok()??;
                (stored.result.fingerprint == fingerprint && self.is_reusable(slot, &stored))
                    .then(|| (slot, self.source(slot, dir, &stored)))
            })
            .collect();
        self.recalled.sources.extend(found);
    }

    /// The caps, less what the run spent before it was resumed.
    pub(crate) fn budget(&self) -> Budget {
        let mut budget = Budget::new(&self.options, self.jobs(), self.recalled.ran_before);
        self.recalled
            .charges
            .iter()
            .for_each(|&(slot, charge)| budget.finish(slot, charge));
        self.manifest
            .outcome
            .preferences
            .iter()
            .for_each(|preference| budget.add(preference.spend));
        budget.add(self.manifest.outcome.other_spend);
        budget
    }

    fn source(&self, slot: Slot, dir: TrialDir, stored: &StoredTrial) -> Source {
        Source {
            dir,
            needs_judging: self
                .grading(slot, None, &Cancel::default())
                .needs_judging(stored),
        }
    }

    fn is_reusable(&self, slot: Slot, stored: &StoredTrial) -> bool {
        let (arm, result) = (self.arm(slot), &stored.result);
        let age = humantime::parse_rfc3339(&result.started_at)
            .ok()
            .and_then(|started| started.elapsed().ok());
        age.is_some_and(|age| age < SHELF_LIFE)
            && result.unmeasured.is_none()
            && result.ending != Ending::TimedOut
            && Duration::from_millis(result.duration_ms) < arm.timeout
            && stored
                .skills_used
                .iter()
                .all(|(name, hash)| arm.skills.hash_of(name) == Some(hash))
            && self
                .grading(slot, None, &Cancel::default())
                .can_take(stored)
    }

    fn recall_resumed(&mut self) -> Result<(), Problem> {
        let folder = if self.resume {
            run_to_resume(&self.store, &self.options)?
        } else {
            None
        };
        let Some(folder) = folder else {
            return Ok(self
                .options
                .run_dir
                .iter()
                .try_for_each(|folder| self.store.check_free(folder))?);
        };
        let (dir, run) = RunDir::open(&folder)?;
        if run.manifest.plan.plan_hash != self.manifest.plan.plan_hash {
            let message = format!(
                "run {} cannot be resumed: its skills, tests, flags or agent have changed",
                run.manifest.plan.id
            );
            let remedy = "give the paths and flags that it was started with, or start a new run, which reuses what is unchanged";
            return Err(Problem::error(Code::ResumeChanged, message).remedy(remedy));
        }
        let mut recalled = ReusedTrials {
            resumed: Some(folder),
            ..ReusedTrials::default()
        };
        for slot in self.slots() {
            let Some(trial) = dir.trial(&self.key(slot)) else {
                continue;
            };
            let Ok(Some(stored)) = trial.load() else {
                continue;
            };
            recalled
                .charges
                .push((slot, Charge::of(&stored.result, self.usd_per_token(slot))));
            // A denial is no accident, so another try would end the same way.
            let has_result = stored
                .result
                .unmeasured
                .as_ref()
                .is_none_or(|fault| fault.cause == Cause::Denied);
            if has_result
                && (stored.restorable
                    || self
                        .grading(slot, None, &Cancel::default())
                        .can_take(&stored))
            {
                recalled.ran_before += usize::from(!stored.result.reused);
                recalled
                    .sources
                    .insert(slot, self.source(slot, trial, &stored));
            }
        }
        self.recalled = recalled;
        let earlier = run.manifest;
        (self.manifest.plan.id, self.manifest.plan.started_at) =
            (earlier.plan.id, earlier.plan.started_at);
        (
            self.manifest.outcome.duration_ms,
            self.manifest.outcome.other_spend,
        ) = (earlier.outcome.duration_ms, earlier.outcome.other_spend);
        // Another order would be a second chance at a lucky draw.
        self.manifest.plan.draw_seed = earlier.plan.draw_seed.or(self.manifest.plan.draw_seed);
        self.manifest.outcome.preferences = earlier.outcome.preferences;
        Ok(())
    }
}
