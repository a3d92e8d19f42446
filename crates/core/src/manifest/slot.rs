//! The position of a trial in its plan.

use super::RunPlan;
use crate::TrialKey;

/// The position of one trial in a plan. Each index counts from 0, in the plan's order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Slot {
    pub suite: usize,
    pub arm: usize,
    pub case: usize,
    pub repeat: u32,
}

impl RunPlan {
    /// Every trial, in the order to run them. Repeats come outermost and arms innermost, so that drift in the provider or an early end of
    /// the run falls evenly on cases and arms.
    pub fn slots(&self) -> Vec<Slot> {
        let arms = self.suites.iter().flat_map(|suite| &suite.arms);
        let most_repeats = arms.map(|arm| arm.repeats).max().unwrap_or(0);
        let mut slots = Vec::new();
        for repeat in 0..most_repeats {
            for (suite, planned) in self.suites.iter().enumerate() {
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

    pub fn trial_key(&self, slot: Slot) -> TrialKey {
        let suite = &self.suites[slot.suite];
        TrialKey {
            suite: suite.id.clone(),
            case: suite.cases[slot.case].id.clone(),
            arm: suite.arms[slot.arm].id.to_string(),
            repeat: slot.repeat,
        }
    }
}
