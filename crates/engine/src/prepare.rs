//! The steps before spending, the same for the command line and the servers.

use skilltrial_agents::Host;
use skilltrial_core::{Cancel, Code, Problem};

use crate::{Estimate, Plan, Selection};

/// With nobody to ask, a larger run needs a cap.
const REFUSE_ABOVE: usize = 1000;

impl<'a> Plan<'a> {
    /// Everything that is free. `despite_errors` rehearses whatever can be, to find every problem at once.
    pub fn prepare(
        selection: &Selection,
        host: &'a Host,
        cancel: &Cancel,
        despite_errors: bool,
    ) -> Result<Self, Problem> {
        let mut plan = Self::new(selection, host)?;
        if despite_errors || !plan.has_errors() {
            plan.rehearse(cancel);
            if cancel.is_cancelled() && !despite_errors {
                // That is what broke the rehearsal. The run is stored, with every trial still to do.
                plan.manifest.problems.retain(|problem| !problem.is_error());
            }
            plan.recall();
        }
        plan.tidy_problems();
        Ok(plan)
    }

    /// The plan, unless its errors forbid running it.
    pub fn cleared(self) -> Result<Self, Vec<Problem>> {
        if self.has_errors() {
            Err(self.manifest.problems)
        } else {
            Ok(self)
        }
    }

    /// How many trials a real model would be paid for, under `--max-trials`.
    pub fn paid_trials(&self, estimate: &Estimate) -> usize {
        let cap = self.options.max_trials.map_or(usize::MAX, usize::from);
        if self.manifest.plan.model_source.is_paid() {
            estimate.paid_trials().min(cap)
        } else {
            0
        }
    }

    /// Refuses a very large run that has no cap, where nobody can be asked.
    pub fn allow_unattended(&self, paid: usize) -> Result<(), Problem> {
        if paid <= REFUSE_ABOVE
            || self.options.max_trials.is_some()
            || self.options.max_cost.is_some()
        {
            return Ok(());
        }
        let message = format!(
            "{paid} paid trials are planned, and without a terminal more than {REFUSE_ABOVE} need a cap"
        );
        Err(Problem::error(Code::UncappedRun, message)
            .remedy("pass --max-cost or --max-trials, or take a --sample"))
    }
}
