//! Words for what a run would take.

use std::time::Duration;

use skilltrial_core::Caps;
use skilltrial_core::text::count;
use skilltrial_summary::{CostEstimate, EstimateBasis, PaidWork};

/// For example, `60 trials: about 130 requests, 900k tokens, $1.20, 4m, going by earlier runs`.
pub fn estimate(estimate: &CostEstimate) -> String {
    let mut trials = count(estimate.trials, "trial");
    if estimate.reused > 0 {
        trials += &format!(", {} of them already stored", estimate.reused);
    }
    if estimate.requests == 0 {
        return trials;
    }
    let figures = figures(estimate).join(", ");
    match estimate.basis {
        EstimateBasis::EarlierRuns => format!("{trials}: about {figures}, going by earlier runs"),
        EstimateBasis::FirstRequests if estimate.trials_to_run() == 0 => {
            format!("{trials}. Judging them again takes at least {figures}.")
        }
        EstimateBasis::FirstRequests => format!(
            "{trials}. Their first requests alone, before any caching: {figures}.\n\
             Later turns and the judge come on top; after one run the estimate includes them."
        ),
    }
}

fn figures(estimate: &CostEstimate) -> Vec<String> {
    let requests = usize::try_from(estimate.requests).unwrap_or(usize::MAX);
    let mut figures = vec![count(requests, "request")];
    if let Some(tokens) = estimate.tokens {
        figures.push(format!("{}k tokens", tokens.div_ceil(1000)));
    }
    if let Some(usd) = estimate.usd {
        figures.push(format!("${usd:.2}"));
    }
    if let Some(seconds) = estimate.seconds {
        figures.push(humantime::format_duration(Duration::from_secs(seconds.max(1))).to_string());
    }
    figures
}

/// The question that a person answers before a run spends.
pub fn question(paid: PaidWork) -> String {
    let trials = count(paid.trials, "paid trial");
    let stored = count(paid.judgings, "stored trial");
    match (paid.trials, paid.judgings) {
        (_, 0) => format!("Run {trials}?"),
        (0, _) => format!("Pay the judge to grade {stored} again?"),
        _ => format!("Run {trials}, and pay the judge to grade {stored} again?"),
    }
}

/// For example, `$2 and 30 paid trials`. It is `None` without a cap.
pub fn caps(caps: Caps) -> Option<String> {
    let cost = caps.max_cost.map(|usd| format!("${usd}"));
    let trials = caps.max_trials.map(|trials| count(trials, "paid trial"));
    match (cost, trials) {
        (Some(cost), Some(trials)) => Some(format!("{cost} and {trials}")),
        (cost, trials) => cost.or(trials),
    }
}
