//! What a comparison of a given size can detect.

use crate::RISK;
use crate::interval::normal_quantile;

/// An effect is detectable if this share of runs would show it.
pub const POWER: f64 = 0.8;

/// The size of a comparison.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ComparisonSize {
    pub cases: usize,
    /// The repeats of each case in each arm.
    pub repeats: u32,
    /// How many comparisons share the risk, this one included.
    pub comparisons: usize,
}

impl ComparisonSize {
    /// Whether even a clean sweep would be significant.
    pub fn can_show_anything(self) -> bool {
        let repeats = f64::from(self.repeats.min(50));
        let splits: f64 = (1..=self.repeats.min(50))
            .map(|k| (repeats + f64::from(k)) / f64::from(k))
            .product();
        2.0 * splits.powf(-(self.cases as f64)) <= self.risk()
    }

    /// The smallest detectable change in pass rate, in whole points, if any is.
    pub fn smallest_effect(self) -> Option<f64> {
        let effects: Vec<f64> = (1..=100).map(|points| f64::from(points) / 100.0).collect();
        effects
            .get(effects.partition_point(|&effect| !self.detects(effect)))
            .copied()
    }

    /// The fewest repeats, up to 100, at which these cases would detect `effect`.
    pub fn repeats_to_detect(self, effect: f64) -> Option<u32> {
        (1..=100).find(|&repeats| Self { repeats, ..self }.detects(effect))
    }

    /// The fewest cases, up to 1,000, with which these repeats would detect `effect`.
    pub fn cases_to_detect(self, effect: f64) -> Option<usize> {
        let sizes: Vec<usize> = (1..=1000).collect();
        sizes
            .get(sizes.partition_point(|&cases| !Self { cases, ..self }.detects(effect)))
            .copied()
    }

    /// Assumes the hardest setting, rates either side of 50% on every case, and approximates the
    /// permutation test by a normal one with a continuity correction.
    fn detects(self, effect: f64) -> bool {
        let cases = self.cases as f64;
        let repeats = f64::from(self.repeats);
        let trial_variance = (1.0 - effect * effect) / 4.0;
        let null_variance =
            cases * repeats * (repeats - 2.0 * trial_variance) / (4.0 * (2.0 * repeats - 1.0));
        let true_variance = cases * repeats * trial_variance / 2.0;
        let needed = normal_quantile(1.0 - self.risk() / 2.0) * null_variance.sqrt()
            + normal_quantile(POWER) * true_variance.sqrt();
        self.can_show_anything()
            && (effect >= 1.0 || cases * repeats * effect / 2.0 - 0.5 >= needed)
    }

    fn risk(self) -> f64 {
        RISK / self.comparisons.max(1) as f64
    }
}
