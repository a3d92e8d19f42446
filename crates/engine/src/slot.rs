//! From a plan to the positions of its trials, and from a position to the trial's stored key.

use skilltrial_core::{RunPlan, TrialKey};
use skilltrial_summary::Slot;

/// Repeats come outermost and arms innermost, so that drift in the provider or an early end of
/// the run falls evenly on cases and arms.
pub(crate) fn slots(plan: &RunPlan) -> Vec<Slot> {
    let arms = plan.suites.iter().flat_map(|suite| &suite.arms);
    let most_repeats = arms.map(|arm| arm.repeats).max().unwrap_or(0);
    let mut slots = Vec::new();
    for repeat in 0..most_repeats {
        for (suite, planned) in plan.suites.iter().enumerate() {
            for case in 0..planned.cases.len() {
                let arms =
                    (0..planned.arms.len()).filter(|&arm| repeat < planned.arms[arm].repeats);
                slots.extend(arms.map(|arm| Slot {
                    suite,
                    arm,
                    case,
                    repeat,
                }));
            }
        }
    }
    slots
}

pub(crate) fn trial_key(plan: &RunPlan, slot: Slot) -> TrialKey {
    let suite = &plan.suites[slot.suite];
    TrialKey {
        suite: suite.id.clone(),
        case: suite.cases[slot.case].id.clone(),
        arm: suite.arms[slot.arm].id.to_string(),
        repeat: slot.repeat,
    }
}
