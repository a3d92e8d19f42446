//! Values with their uncertainty, as the JSON documents show them.

use serde::Serialize;
use skilltrial_stats::{Figure, Range};

/// A value with its 95% interval. A part that is undefined is `None`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct IntervalEstimate {
    pub value: Option<f64>,
    pub low: Option<f64>,
    pub high: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Interval {
    pub low: f64,
    pub high: f64,
}

impl IntervalEstimate {
    /// An undefined value has no interval.
    pub(crate) fn new(value: Option<f64>, interval: Option<Range>) -> Self {
        let interval = value.and(interval);
        Self {
            value,
            low: interval.map(|range| range.low),
            high: interval.map(|range| range.high),
        }
    }
}

impl From<Figure> for IntervalEstimate {
    fn from(figure: Figure) -> Self {
        Self::new(figure.value, figure.interval())
    }
}

impl From<Range> for Interval {
    fn from(Range { low, high }: Range) -> Self {
        Self { low, high }
    }
}
