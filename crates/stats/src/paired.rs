//! Two arms on the same cases. Each claim is tested with the missing results filled in against it,
//! so that they can never show a difference.

use crate::figure::range;
use crate::permutation::{Case, upper_tail};
use crate::{Observation, Range, interval, mean};

#[derive(Clone, Debug, Default)]
pub struct Paired {
    /// The cases, with every missing result filled in against the arm under test.
    worst: Vec<Case>,
    /// The cases, with every missing result filled in to favour the arm under test.
    best: Vec<Case>,
    /// Each arm's trials of the cases that have a measured value in both.
    shared: [Vec<Observation>; 2],
    measured_cases: usize,
}

/// Two-sided p-values: each is twice one tail of the permutation test.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tails {
    /// The p-value for "better", however the missing results had gone.
    pub better: f64,
    /// The p-value for "worse", however the missing results had gone.
    pub worse: f64,
    /// The p-value for "worse", had the missing results all gone against the arm.
    pub worse_at_worst: f64,
}

impl Tails {
    pub fn p(self) -> f64 {
        self.better.min(self.worse)
    }
}

impl Paired {
    /// Adds one case's repeats. A case that either arm lacks pairs with nothing and is left out.
    pub fn add(&mut self, arm: &[Observation], other: &[Observation]) {
        if arm.is_empty() || other.is_empty() {
            return;
        }
        let lows = |observations: &[Observation]| {
            observations
                .iter()
                .map(|observation| observation.range().low)
                .collect()
        };
        let highs = |observations: &[Observation]| {
            observations
                .iter()
                .map(|observation| observation.range().high)
                .collect()
        };
        self.worst.push((lows(arm), highs(other)));
        self.best.push((highs(arm), lows(other)));
        let is_measured =
            |observations: &[Observation]| observations.iter().any(|it| it.value().is_some());
        if is_measured(arm) && is_measured(other) {
            self.shared[0].extend(arm);
            self.shared[1].extend(other);
            self.measured_cases += 1;
        }
    }

    pub fn cases(&self) -> usize {
        self.worst.len()
    }

    /// How many cases have a measured value in both arms.
    pub fn measured_cases(&self) -> usize {
        self.measured_cases
    }

    /// The values of those cases in the arm under test, and in the other.
    pub fn measured(&self) -> [Vec<f64>; 2] {
        self.shared
            .each_ref()
            .map(|observations| values(observations))
    }

    /// The means of the arm under test and of the other, over those cases. Each is kept within what
    /// the partly measured trials leave possible.
    pub fn means(&self) -> Option<[f64; 2]> {
        let mean_of = |observations: &[Observation]| {
            let ranges = || observations.iter().map(|observation| observation.range());
            let low = mean(&Vec::from_iter(ranges().map(|range| range.low)));
            let high = mean(&Vec::from_iter(ranges().map(|range| range.high)));
            Some(range(low, high)?.nearest_to(mean(&values(observations))?))
        };
        Some([mean_of(&self.shared[0])?, mean_of(&self.shared[1])?])
    }

    /// The first of the [means](Self::means) minus the second.
    pub fn difference(&self) -> Option<f64> {
        let [arm, other] = self.means()?;
        Some(arm - other)
    }

    pub fn test(&self) -> Tails {
        let better = |cases: &[Case]| (2.0 * upper_tail(cases)).min(1.0);
        let worse = |cases: &[Case]| {
            better(
                &cases
                    .iter()
                    .map(|(arm, other)| (other.clone(), arm.clone()))
                    .collect::<Vec<_>>(),
            )
        };
        let certain = worse(&self.best);
        let worse_at_worst = if self.is_complete() {
            certain
        } else {
            worse(&self.worst)
        };
        Tails {
            better: better(&self.worst),
            worse: certain,
            worse_at_worst,
        }
    }

    /// The one-sided p-value for "better", however the missing results had gone. With one
    /// observation of each case in each arm, this is the sign-flip test over cases.
    pub fn one_sided(&self) -> f64 {
        upper_tail(&self.worst)
    }

    /// The interval for the difference on these cases, which is approximate.
    pub fn on_these_cases(&self) -> Option<Range> {
        let interval = self.widest(|cases| pooled(cases, interval::agresti_caffo))?;
        if self.is_complete() {
            return Some(interval);
        }
        // The measured cases alone can differ by more than all of them could.
        let difference = self.difference()?;
        range(
            Some(interval.low.min(difference)),
            Some(interval.high.max(difference)),
        )
    }

    pub fn on_new_cases(&self) -> Option<Range> {
        self.widest(|cases| interval::new_cases(&differences(cases)))
    }

    /// `None` when the cases agree so well that it would have no width.
    pub fn bootstrap(&self) -> Option<Range> {
        if self.cases() < 2 {
            return None;
        }
        self.widest(|cases| interval::bootstrap(&differences(cases)))
            .filter(|range| range.high - range.low > 1e-9)
    }

    fn is_complete(&self) -> bool {
        self.worst == self.best
    }

    fn widest(&self, interval: impl Fn(&[Case]) -> Option<Range>) -> Option<Range> {
        let worst = interval(&self.worst)?;
        let best = if self.is_complete() {
            worst
        } else {
            interval(&self.best)?
        };
        range(
            Some(worst.low.min(best.low)),
            Some(worst.high.max(best.high)),
        )
    }
}

fn values(observations: &[Observation]) -> Vec<f64> {
    observations
        .iter()
        .filter_map(|observation| observation.value())
        .collect()
}

/// A statistic of all the trials of one arm and all those of the other.
fn pooled<T>(cases: &[Case], statistic: impl Fn(&[f64], &[f64]) -> T) -> T {
    let arm: Vec<f64> = cases.iter().flat_map(|case| &case.0).copied().collect();
    let other: Vec<f64> = cases.iter().flat_map(|case| &case.1).copied().collect();
    statistic(&arm, &other)
}

fn differences(cases: &[Case]) -> Vec<f64> {
    cases
        .iter()
        .filter_map(|(arm, other)| Some(mean(arm)? - mean(other)?))
        .collect()
}

/// Holm's correction: p-values, in the order given, that keep the risk of any false verdict among
/// them.
pub fn holm(p_values: &[f64]) -> Vec<f64> {
    let mut ranked: Vec<(usize, f64)> = p_values.iter().copied().enumerate().collect();
    ranked.sort_by(|a, b| a.1.total_cmp(&b.1));
    let mut highest = 0.0;
    for (rank, (_, p)) in ranked.iter_mut().enumerate() {
        highest = (*p * (p_values.len() - rank) as f64).clamp(highest, 1.0);
        *p = highest;
    }
    ranked.sort_by_key(|&(position, _)| position);
    ranked.into_iter().map(|(_, p)| p).collect()
}
