//! Carries out an approved plan: its trials, then its blind comparisons.

use skilltrial_core::{Cancel, Manifest, Problem, RunOutcome};
use skilltrial_history::StoredRun;
use skilltrial_store::RunFile;
use skilltrial_summary::EarlyDecider;

use super::{RehearsedPlan, blind, tampering};
use crate::event::{Listener, RunEvent};
use crate::judges::Judges;
use crate::plan::tidy_problems;
use crate::reuse::Fingerprints;
use crate::schedule::{Budget, RateLimiter, Scheduler};
use crate::trial::Runner;
use crate::workload::{Approved, RunWriter, TrialQueue};

impl Approved<RehearsedPlan<'_>> {
    /// Runs the trials within the budget, and stores them. An error means that nothing was spent.
    pub fn run(
        self,
        budget: &mut Budget,
        cancel: &Cancel,
        listener: Listener<'_>,
    ) -> Result<StoredRun, Problem> {
        let RehearsedPlan {
            plan,
            rehearsals,
            reused,
            resumed,
        } = &self.0;
        let mut folder = plan.settings.run_dir.as_deref();
        let mut outcome = RunOutcome::NOT_STARTED;
        if let Some(resumed) = resumed {
            resumed.charge_to(budget, plan);
            folder = Some(&resumed.folder);
            outcome = resumed.outcome.clone();
        }
        let manifest = Manifest {
            plan: plan.record.clone(),
            outcome,
            problems: plan.problems.clone(),
        };
        let dir = plan.store.begin_run(folder, &manifest)?;
        let origin = plan.origin.clone();
        let mut writer = RunWriter::begin(&dir, RunFile { origin, manifest }, &plan.agents)?;
        tracing::debug!(run = plan.record.id, folder = %dir.path().display(), "the run starts");

        let workload = self.0.workload();
        let fingerprints = Fingerprints::new(plan, rehearsals);
        let limiter = RateLimiter::new(plan.settings.jobs, cancel, listener);
        let judges = Judges::new(&plan.agents, &limiter, cancel);
        let runner = Runner::new(plan, &fingerprints, reused, &dir, &judges, &limiter, cancel);
        let mut scheduler = Scheduler::new(plan.settings.jobs, budget, cancel);

        listener(RunEvent::Started {
            trials: workload.trials.len(),
        });
        let mut queue = TrialQueue::new(
            &workload,
            EarlyDecider::new(&plan.record),
            &judges,
            listener,
        );
        scheduler.run(&mut queue, |slot, allowance| runner.run(slot, allowance));
        if !scheduler.is_halted() {
            blind::compare_all(plan, &dir, &judges, &mut scheduler, &mut writer, listener);
        }

        writer.add_spend(queue.other_spend());
        let mut results = queue.results;
        if resumed.is_some() && results.len() < workload.trials.len() {
            // The trials that it did not get to again still stand as they were.
            results = dir.results(writer.manifest()).0;
        }
        let mut problems = tampering::warnings(plan, &results);
        problems.extend(runner.problems());
        tidy_problems(&mut problems, &plan.silence, &plan.cwd);
        Ok(writer.finish(results, scheduler.stopped(), problems))
    }
}
