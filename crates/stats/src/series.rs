//! Metrics of numbers from 0 to 1, some of which are missing.

use crate::figure::{Counter, range, ratio};
use crate::{Figure, Range};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Observation {
    Measured(f64),
    /// Not measured, though a part that was may have narrowed it.
    Missing(Range),
}

impl Observation {
    pub const UNKNOWN: Self = Self::Missing(Range {
        low: 0.0,
        high: 1.0,
    });

    pub fn value(self) -> Option<f64> {
        match self {
            Self::Measured(value) => Some(value),
            Self::Missing(_) => None,
        }
    }

    pub fn range(self) -> Range {
        match self {
            Self::Measured(value) => Range {
                low: value,
                high: value,
            },
            Self::Missing(range) => range,
        }
    }
}

impl From<bool> for Observation {
    fn from(held: bool) -> Self {
        Self::Measured(f64::from(held))
    }
}

#[derive(Clone, Debug, Default)]
pub struct Series {
    measured: Vec<f64>,
    lows: Vec<f64>,
    highs: Vec<f64>,
    counter: Counter,
}

impl Series {
    /// Adds an observation of the case with this number. A case's observations must be added
    /// together.
    pub fn add(&mut self, case: usize, observation: Observation) {
        if let Some(value) = observation.value() {
            self.measured.push(value);
            self.counter.add(case, 1);
        }
        self.lows.push(observation.range().low);
        self.highs.push(observation.range().high);
    }

    /// Whether it has no observation, measured or missing.
    pub fn is_empty(&self) -> bool {
        self.lows.is_empty()
    }

    pub fn measured(&self) -> &[f64] {
        &self.measured
    }

    pub fn count(&self) -> Figure {
        let low = self.measured.len() as f64;
        let high = self.lows.len() as f64;
        Figure {
            value: Some(low),
            bounds: Some(Range { low, high }),
            cases: None,
        }
    }

    /// The share that was measured. What is missing might have been, so it can fail no floor.
    pub fn completion_rate(&self) -> Figure {
        let value = ratio(self.measured.len(), self.lows.len());
        Figure {
            value,
            bounds: range(value, Some(1.0)),
            cases: None,
        }
    }

    /// The mean, taken as a share of successes.
    pub fn rate(&self) -> Figure {
        Figure {
            cases: Some(self.counter.cases),
            ..self.mean()
        }
    }

    pub fn mean(&self) -> Figure {
        self.monotone(mean)
    }

    pub fn median(&self) -> Figure {
        self.monotone(median)
    }

    pub fn min(&self) -> Figure {
        self.monotone(|values| values.iter().copied().reduce(f64::min))
    }

    pub fn max(&self) -> Figure {
        self.monotone(|values| values.iter().copied().reduce(f64::max))
    }

    /// The population standard deviation. It has bounds only when nothing is missing.
    pub fn std(&self) -> Figure {
        let value =
            squared_deviations(&self.measured).map(|sum| (sum / self.measured.len() as f64).sqrt());
        let bounds = if self.measured.len() == self.lows.len() {
            range(value, value)
        } else {
            None
        };
        Figure {
            value,
            bounds,
            cases: None,
        }
    }

    /// A statistic that never falls when an observation rises has its extremes where the
    /// observations have theirs.
    fn monotone(&self, statistic: fn(&[f64]) -> Option<f64>) -> Figure {
        let bounds = range(statistic(&self.lows), statistic(&self.highs));
        let value = statistic(&self.measured)
            .zip(bounds)
            .map(|(value, bounds)| bounds.nearest_to(value));
        Figure {
            value,
            bounds,
            cases: None,
        }
    }
}

pub fn mean(values: &[f64]) -> Option<f64> {
    if values.is_empty() {
        return None;
    }
    Some(values.iter().sum::<f64>() / values.len() as f64)
}

/// The standard deviation with n − 1, which one value does not have.
pub fn sample_sd(values: &[f64]) -> Option<f64> {
    if values.len() < 2 {
        return None;
    }
    let sum = squared_deviations(values)?;
    Some((sum / (values.len() - 1) as f64).sqrt())
}

fn squared_deviations(values: &[f64]) -> Option<f64> {
    let mean = mean(values)?;
    Some(values.iter().map(|value| (value - mean).powi(2)).sum())
}

fn median(values: &[f64]) -> Option<f64> {
    let mut sorted = values.to_vec();
    sorted.sort_unstable_by(f64::total_cmp);
    mean(sorted.get(sorted.len().checked_sub(1)? / 2..=sorted.len() / 2)?)
}
