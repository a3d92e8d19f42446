//! Which price a model has before it is asked, and the refusal of a cap that lacks one.

use skilltrial_agents::Host;
use skilltrial_core::{Code, Price, Prices, Problem, Spend};

/// This gateway reports the cost of each request, so a cap works there without any price.
const GATEWAY_WITH_COSTS: &str = "openrouter.ai";

#[derive(Clone, Debug)]
pub struct PricedModel {
    pub name: String,
    pub price: Option<Price>,
}

impl PricedModel {
    /// `rehearsed` is what the agent reported of requests to the stand-in. Those have next to no
    /// output and no cache, so they show the agent's own price of input.
    pub(crate) fn new(name: &str, rehearsed: Spend, prices: &Prices) -> Self {
        let tokens = rehearsed.tokens.total();
        let reported = rehearsed.cost.known().filter(|_| tokens > 0);
        let agents_own = reported.map(|usd| Price::from_input(usd * 1e6 / tokens as f64));
        Self {
            name: name.to_owned(),
            price: prices.of(name).or(agents_own),
        }
    }
}

/// The error for a cap on cost, when this model has no price.
pub fn cap_without_price(model: &str, host: &Host) -> Option<Problem> {
    let mut addresses = ["OPENAI_BASE_URL", "ANTHROPIC_BASE_URL"]
        .iter()
        .filter_map(|name| host.variable(name));
    if addresses.any(|address| address.contains(GATEWAY_WITH_COSTS)) {
        return None;
    }
    let message = format!("--max-cost cannot be kept, since {model} has no price");
    let remedy = format!(
        "add `prices: {{{model}: {{input: 3, output: 15}}}}` to skilltrial.yaml, with its dollars per \
         million tokens, or use --max-trials"
    );
    Some(Problem::error(Code::CostUnknown, message).remedy(remedy))
}
