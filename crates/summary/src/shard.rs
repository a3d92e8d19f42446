//! A shard has only some of the cases, so it is held to no gate.

use skilltrial_core::Shard;

use crate::Summary;

impl Summary {
    /// Whether this is a shard that did all that was asked of it.
    pub fn is_complete_shard(&self) -> bool {
        self.shard.is_some()
            && self.trials.measured == self.trials.planned
            && self.stopped.is_none()
    }

    pub(crate) fn lift_gates(&mut self, shard: Shard) {
        self.shard = Some(shard);
        self.overall_gate = None;
        for suite in &mut self.suites {
            suite.gates.clear();
        }
        for comparison in self.all_comparisons_mut() {
            comparison.gate = None;
        }
    }
}
