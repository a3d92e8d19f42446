//! Floors on metrics. The gates give a run its verdict.

use serde::{Deserialize, Serialize};

use crate::Metric;

/// A floor that a metric must reach.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Gate {
    pub scope: Scope,
    pub metric: Metric,
    pub floor: f64,
}

impl Gate {
    pub fn on_suite(metric: Metric, floor: f64) -> Self {
        Self {
            scope: Scope::Suite,
            metric,
            floor,
        }
    }

    /// The check at this position must hold in every trial.
    pub fn always_holds(check: usize) -> Self {
        Self {
            scope: Scope::Check(check),
            metric: Metric::PassRate,
            floor: 1.0,
        }
    }
}

/// The results that a gate's metric is taken over.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Scope {
    Suite,
    /// The check at this position in every case.
    Check(usize),
    /// Each case by itself.
    EveryCase,
    /// The case with this id.
    Case(String),
}
