//! Copies a stored run's trials into the new run, and grades them.

use std::collections::HashSet;
use std::io;

use skilltrial_core::{Cancel, Code, Problem, Slot, TrialResult, Unmeasured};
use skilltrial_history::StoredRun;
use skilltrial_store::{RunDir, StoreError, StoredTrial, TrialDir};

use super::Regrade;
use crate::event::{Listener, RunEvent};
use crate::grading::copy_trial;
use crate::judges::Judges;
use crate::schedule::{Budget, RateLimiter, Scheduler};
use crate::workload::{Approved, RunWriter, TrialQueue};

impl Approved<Regrade<'_>> {
    /// Grades within the budget. An error means that nothing was spent.
    pub fn run(
        self,
        budget: &mut Budget,
        cancel: &Cancel,
        listener: Listener<'_>,
    ) -> Result<StoredRun, Problem> {
        let regrade = &self.0;
        let settings = &regrade.settings;
        let dir = regrade
            .store
            .begin_run(settings.run_dir.as_deref(), &regrade.run.manifest)?;
        let mut writer = RunWriter::begin(&dir, regrade.run.clone(), &regrade.agents)?;
        dir.take_reviews_of(&regrade.source)
            .map_err(StoreError::from)?;

        let workload = regrade.workload();
        let limiter = RateLimiter::new(settings.jobs, cancel, listener);
        let judges = Judges::new(&regrade.agents, &limiter, cancel);
        let mut scheduler = Scheduler::new(settings.jobs, budget, cancel);
        listener(RunEvent::Started {
            trials: workload.trials.len(),
        });
        let mut queue = TrialQueue::new(&workload, None, &judges, listener);
        scheduler.run(&mut queue, |slot, _| {
            regrade.copy(slot, &dir, |trial, trial_dir| {
                regrade
                    .grading(slot, Some(&judges), cancel)
                    .grade_stored(trial, trial_dir);
            })
        });

        writer.add_spend(queue.other_spend());
        let mut results = queue.results;
        let mut problems = Vec::new();
        let stopped = scheduler.stopped();
        if let Some(reason) = &stopped
            && let Err(error) = regrade.copy_the_rest(&dir, reason, &mut results)
        {
            problems.push(Problem::warning(Code::StoreIo, error.to_string()));
        }
        Ok(writer.finish(results, stopped, problems))
    }
}

impl Regrade<'_> {
    /// The new run gets the trials that were not reached too, with their changed checks unmeasured.
    /// Regrading it again then pays only for those.
    fn copy_the_rest(
        &self,
        dir: &RunDir,
        reason: &Unmeasured,
        results: &mut Vec<TrialResult>,
    ) -> io::Result<()> {
        let graded: HashSet<_> = results.iter().map(|result| result.key.clone()).collect();
        for slot in self.record().slots() {
            if self.trials.contains_key(&slot) && !graded.contains(&self.record().trial_key(slot)) {
                results.push(self.copy(slot, dir, |trial, _| {
                    self.grading(slot, None, &Cancel::default())
                        .leave_ungraded(trial, reason);
                })?);
            }
        }
        Ok(())
    }

    fn copy(
        &self,
        slot: Slot,
        to: &RunDir,
        grade: impl FnOnce(&mut StoredTrial, &TrialDir),
    ) -> io::Result<TrialResult> {
        let key = self.record().trial_key(slot);
        let gone = || io::Error::other("a stored trial has gone");
        let source = self.source.trial(&key).ok_or_else(gone)?;
        let dir = to.trial(&key).ok_or_else(gone)?;
        let mut trial = source.load().map_err(io::Error::other)?.ok_or_else(gone)?;
        let redactor = self.agents.redactor();
        copy_trial(&mut trial, &source, &dir, &redactor)?;
        grade(&mut trial, &dir);
        dir.save(&mut trial, &redactor)?;
        Ok(trial.result)
    }
}
