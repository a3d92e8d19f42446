//! The time, tokens and money that the agent took for each trial. Judges and retries are not its
//! doing.

use serde::Serialize;
use skilltrial_core::{Cost, Ending, TrialResult};
use skilltrial_stats::{mean, sample_sd};

use crate::trials::{CaseTrials, is_trigger};

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Resources {
    pub time_seconds: Option<Spread>,
    pub tokens: Option<Spread>,
    pub cost_usd: Option<Spread>,
    /// The cost by list prices, where the agent reported none.
    pub estimated_cost_usd: Option<Spread>,
}

/// A quantity over the trials of one arm.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Spread {
    pub mean: f64,
    /// The standard deviation with n − 1. It is `None` for one trial, and for lower bounds.
    pub sd: Option<f64>,
    pub min: f64,
    pub max: f64,
    /// Some trial was ended early or reported only a part, so the figures are lower bounds.
    pub at_least: bool,
}

impl Resources {
    pub(crate) fn new(cases: &[&CaseTrials]) -> Self {
        let results: Vec<&TrialResult> = cases
            .iter()
            .flat_map(|case| &case.trials)
            .filter_map(|trial| trial.usable_result())
            .collect();
        // A task that we ended once its checks were decided would have gone on.
        let is_work = |case: &&&CaseTrials| !case.case.checks.iter().all(is_trigger);
        let mut tasks = cases
            .iter()
            .filter(is_work)
            .flat_map(|case| &case.trials)
            .filter_map(|trial| trial.usable_result());
        let is_cut = tasks.any(|result| result.ending == Ending::Decided);
        let spread = |amount: fn(&TrialResult) -> f64, is_exact: fn(&TrialResult) -> bool| {
            let spread = Spread::of(
                &results
                    .iter()
                    .map(|result| amount(result))
                    .collect::<Vec<_>>(),
            )?;
            if !is_cut && results.iter().all(|result| is_exact(result)) {
                return Some(spread);
            }
            // A lower bound of zero says nothing.
            if spread.mean > 0.0 {
                Some(Spread {
                    sd: None,
                    at_least: true,
                    ..spread
                })
            } else {
                None
            }
        };
        Self {
            time_seconds: spread(|result| result.duration_ms as f64 / 1000.0, |_| true),
            tokens: spread(
                |result| result.spend.tokens.total() as f64,
                |result| result.spend.tokens_complete,
            ),
            cost_usd: spread(
                |result| result.spend.cost.known().unwrap_or(0.0),
                |result| matches!(result.spend.cost, Cost::Exact(_)),
            ),
            estimated_cost_usd: spread(
                |result| result.spend.estimated_usd.unwrap_or(0.0),
                |result| result.spend.estimated_usd.is_some() && result.spend.tokens_complete,
            ),
        }
    }
}

impl Spread {
    pub fn of(values: &[f64]) -> Option<Self> {
        Some(Self {
            mean: mean(values)?,
            sd: sample_sd(values),
            min: values.iter().copied().reduce(f64::min)?,
            max: values.iter().copied().reduce(f64::max)?,
            at_least: false,
        })
    }
}
