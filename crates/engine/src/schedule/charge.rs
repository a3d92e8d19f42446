//! What a piece of work cost, as the budget counts it.

use skilltrial_core::{Price, Spend, TrialResult};

/// All amounts are in US dollars.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Charge {
    /// What this run paid, retries included. It is `None` if some of that has no price.
    pub paid: Option<f64>,
    /// What the agent's last attempt cost, whichever run paid for it.
    pub agent: f64,
    pub judge: f64,
    /// The mean cost of the agent's requests.
    pub request: f64,
}

impl Charge {
    pub const NOTHING: Self = Self {
        paid: Some(0.0),
        agent: 0.0,
        judge: 0.0,
        request: 0.0,
    };

    /// Tokens whose cost went unreported, as when a signal ends the agent, and that have no
    /// list price, cost `price`.
    pub fn of_trial(result: &TrialResult, price: Option<Price>) -> Self {
        let price = |spend: Spend| usd(spend, price);
        let mut paid = vec![result.judge_spend];
        if !result.reused {
            paid.extend(result.retried.iter().map(|attempt| attempt.spend));
            paid.push(result.spend);
        }
        let agent = price(result.spend).unwrap_or(0.0);
        Self {
            paid: paid.into_iter().map(price).sum(),
            agent,
            judge: price(result.judge_spend).unwrap_or(0.0),
            request: agent / result.spend.requests.max(1) as f64,
        }
    }

    /// The charge for requests that belong to no trial.
    pub fn of_requests(spend: Spend) -> Self {
        Self {
            paid: usd(spend, None),
            ..Self::NOTHING
        }
    }

    /// Adds an amount to what was paid, or with a negative one takes it off.
    pub fn plus(self, usd: f64) -> Self {
        Self {
            paid: self.paid.map(|paid| paid + usd),
            ..self
        }
    }
}

fn usd(mut spend: Spend, price: Option<Price>) -> Option<f64> {
    if spend.usd().is_none() {
        spend.estimate_cost(price);
    }
    spend.best_usd()
}
