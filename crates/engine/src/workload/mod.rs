//! The paid work of a run, as both `run` and `regrade` describe it. From that one description come
//! the estimate, the approval and the queue of trials.

mod approval;
mod estimate;
mod queue;
mod run_writer;

use std::collections::HashMap;

use skilltrial_core::{Problem, RunPlan, RunSettings, Slot};
use skilltrial_store::Store;
use skilltrial_summary::PlanSummary;

use crate::rehearsal::FirstRequest;
use crate::schedule::Work;
pub(crate) use approval::approve;
pub use approval::{Approved, Approver, refuse_uncapped};
pub(crate) use queue::{TrialQueue, not_stored};
pub(crate) use run_writer::RunWriter;

pub(crate) struct Workload<'a> {
    pub plan: &'a RunPlan,
    pub settings: &'a RunSettings,
    /// A slot that is missing here is not worked on.
    pub trials: HashMap<Slot, TrialWork<'a>>,
}

/// What is still to be done for one trial.
pub(crate) struct TrialWork<'a> {
    /// It is `None` when no model has to be asked.
    pub work: Option<Work>,
    pub has_agent: bool,
    pub has_judged_check: bool,
    pub first_request: Option<&'a FirstRequest>,
    /// The US dollars that the budget has counted for this trial already, when its run is resumed.
    pub already_paid: f64,
}

impl<'a> Workload<'a> {
    /// The store's earlier runs are the basis of the estimate.
    pub fn summary(&self, store: &Store, problems: &[Problem]) -> PlanSummary {
        PlanSummary::new(
            self.plan,
            estimate::estimate(self, store),
            approval::paid_work(self),
            self.settings.caps,
            problems.to_vec(),
        )
    }

    /// The trials in the plan's order.
    fn in_order(&self) -> impl Iterator<Item = (Slot, &TrialWork<'a>)> {
        let slots = self.plan.slots().into_iter();
        slots.filter_map(|slot| Some((slot, self.trials.get(&slot)?)))
    }

    fn skill(&self, slot: Slot) -> Option<&'a str> {
        self.plan.suites[slot.suite].skill.as_deref()
    }
}
