//! What a piece of work cost, as the budget counts it.

use skilltrial_core::{Cost, Spend, TrialResult, Usage};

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

    /// Tokens whose cost went unreported, as when a signal ends the agent, are priced at
    /// `usd_per_token`.
    pub fn of_trial(result: &TrialResult, usd_per_token: Option<f64>) -> Self {
        let price = |spend: Spend| price(spend, usd_per_token);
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
            paid: price(spend, None),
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

fn price(spend: Spend, usd_per_token: Option<f64>) -> Option<f64> {
    match (spend.cost, usd_per_token) {
        (Cost::Exact(usd), _) | (Cost::AtLeast(usd), None) => Some(usd),
        (cost, Some(rate)) => {
            let by_tokens = rate * as_input_tokens(spend.tokens);
            Some(by_tokens.max(cost.known().unwrap_or(0.0)))
        }
        (Cost::Unknown, None) if spend.requests == 0 => Some(0.0),
        (Cost::Unknown, None) => None,
    }
}

/// The weights are the ratios of Anthropic's prices.
fn as_input_tokens(tokens: Usage) -> f64 {
    tokens.input as f64
        + 5.0 * tokens.output as f64
        + 0.1 * tokens.cache_read as f64
        + 1.25 * tokens.cache_write as f64
}
