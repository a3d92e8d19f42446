//! Metrics of expected against observed labels, some of which are missing.

use std::collections::BTreeMap;

use crate::figure::{Counter, range, ratio};
use crate::{Figure, Range};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ObservedLabel<'a> {
    Label(&'a str),
    /// Wrong, without being any label.
    Nothing,
    Missing,
}

#[derive(Clone, Debug, Default)]
pub struct Confusion<'a> {
    labels: BTreeMap<&'a str, Label>,
    cells: BTreeMap<(&'a str, Option<&'a str>), usize>,
    measured: Counter,
    missing: usize,
    /// How many labels there can be, where that is known.
    possible_labels: Option<usize>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Label {
    expected: Counter,
    observed: Counter,
    hits: usize,
    /// Results that expected this label and are missing.
    missing: usize,
}

impl Label {
    /// Its F1, with more hits, misses and false alarms than were measured.
    fn f1_with(&self, hits: usize, errors: usize) -> Option<f64> {
        ratio(
            2 * (self.hits + hits),
            self.expected.results + self.observed.results + 2 * hits + errors,
        )
    }
}

impl<'a> Confusion<'a> {
    /// For results that can only be one of two labels, which tightens the bounds of macro F1.
    pub fn binary() -> Self {
        Self {
            possible_labels: Some(2),
            ..Self::default()
        }
    }

    /// Adds a result of the case with this number. A case's results must be added together.
    pub fn add(&mut self, case: usize, expected: &'a str, observed: ObservedLabel<'a>) {
        self.add_many(case, expected, observed, 1);
    }

    pub fn add_many(
        &mut self,
        case: usize,
        expected: &'a str,
        observed: ObservedLabel<'a>,
        results: usize,
    ) {
        if results == 0 {
            return;
        }
        let label = self.labels.entry(expected).or_default();
        let observed = match observed {
            ObservedLabel::Label(observed) => Some(observed),
            ObservedLabel::Nothing => None,
            ObservedLabel::Missing => {
                label.missing += results;
                self.missing += results;
                return;
            }
        };
        label.expected.add(case, results);
        if observed == Some(expected) {
            label.hits += results;
        }
        if let Some(observed) = observed {
            self.labels
                .entry(observed)
                .or_default()
                .observed
                .add(case, results);
        }
        *self.cells.entry((expected, observed)).or_default() += results;
        self.measured.add(case, results);
    }

    pub fn is_empty(&self) -> bool {
        self.labels.is_empty()
    }

    /// Every label that was expected or observed, in order.
    pub fn labels(&self) -> impl Iterator<Item = &'a str> {
        self.labels.keys().copied()
    }

    /// Whether any result, measured or missing, expects this label.
    pub fn expects(&self, label: &str) -> bool {
        let label = self.label(label);
        label.expected.results + label.missing > 0
    }

    /// The cells of the matrix that are not zero: expected label, observed label, count.
    pub fn cells(&self) -> impl Iterator<Item = (&'a str, Option<&'a str>, usize)> {
        self.cells
            .iter()
            .map(|(&(expected, observed), &count)| (expected, observed, count))
    }

    pub fn accuracy(&self) -> Figure {
        share(self.total(|label| label.hits), self.measured, self.missing)
    }

    pub fn recall(&self, label: &str) -> Figure {
        let label = self.label(label);
        share(label.hits, label.expected, label.missing)
    }

    pub fn false_negative_rate(&self, label: &str) -> Figure {
        let label = self.label(label);
        share(
            label.expected.results - label.hits,
            label.expected,
            label.missing,
        )
    }

    /// How often this label was observed where another was expected.
    pub fn false_positive_rate(&self, label: &str) -> Figure {
        let label = self.label(label);
        let mut others = self.measured;
        others.results -= label.expected.results;
        // A case that expects both this label and another is left out, which can only widen the
        // interval.
        others.cases = (others.cases - label.expected.cases).max(others.results.min(1));
        share(
            label.observed.results - label.hits,
            others,
            self.missing - label.missing,
        )
    }

    /// Until the label has been observed it may stay undefined, so it has no bounds.
    pub fn precision(&self, label: &str) -> Figure {
        let Label {
            hits,
            observed,
            missing,
            ..
        } = self.label(label);
        let value = ratio(hits, observed.results);
        let low = ratio(hits, observed.results + self.missing - missing);
        let high = ratio(hits + missing, observed.results + missing);
        Figure {
            value,
            bounds: value.and(range(low, high)),
            cases: Some(observed.cases),
        }
    }

    pub fn f1(&self, label: &str) -> Figure {
        self.f1_of(&self.label(label))
    }

    /// Labels that were observed but never expected count too, as in scikit-learn.
    pub fn macro_f1(&self) -> Figure {
        let mut figure = self.average_f1(|_| 1, |_| 1);
        // Each missing result could also have brought a new label, whose F1 is 0.
        let known = self.labels.len();
        let most = (known + self.missing)
            .min(self.possible_labels.unwrap_or(usize::MAX))
            .max(known);
        if let Some(bounds) = &mut figure.bounds {
            bounds.low *= known as f64 / most as f64;
        }
        figure
    }

    pub fn weighted_f1(&self) -> Figure {
        self.average_f1(
            |label| label.expected.results,
            |label| label.expected.results + label.missing,
        )
    }

    /// The same as accuracy, unless some result was wrong without being any label.
    pub fn micro_f1(&self) -> Figure {
        let hits = self.total(|label| label.hits);
        let sides = self.measured.results + self.total(|label| label.observed.results);
        let all = sides + 2 * self.missing;
        let bounds = range(ratio(2 * hits, all), ratio(2 * (hits + self.missing), all));
        Figure {
            value: ratio(2 * hits, sides),
            bounds,
            cases: None,
        }
    }

    fn f1_of(&self, label: &Label) -> Figure {
        let bounds = range(
            label.f1_with(0, self.missing),
            label.f1_with(label.missing, 0),
        );
        Figure {
            value: label.f1_with(0, 0),
            bounds,
            cases: None,
        }
    }

    fn average_f1(
        &self,
        measured_weight: fn(&Label) -> usize,
        full_weight: fn(&Label) -> usize,
    ) -> Figure {
        let average = |weight: fn(&Label) -> usize, part: fn(Figure) -> Option<f64>| {
            let mut weights = 0.0;
            let mut sum = 0.0;
            for label in self.labels.values() {
                if let Some(f1) = part(self.f1_of(label)) {
                    let weight = weight(label) as f64;
                    weights += weight;
                    sum += weight * f1;
                }
            }
            if weights > 0.0 {
                Some(sum / weights)
            } else {
                None
            }
        };
        let low = average(full_weight, |f1| f1.bounds.map(|Range { low, .. }| low));
        let high = average(full_weight, |f1| f1.bounds.map(|Range { high, .. }| high));
        Figure {
            value: average(measured_weight, |f1| f1.value),
            bounds: range(low, high),
            cases: None,
        }
    }

    fn label(&self, label: &str) -> Label {
        self.labels.get(label).copied().unwrap_or_default()
    }

    fn total(&self, part: fn(&Label) -> usize) -> usize {
        self.labels.values().map(part).sum()
    }
}

fn share(part: usize, of: Counter, missing: usize) -> Figure {
    let all = of.results + missing;
    let bounds = range(ratio(part, all), ratio(part + missing, all));
    Figure {
        value: ratio(part, of.results),
        bounds,
        cases: Some(of.cases),
    }
}
