//! Words for what a run would take.

use std::time::Duration;

use skilltrial_core::Caps;
use skilltrial_core::text::count;
use skilltrial_summary::{CostEstimate, EstimateBasis, PaidWork, SkillEstimate};

use super::{list, neutralise, number};

/// Only the dearest of more skills than this are listed.
const MOST_SKILLS: usize = 12;

/// The whole estimate: its totals, each skill's share, and what it rests on.
pub fn estimate(estimate: &CostEstimate) -> String {
    let mut trials = count(estimate.trials, "trial");
    if estimate.reused > 0 {
        trials += &format!(", {} of them already stored", estimate.reused);
    }
    if estimate.requests == 0 {
        return trials;
    }
    let figures = figures(estimate).join(", ");
    let mut lines = vec![if estimate.trials_to_run() == 0 {
        format!("{trials}. Judging them again takes about {figures}")
    } else {
        format!("{trials}: about {figures}")
    }];
    lines.extend(by_skill(estimate).iter().map(|line| format!("  {line}")));
    lines.extend(basis(estimate));
    lines.join("\n")
}

fn figures(estimate: &CostEstimate) -> Vec<String> {
    let requests = usize::try_from(estimate.requests).unwrap_or(usize::MAX);
    let mut figures = vec![count(requests, "request")];
    if let Some(tokens) = estimate.tokens {
        figures.push(format!("{} tokens", number::tokens(tokens as f64)));
    }
    if let Some(seconds) = estimate.seconds {
        figures.push(humantime::format_duration(Duration::from_secs(seconds.max(1))).to_string());
    }
    figures.extend(estimate.usd.map(number::dollar_range));
    figures
}

/// A line for each skill, the dearest first. One skill alone gets none.
pub fn by_skill(estimate: &CostEstimate) -> Vec<String> {
    if estimate.by_skill.len() < 2 {
        return Vec::new();
    }
    let likely = |share: &SkillEstimate| share.usd.map_or(0.0, |usd| usd.likely);
    let mut shares = Vec::from_iter(&estimate.by_skill);
    shares.sort_by(|a, b| likely(b).total_cmp(&likely(a)));
    let mut lines = Vec::new();
    for share in shares.iter().take(MOST_SKILLS) {
        let skill = neutralise(share.skill.as_deref().unwrap_or("other tests"));
        let cost = share
            .usd
            .map_or("cost unknown".to_owned(), number::dollar_range);
        lines.push(format!("{skill}: {}, {cost}", count(share.trials, "trial")));
    }
    if shares.len() > MOST_SKILLS {
        lines.push(format!(
            "… and {}",
            count(shares.len() - MOST_SKILLS, "cheaper skill")
        ));
    }
    lines
}

/// Sentences on what the estimate rests on.
pub fn basis(estimate: &CostEstimate) -> Vec<String> {
    let mut sentences = vec![match estimate.basis {
        EstimateBasis::EarlierRuns => "That is going by earlier runs of the same tests.".to_owned(),
        EstimateBasis::FirstRequests => {
            "That rests on the rehearsed first request, and on usual sizes for the later turns and for any judge or simulated user.".to_owned()
        }
    }];
    if estimate.usd.is_none() && !estimate.unpriced_models.is_empty() {
        sentences.push(format!(
            "The cost is unknown: {} has no price. `prices` in skilltrial.yaml can give one.",
            neutralise(&list(&estimate.unpriced_models, 3))
        ));
    } else if estimate.basis == EstimateBasis::FirstRequests {
        sentences.push(format!(
            "The high end is for long trials with no caching. List prices are of {}.",
            estimate.prices_as_of
        ));
    }
    sentences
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
