//! The paid work of a run, as both `run` and `regrade` describe it. From that one description come
//! the estimate, the approval and the queue of trials.

mod approval;
mod assumptions;
mod earlier;
mod estimate;
mod queue;
mod run_writer;

use std::collections::HashMap;

use skilltrial_core::{Persona, Problem, RunPlan, RunSettings, Slot};
use skilltrial_store::Store;
use skilltrial_summary::PlanSummary;

use crate::pricing::PricedModel;
use crate::rehearsal::FirstRequest;
use crate::schedule::Work;
pub(crate) use approval::approve;
pub use approval::{Approved, Approver, refuse_uncapped};
pub(crate) use queue::{TrialQueue, not_stored};
pub(crate) use run_writer::RunWriter;

pub(crate) struct Workload<'a> {
    pub plan: &'a RunPlan,
    pub settings: &'a RunSettings,
    pub alternates_skills: bool,
    /// A slot that is missing here is not worked on.
    pub trials: HashMap<Slot, TrialWork<'a>>,
}

/// What is still to be done for one trial.
pub(crate) struct TrialWork<'a> {
    /// It is `None` when no model has to be asked.
    pub work: Option<Work>,
    pub has_agent: bool,
    /// The most turns that the agent may take, where that is limited.
    pub most_turns: Option<u32>,
    /// The model that judges the trial, if any does.
    pub judge: Option<&'a PricedModel>,
    /// How often the judge is asked about the trial's checks, if each answer is usable.
    pub judge_requests: u32,
    pub simulated_user: Option<&'a Persona>,
    pub users_model: Option<&'a PricedModel>,
    pub is_compared_blind: bool,
    pub first_request: Option<&'a FirstRequest>,
    /// The US dollars that the budget has counted for this trial already, when its run is resumed.
    pub already_paid: f64,
}

impl TrialWork<'_> {
    /// The models that the work would ask, and that have no price.
    fn unpriced_models(&self) -> impl Iterator<Item = &PricedModel> {
        let runs_agent = self.work == Some(Work::Trial);
        let asks_judge = self.judge_requests > 0 || self.is_compared_blind;
        let agent = self
            .first_request
            .filter(|_| runs_agent)
            .map(|request| &request.model);
        let judge = self.judge.filter(|_| asks_judge && self.work.is_some());
        let user = self.users_model.filter(|_| runs_agent);
        let models = [agent, judge, user].into_iter().flatten();
        models.filter(|model| model.price.is_none())
    }
}

impl<'a> Workload<'a> {
    /// The error for a cap on cost that some of the work could not be held to.
    pub fn unworkable_cap(&self) -> Option<Problem> {
        let is_capped = |slot: &Slot| {
            let of_skill = self
                .skill(*slot)
                .and_then(|skill| self.settings.skill_caps.get(skill));
            self.settings.caps.max_cost.is_some()
                || of_skill.is_some_and(|caps| caps.max_cost.is_some())
        };
        if !self.plan.model_source.is_paid() {
            return None;
        }
        let capped = self.in_order().filter(|(slot, _)| is_capped(slot));
        capped
            .flat_map(|(_, trial)| trial.unpriced_models())
            .find_map(PricedModel::refuse_cap)
    }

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

    /// The trials in the order in which they start.
    fn in_order(&self) -> impl Iterator<Item = (Slot, &TrialWork<'a>)> {
        let mut slots = self.plan.slots();
        if self.alternates_skills {
            self.alternate_skills(&mut slots);
        }
        let slots = slots.into_iter();
        slots.filter_map(|slot| Some((slot, self.trials.get(&slot)?)))
    }

    /// Each skill in turn gets one case on all its arms, and a skill's suites take turns too.
    fn alternate_skills(&self, slots: &mut [Slot]) {
        let case_of = |slot: &Slot| (slot.repeat, slot.case, slot.suite);
        slots.sort_by_key(case_of);
        let mut turns_taken: HashMap<Option<&str>, usize> = HashMap::new();
        let mut turn_of_case = HashMap::new();
        for slot in slots.iter() {
            turn_of_case.entry(case_of(slot)).or_insert_with(|| {
                let taken = turns_taken.entry(self.skill(*slot)).or_default();
                *taken += 1;
                *taken
            });
        }
        slots.sort_by_key(|slot| (turn_of_case[&case_of(slot)], slot.suite));
    }

    fn skill(&self, slot: Slot) -> Option<&'a str> {
        self.plan.suites[slot.suite].skill.as_deref()
    }
}
