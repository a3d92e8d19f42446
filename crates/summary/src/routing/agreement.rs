//! How often simulated selection and the real agent made the same choice.

use serde::Serialize;
use skilltrial_core::{ArmMethod, ArmRole};
use skilltrial_stats::{Observation, Series};

use crate::IntervalEstimate;
use crate::trials::{ArmTrials, MarkedTrial, by_suite};

/// Over the pairs of trials with one case and repeat number that were both measured. A pair agrees if
/// every check came out the same in both.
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
    let of_suite = |arms: &[ArmTrials]| {
        let simulated = arms.iter().filter(|it| it.arm.role == ArmRole::Simulated);
        let pairs = simulated.filter_map(|simulated| {
            let real = simulated.arm.id.with_method(ArmMethod::Real);
            Some(Agreement::new(
                arms.iter().find(|it| it.arm.id == real)?,
                simulated,
            ))
        });
        pairs.collect::<Vec<_>>()
    };
    by_suite(arms).flat_map(of_suite).collect()
}

impl Agreement {
    fn new(real: &ArmTrials, simulated: &ArmTrials) -> Self {
        let outcomes = |trial: &MarkedTrial| {
            let held: Vec<_> = trial.counted().map(|(_, mark)| mark.held()).collect();
            (trial.is_measured() && !held.is_empty()).then_some(held)
        };
        let (mut series, mut differing) = (Series::default(), Vec::new());
        for (number, (one, other)) in real.cases.iter().zip(&simulated.cases).enumerate() {
            let pairs = one.trials.iter().zip(&other.trials);
            let same: Vec<_> = pairs
                .filter_map(|(a, b)| Some(outcomes(a)? == outcomes(b)?))
                .collect();
            same.iter()
                .for_each(|&agrees| series.add(number, Observation::from(agrees)));
            differing.extend(same.contains(&false).then(|| one.case.id.clone()));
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
