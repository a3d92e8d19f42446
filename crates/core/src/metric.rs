//! The metrics that a gate can set a floor on, and their names.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::rule::yes_or_no;

/// A figure taken over the results of trials. Its display form is its name in files and in JSON.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub enum Metric {
    /// The share of trials in which every counted check held.
    PassRate,
    /// The weighted share of checks that held.
    Score,
    Count,
    Mean,
    Median,
    Std,
    Min,
    Max,
    CompletionRate,
    Accuracy,
    MacroF1,
    WeightedF1,
    MicroF1,
    Precision(String),
    Recall(String),
    F1(String),
}

impl Metric {
    /// The metrics that take no label, by name.
    pub const PLAIN: [(&str, Self); 13] = [
        ("pass_rate", Self::PassRate),
        ("score", Self::Score),
        ("count", Self::Count),
        ("mean", Self::Mean),
        ("median", Self::Median),
        ("std", Self::Std),
        ("min", Self::Min),
        ("max", Self::Max),
        ("completion_rate", Self::CompletionRate),
        ("accuracy", Self::Accuracy),
        ("macro_f1", Self::MacroF1),
        ("weighted_f1", Self::WeightedF1),
        ("micro_f1", Self::MicroF1),
    ];

    /// `recall.yes`: how often the skill fires when it should.
    pub fn recall_yes() -> Self {
        Self::Recall(yes_or_no(true).to_owned())
    }

    /// `recall.no`: how often the skill stays quiet when it should.
    pub fn recall_no() -> Self {
        Self::Recall(yes_or_no(false).to_owned())
    }

    /// `precision.yes`: how often the skill was right to fire.
    pub fn precision_yes() -> Self {
        Self::Precision(yes_or_no(true).to_owned())
    }

    /// The label that the metric is about, if it is about one.
    pub fn label(&self) -> Option<&str> {
        match self {
            Self::Precision(label) | Self::Recall(label) | Self::F1(label) => Some(label),
            _ => None,
        }
    }

    /// Whether it is taken from expected and observed labels.
    pub fn is_classification(&self) -> bool {
        self.label().is_some()
            || matches!(
                self,
                Self::Accuracy | Self::MacroF1 | Self::WeightedF1 | Self::MicroF1
            )
    }
}

impl FromStr for Metric {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let metric = match name.split_once('.') {
            Some((_, "")) => None,
            Some(("precision", label)) => Some(Self::Precision(label.to_owned())),
            Some(("recall", label)) => Some(Self::Recall(label.to_owned())),
            Some(("f1", label)) => Some(Self::F1(label.to_owned())),
            _ => Self::PLAIN
                .into_iter()
                .find(|(plain, _)| *plain == name)
                .map(|(_, metric)| metric),
        };
        metric.ok_or_else(|| format!("`{name}` is not a metric"))
    }
}

impl fmt::Display for Metric {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Precision(label) => write!(formatter, "precision.{label}"),
            Self::Recall(label) => write!(formatter, "recall.{label}"),
            Self::F1(label) => write!(formatter, "f1.{label}"),
            plain => {
                let name = Self::PLAIN
                    .into_iter()
                    .find(|(_, metric)| metric == plain)
                    .map(|(name, _)| name);
                formatter.write_str(name.unwrap_or_default())
            }
        }
    }
}

impl From<Metric> for String {
    fn from(metric: Metric) -> Self {
        metric.to_string()
    }
}

impl TryFrom<String> for Metric {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        name.parse()
    }
}
