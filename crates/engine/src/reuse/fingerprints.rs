//! The hash of each trial's inputs, by which the store finds it again.

use skilltrial_core::Slot;

use crate::inputs::{ArmInputs, TrialInputs};
use crate::plan::Plan;
use crate::rehearsal::Rehearsals;

pub(crate) struct Fingerprints<'a> {
    plan: &'a Plan<'a>,
    /// The inputs of each arm of each suite.
    arms: Vec<Vec<ArmInputs<'a>>>,
}

impl<'a> Fingerprints<'a> {
    /// Only the rehearsal tells which model an agent uses by default.
    pub fn new(plan: &'a Plan<'a>, rehearsals: &'a Rehearsals) -> Self {
        let mut arms = Vec::new();
        for (suite_position, suite) in plan.suites.iter().enumerate() {
            let inputs = suite.arms.iter().enumerate().map(|(position, arm)| {
                let first_request = rehearsals.first_request(suite_position, position);
                let model = first_request.map(|request| request.model.name.as_str());
                ArmInputs::new(arm, model, plan.record.model_source, &plan.hashes)
            });
            arms.push(inputs.collect());
        }
        Self { plan, arms }
    }

    pub fn of(&self, slot: Slot) -> String {
        let plan = self.plan;
        let key = plan.record.trial_key(slot);
        let arm_inputs = &self.arms[slot.suite][slot.arm];
        TrialInputs::new(
            key,
            plan.arm(slot),
            arm_inputs,
            plan.case(slot),
            &plan.hashes,
        )
        .fingerprint()
    }
}
