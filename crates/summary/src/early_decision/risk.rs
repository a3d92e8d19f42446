//! How the risk of a wrong verdict is shared among the counters.

use skilltrial_core::DrawRule;
use skilltrial_stats::{Prior, RISK, SequentialBound};

/// The share of the risk that goes to wrong passes. A failure is usually certain after few trials,
/// and so needs little of it.
const FOR_PASSES: f64 = 0.9;
/// A skill that passes gets all or nearly all of its trials right.
const WHEN_PASSING: Prior = &[(1.0, 0.5), (0.95, 0.45)];
/// One that fails gets any share of them wrong, and often all or about half.
const WHEN_FAILING: Prior = &[(1.0, 0.25), (0.5, 0.35)];
const ALL_OR_NONE: Prior = &[(0.0, 0.25), (1.0, 0.25)];

/// Lower confidence bounds on how many of all the trials go right, and on how many go wrong.
#[derive(Clone, Copy)]
pub(super) struct LowerBounds {
    pub right: SequentialBound,
    pub wrong: SequentialBound,
}

impl LowerBounds {
    /// The bounds for a counter of so many trials. It is one of `of_gate` counters of its gate, and
    /// one of `of_run` in all.
    pub fn new(rule: DrawRule, trials: usize, of_gate: usize, of_run: usize) -> Self {
        let bound =
            |risk, among: usize, prior| SequentialBound::new(trials, risk / among as f64, prior);
        match rule {
            DrawRule::ByCount => Self {
                right: bound(RISK, of_run, ALL_OR_NONE),
                wrong: bound(RISK, of_run, ALL_OR_NONE),
            },
            // A run passes wrongly only if the one gate that should stop it does, however many
            // others there are. Any gate can make it fail wrongly.
            DrawRule::ByGate => Self {
                right: bound(RISK * FOR_PASSES, of_gate, WHEN_PASSING),
                wrong: bound(RISK * (1.0 - FOR_PASSES), of_run, WHEN_FAILING),
            },
        }
    }
}
