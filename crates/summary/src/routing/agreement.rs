//! How often simulated selection and the real agent made the same choice.

use serde::Serialize;
use skilltrial_core::{ArmMethod, ArmRole};
use skilltrial_stats::{Observation, Series};

use crate::IntervalEstimate;
use crate::trials::{ArmTrials, MarkedTrial, by_suite};

/// The figures are over the pairs of measured trials with the same case and repeat. A pair agrees
/// if every check came out the same in both.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Agreement {
    pub suite: String,
    pub real: String,
    pub simulated: String,
    pub pairs: usize,
    pub agreeing: usize,
    pub rate: IntervalEstimate,
    /// The ids of the cases with a pair that differs.
    pub differing: Vec<String>,
}

pub(crate) fn agreements(arms: &[ArmTrials]) -> Vec<Agreement> {
    let mut agreements = Vec::new();
    for suite in by_suite(arms) {
        for simulated in suite {
            if simulated.arm.role != ArmRole::Simulated {
                continue;
            }
            let real_id = simulated.arm.id.with_method(ArmMethod::Real);
            if let Some(real) = suite.iter().find(|other| other.arm.id == real_id) {
                agreements.push(Agreement::new(real, simulated));
            }
        }
    }
    agreements
}

impl Agreement {
    fn new(real: &ArmTrials, simulated: &ArmTrials) -> Self {
        let outcomes = |trial: &MarkedTrial| {
            let held: Vec<_> = trial.counted().map(|(_, mark)| mark.held()).collect();
            if !trial.is_measured() || held.is_empty() {
                return None;
            }
            Some(held)
        };
        let mut series = Series::default();
        let mut differing = Vec::new();
        for (number, (one, other)) in real.cases.iter().zip(&simulated.cases).enumerate() {
            let pairs = one.trials.iter().zip(&other.trials);
            let same: Vec<_> = pairs
                .filter_map(|(a, b)| Some(outcomes(a)? == outcomes(b)?))
                .collect();
            for &agrees in &same {
                series.add(number, Observation::from(agrees));
            }
            if same.contains(&false) {
                differing.push(one.case.id.clone());
            }
        }
        Self {
            suite: real.suite.id.clone(),
            real: real.arm.id.to_string(),
            simulated: simulated.arm.id.to_string(),
            pairs: series.measured().len(),
            agreeing: series
                .measured()
                .iter()
                .filter(|&&agrees| agrees > 0.0)
                .count(),
            rate: series.rate().into(),
            differing,
        }
    }
}
