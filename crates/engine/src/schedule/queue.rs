//! The order in which trials start.

use std::collections::VecDeque;

use skilltrial_core::TrialResult;
use skilltrial_summary::{Draw, Place};

use super::Work;
use crate::plan::{Plan, Slot};

pub(super) struct Queue<'a> {
    /// Those that start whatever the results.
    fixed: VecDeque<Slot>,
    /// Under `--until-decided`, it chooses the paid trials.
    draw: Option<Draw<'a>>,
}

impl<'a> Queue<'a> {
    pub fn new(plan: &'a Plan<'_>) -> Self {
        let draw = Draw::new(&plan.manifest);
        let needing = |work| {
            plan.slots()
                .filter(move |slot| plan.recalled.work_for(*slot) == work)
        };
        // What is already paid for goes first, so that no cap or fault can keep it out of the run.
        let paid = needing(Some(Work::Judging))
            .chain(needing(Some(Work::Trial)))
            .filter(|_| draw.is_none());
        Self {
            fixed: needing(None).chain(paid).collect(),
            draw,
        }
    }

    /// After `None`, a further result may yet call for more.
    pub fn peek(&self) -> Option<Slot> {
        let drawn = || self.draw.as_ref()?.wanted();
        let slot = |Place {
                        suite,
                        arm,
                        case,
                        repeat,
                    }| Slot {
            suite,
            arm,
            case,
            repeat,
        };
        self.fixed.front().copied().or_else(|| drawn().map(slot))
    }

    /// Takes the slot that [`Self::peek`] gave.
    pub fn start(&mut self, slot: Slot) {
        self.fixed.pop_front();
        self.draw
            .iter_mut()
            .for_each(|draw| draw.start(place(slot)));
    }

    pub fn record(&mut self, slot: Slot, result: &TrialResult) {
        self.draw
            .iter_mut()
            .for_each(|draw| draw.record(place(slot), result));
    }
}

fn place(
    Slot {
        suite,
        arm,
        case,
        repeat,
    }: Slot,
) -> Place {
    Place {
        suite,
        arm,
        case,
        repeat,
    }
}
