//! Which price a model has before it is asked, and the refusal of a cap that lacks one.

use skilltrial_agents::Agent;
use skilltrial_core::{Code, Price, Prices, Problem, Spend};

#[derive(Clone, Debug)]
pub struct PricedModel {
    pub name: String,
    pub price: Option<Price>,
    /// With this, a cap works without any price.
    provider_reports_cost: bool,
}

impl PricedModel {
    /// `rehearsed` is what the agent reported of requests to the stand-in. Those have next to no
    /// output and no cache, so they show the agent's own price of input.
    pub(crate) fn new(name: &str, agent: &dyn Agent, rehearsed: Spend, prices: &Prices) -> Self {
        let tokens = rehearsed.tokens.total();
        let reported = rehearsed.cost.known().filter(|_| tokens > 0);
        let agents_own = reported.map(|usd| Price::from_input(usd * 1e6 / tokens as f64));
        Self {
            name: name.to_owned(),
            price: prices.of(name).or(agents_own),
            provider_reports_cost: agent.provider_reports_cost(),
        }
    }

    /// The error for a cap on cost, if this model could not be held to one.
    pub fn refuse_cap(&self) -> Option<Problem> {
        if self.price.is_some() || self.provider_reports_cost {
            return None;
        }
        let model = &self.name;
        let message = format!("--max-cost cannot be kept, since {model} has no price");
        let remedy = format!(
            "add `prices: {{{model}: {{input: 3, output: 15}}}}` to skilltrial.yaml, with its dollars per \
             million tokens, or use --max-trials"
        );
        Some(Problem::error(Code::CostUnknown, message).remedy(remedy))
    }
}
