//! 95% confidence intervals.

use statrs::distribution::{Beta, ContinuousCDF, Normal, StudentsT};

use crate::sample::Generator;
use crate::{RISK, Range, mean, sample_sd};

/// The Clopper–Pearson interval for a rate over `cases` cases, whose successes may be fractional.
pub fn clopper_pearson(rate: f64, cases: usize) -> Option<Range> {
    if cases == 0 || !rate.is_finite() {
        return None;
    }
    let lower_end = |rate: f64| {
        let cases = cases as f64;
        let successes = rate.clamp(0.0, 1.0) * cases;
        if successes == cases {
            return (RISK / 2.0).powf(1.0 / cases);
        }
        Beta::new(successes, cases - successes + 1.0)
            .map_or(0.0, |beta| solve(|x| beta.cdf(x), RISK / 2.0, 1.0))
    };
    Some(Range {
        low: lower_end(rate),
        high: 1.0 - lower_end(1.0 - rate),
    })
}

/// The Agresti–Caffo interval for the mean of `arm` minus that of `other`, all values being from 0
/// to 1.
pub fn agresti_caffo(arm: &[f64], other: &[f64]) -> Option<Range> {
    if arm.is_empty() || other.is_empty() {
        return None;
    }
    let [(rate, variance), (other_rate, other_variance)] = [arm, other].map(|values| {
        let trials = values.len() as f64 + 2.0;
        let rate = (values.iter().sum::<f64>() + 1.0) / trials;
        (rate, rate * (1.0 - rate) / trials)
    });
    Some(around(
        rate - other_rate,
        normal_quantile(1.0 - RISK / 2.0) * (variance + other_variance).sqrt(),
    ))
}

/// The interval for the mean difference on new cases like these, from each case's difference.
///
/// A t interval over the differences with a +1 and a −1 added, so that a few cases which happen to
/// agree cannot make it narrow. Moving its centre back to the raw mean would cut its worst coverage
/// to 86%.
pub fn new_cases(differences: &[f64]) -> Option<Range> {
    if differences.is_empty() {
        return None;
    }
    let padded = [differences, &[1.0, -1.0]].concat();
    let count = padded.len() as f64;
    let student = StudentsT::new(0.0, 1.0, count - 1.0).ok()?;
    let quantile = solve(|t| student.cdf(t), 1.0 - RISK / 2.0, 8.0);
    Some(around(
        mean(&padded)?,
        quantile * sample_sd(&padded)? / count.sqrt(),
    ))
}

/// The percentile bootstrap interval for the mean of `differences`. With few cases it is too narrow
/// to decide by.
pub fn bootstrap(differences: &[f64]) -> Option<Range> {
    const MOST_DRAWS: usize = 4_000_000;
    let cases = differences.len();
    let resamples = MOST_DRAWS.checked_div(cases)?.clamp(200, 2000);
    let mut generator = Generator::new(0);
    let mut resample = || {
        (0..cases)
            .filter_map(|_| differences.get(generator.below(cases)))
            .sum::<f64>()
    };
    let mut means: Vec<f64> = (0..resamples).map(|_| resample() / cases as f64).collect();
    means.sort_unstable_by(f64::total_cmp);
    let tail = (resamples as f64 * RISK / 2.0) as usize;
    Some(Range {
        low: *means.get(tail)?,
        high: *means.get(resamples - 1 - tail)?,
    })
}

pub(crate) fn normal_quantile(probability: f64) -> f64 {
    Normal::standard().inverse_cdf(probability)
}

fn around(centre: f64, half_width: f64) -> Range {
    Range {
        low: (centre - half_width).max(-1.0),
        high: (centre + half_width).min(1.0),
    }
}

/// Where a rising function reaches `target` between 0 and `limit`. Bisection ends on any input,
/// which Newton's method does not promise for the tiny shapes that fractional successes give.
fn solve(function: impl Fn(f64) -> f64, target: f64, limit: f64) -> f64 {
    let mut low = 0.0;
    let mut high = limit;
    for _ in 0..36 {
        let middle = f64::midpoint(low, high);
        if function(middle) < target {
            low = middle;
        } else {
            high = middle;
        }
    }
    low
}
