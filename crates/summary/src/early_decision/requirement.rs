//! What the verdict waits for, and how far the results so far decide it.

use skilltrial_core::Metric;
use skilltrial_stats::{Confusion, Decision, Figure, ObservedLabel, Range, meets};

use super::counter::OutcomeCounter;
use crate::accumulator::classification_figure;
use crate::trials::{NO, YES};

/// A gate or a comparison that the verdict waits for.
pub(super) struct Requirement<'a> {
    /// The ranks of the trials that it depends on and that may not have started, the next one last.
    pub trials: Vec<usize>,
    /// A requirement without a bounded gate needs all its trials.
    pub bounded: Option<BoundedGate<'a>>,
}

/// A gate whose metric is a function of counters, so that a sample of its trials can decide it.
pub(super) struct BoundedGate<'a> {
    pub at: GatePosition,
    pub metric: &'a Metric,
    pub floor: f64,
    /// The positions of its counters among all those of the run.
    pub counters: Vec<usize>,
    pub figure: Figure,
}

/// Where a summary holds a gate's result.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum GatePosition {
    Arm {
        suite: usize,
        arm: usize,
        gate: usize,
    },
    Overall,
}

impl Requirement<'_> {
    pub fn decision(&self) -> Decision {
        match &self.bounded {
            Some(gate) => gate.figure.against(gate.floor),
            None => Decision::Open,
        }
    }

    /// Whether its value so far misses its floor.
    pub fn is_below_floor(&self) -> bool {
        let Some(gate) = &self.bounded else {
            return false;
        };
        gate.figure
            .value
            .is_some_and(|value| !meets(value, gate.floor))
    }
}

impl BoundedGate<'_> {
    /// Takes the metric again, treating as measured the results that the counters' bounds assure.
    pub fn update(&mut self, counters: &[OutcomeCounter]) {
        let mut labels = Confusion::binary();
        let mut all_right = 0;
        let mut all_wrong = 0;
        let mut all = 0;
        for &number in &self.counters {
            let counter = &counters[number];
            let (right, wrong) = counter.at_least();
            all_right += right;
            all_wrong += wrong;
            all += counter.trials.len();
            if let Some(expected) = counter.criterion.label() {
                let opposite = if expected == YES { NO } else { YES };
                let unknown = counter.trials.len() - right - wrong;
                labels.add_many(0, expected, ObservedLabel::Label(expected), right);
                labels.add_many(0, expected, ObservedLabel::Label(opposite), wrong);
                labels.add_many(0, expected, ObservedLabel::Missing, unknown);
            }
        }
        let has_labels = self
            .counters
            .iter()
            .any(|&number| counters[number].criterion.label().is_some());
        self.figure = classification_figure(&labels, self.metric)
            .filter(|_| has_labels)
            .unwrap_or_else(|| share_right(all_right, all_wrong, all));
    }
}

/// The share of `all` trials that go right, when only some are known to go `right` or `wrong`.
fn share_right(right: usize, wrong: usize, all: usize) -> Figure {
    let mut figure = Figure::default();
    if right + wrong > 0 {
        figure.value = Some(right as f64 / (right + wrong) as f64);
    }
    if all > 0 {
        figure.bounds = Some(Range {
            low: right as f64 / all as f64,
            high: (all - wrong) as f64 / all as f64,
        });
    }
    figure
}
