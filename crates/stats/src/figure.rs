//! A metric's value with what is known around it, and the verdict rule.

use crate::interval::clopper_pearson;

/// Far more than the rounding error of any sum we take, and far less than one trial's share of it.
const TOLERANCE: f64 = 1e-9;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Range {
    pub low: f64,
    pub high: f64,
}

impl Range {
    /// Clamps `value` to the range. A value over the measured results can lie outside what the
    /// partly measured ones leave possible.
    pub(crate) fn nearest_to(self, value: f64) -> f64 {
        value.max(self.low).min(self.high)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Figure {
    /// The metric over the measured results, kept within the bounds. `None` without a denominator.
    pub value: Option<f64>,
    /// The least and the most that it could be, however the missing results had gone.
    pub bounds: Option<Range>,
    /// For a rate, how many cases its denominator draws on.
    pub cases: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decision {
    Pass,
    Fail,
    /// The results that we have do not settle it.
    Open,
}

impl Figure {
    /// The verdict rule: only what holds however the missing results had gone is decided.
    pub fn against(&self, floor: f64) -> Decision {
        match self.bounds {
            Some(bounds) if meets(bounds.low, floor) => Decision::Pass,
            Some(bounds) if !meets(bounds.high, floor) => Decision::Fail,
            _ => Decision::Open,
        }
    }

    /// The 95% confidence interval of a rate. Repeats of a case do not narrow it.
    pub fn interval(&self) -> Option<Range> {
        clopper_pearson(self.value?, self.cases?)
    }
}

/// Whether `value` reaches `floor`, forgiving rounding error.
pub fn meets(value: f64, floor: f64) -> bool {
    value >= floor - TOLERANCE
}

pub(crate) fn ratio(part: usize, whole: usize) -> Option<f64> {
    if whole == 0 {
        return None;
    }
    Some(part as f64 / whole as f64)
}

pub(crate) fn range(low: Option<f64>, high: Option<f64>) -> Option<Range> {
    Some(Range {
        low: low?,
        high: high?,
    })
}

/// Counts results and the cases that they come from. A case's results must arrive together.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Counter {
    pub results: usize,
    pub cases: usize,
    last_case: Option<usize>,
}

impl Counter {
    pub fn add(&mut self, case: usize, results: usize) {
        self.results += results;
        if self.last_case != Some(case) {
            self.last_case = Some(case);
            self.cases += 1;
        }
    }
}
