//! The metrics that a suite or a check reports.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Serialize, Serializer};
use skilltrial_core::Metric;

use crate::IntervalEstimate;

/// A value for each reported metric. In JSON it is an object whose keys are the metrics' names, in
/// alphabetical order.
#[derive(Clone, Debug, PartialEq)]
pub struct Metrics<T = IntervalEstimate>(BTreeMap<ReportedMetric, T>);

/// Reports show every metric that a gate accepts, and two error rates that no gate accepts.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ReportedMetric {
    Gateable(Metric),
    /// The rate for this label. With no label, it is the rate of firing wrongly.
    FalsePositiveRate(Option<String>),
    /// The rate for this label. With no label, it is the rate of failing to fire.
    FalseNegativeRate(Option<String>),
}

impl<T> Metrics<T> {
    pub fn get(&self, metric: impl Into<ReportedMetric>) -> Option<&T> {
        self.0.get(&metric.into())
    }

    pub fn iter(&self) -> impl Iterator<Item = (&ReportedMetric, &T)> {
        self.0.iter()
    }

    /// The labels that have metrics of their own, in order.
    pub fn labels(&self) -> impl Iterator<Item = &str> {
        self.0.keys().filter_map(|metric| match metric {
            ReportedMetric::Gateable(Metric::Recall(label)) => Some(label.as_str()),
            _ => None,
        })
    }

    /// Whether the labels say if a skill fired, as opposed to being a classifier's.
    pub fn are_about_firing(&self) -> bool {
        self.get(ReportedMetric::FalsePositiveRate(None)).is_some()
    }
}

impl<T> FromIterator<(ReportedMetric, T)> for Metrics<T> {
    fn from_iter<I: IntoIterator<Item = (ReportedMetric, T)>>(entries: I) -> Self {
        Self(entries.into_iter().collect())
    }
}

impl<T: Serialize> Serialize for Metrics<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let by_name: BTreeMap<String, &T> = self
            .iter()
            .map(|(metric, value)| (metric.to_string(), value))
            .collect();
        by_name.serialize(serializer)
    }
}

impl From<Metric> for ReportedMetric {
    fn from(metric: Metric) -> Self {
        Self::Gateable(metric)
    }
}

impl From<&Metric> for ReportedMetric {
    fn from(metric: &Metric) -> Self {
        Self::Gateable(metric.clone())
    }
}

impl fmt::Display for ReportedMetric {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (name, label) = match self {
            Self::Gateable(metric) => return metric.fmt(formatter),
            Self::FalsePositiveRate(label) => ("false_positive_rate", label),
            Self::FalseNegativeRate(label) => ("false_negative_rate", label),
        };
        match label {
            Some(label) => write!(formatter, "{name}.{label}"),
            None => formatter.write_str(name),
        }
    }
}
