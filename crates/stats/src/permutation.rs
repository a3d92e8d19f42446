//! The permutation test within cases: if the arms are alike, any of a case's trials could be
//! either's.
//!
//! The statistic is the first arm's total. Its distribution is the convolution of each case's, so
//! it is computed exactly, with no sampling.

use statrs::distribution::{ContinuousCDF, Normal};

/// Values are rounded to this many steps, which holds halves to sixths, eighths and tenths exactly.
const STEPS: f64 = 120.0;
/// Beyond this much arithmetic there are so many trials that the normal approximation is as good.
const MOST_WORK: f64 = 3e7;

/// One case's values in the arm under test and in the other.
pub(crate) type Case = (Vec<f64>, Vec<f64>);

/// A case whose values are not all equal, in whole steps above the least of them.
struct Stratum {
    values: Vec<usize>,
    /// The first arm's values come first, and there are this many.
    drawn: usize,
}

/// The chance that the first arm does at least this well when the arms are alike.
pub(crate) fn upper_tail(cases: &[Case]) -> f64 {
    let mut strata: Vec<Stratum> = cases.iter().filter_map(Stratum::new).collect();
    let unit = strata
        .iter()
        .flat_map(|stratum| &stratum.values)
        .fold(0, |unit, &value| gcd(unit, value));
    for stratum in &mut strata {
        for value in &mut stratum.values {
            *value /= unit;
        }
    }
    let observed = strata
        .iter()
        .flat_map(|stratum| stratum.values.iter().take(stratum.drawn))
        .sum();
    exact(&strata, observed)
        .unwrap_or_else(|| approximate(&strata, observed))
        .min(1.0)
}

/// The exact chance of a total of at least `observed`, or `None` if that takes too much work.
fn exact(strata: &[Stratum], observed: usize) -> Option<f64> {
    let mut work = 0.0;
    let mut totals = vec![1.0];
    for stratum in strata {
        work += stratum.values.len() as f64 * stratum.drawn as f64 * stratum.most() as f64;
        if work > MOST_WORK {
            return None;
        }
        let mut next = vec![0.0; totals.len() + stratum.most()];
        for (total, chance) in stratum.chance_of_each_total().into_iter().enumerate() {
            if chance > 0.0 {
                work += totals.len() as f64;
                if work > MOST_WORK {
                    return None;
                }
                add_shifted(&mut next, &totals, total, chance);
            }
        }
        totals = next;
    }
    Some(totals.iter().skip(observed).sum())
}

fn approximate(strata: &[Stratum], observed: usize) -> f64 {
    let mut expected = 0.0;
    let mut variance = 0.0;
    for Stratum { values, drawn } in strata {
        let count = values.len() as f64;
        let drawn = *drawn as f64;
        let mean = values.iter().sum::<usize>() as f64 / count;
        let squares: f64 = values
            .iter()
            .map(|&value| (value as f64 - mean).powi(2))
            .sum();
        expected += drawn * mean;
        variance += drawn * (count - drawn) / (count * (count - 1.0)) * squares;
    }
    Normal::standard().sf((observed as f64 - 0.5 - expected) / variance.sqrt())
}

impl Stratum {
    fn new((arm, other): &Case) -> Option<Self> {
        let steps = || {
            arm.iter()
                .chain(other)
                .map(|value| (value.clamp(0.0, 1.0) * STEPS).round() as usize)
        };
        let least = steps().min()?;
        let informative = !arm.is_empty() && !other.is_empty() && steps().any(|step| step > least);
        if !informative {
            return None;
        }
        Some(Self {
            values: steps().map(|step| step - least).collect(),
            drawn: arm.len(),
        })
    }

    /// No draw totals more than this.
    fn most(&self) -> usize {
        self.drawn * self.values.iter().max().unwrap_or(&0)
    }

    fn chance_of_each_total(&self) -> Vec<f64> {
        // ways[k][t]: how many sets of k of the values so far total t.
        let mut ways = vec![vec![0.0; self.most() + 1]; self.drawn + 1];
        ways[0][0] = 1.0;
        for &value in &self.values {
            for size in (1..=self.drawn).rev() {
                let (smaller, larger) = ways.split_at_mut(size);
                add_shifted(&mut larger[0], &smaller[size - 1], value, 1.0);
            }
        }
        let ways = ways.pop().unwrap_or_default();
        let all: f64 = ways.iter().sum();
        ways.into_iter().map(|count| count / all).collect()
    }
}

fn add_shifted(target: &mut [f64], source: &[f64], shift: usize, factor: f64) {
    for (target, source) in target.iter_mut().skip(shift).zip(source) {
        *target += source * factor;
    }
}

fn gcd(a: usize, b: usize) -> usize {
    if b == 0 { a } else { gcd(b, a % b) }
}
