//! The section that says how a run was made: its agents, models, isolation, time and cost.

use std::collections::BTreeSet;

use maud::{Markup, html};
use skilltrial_core::text::count;
use skilltrial_core::{ArmRole, ModelSource, Spend};
use skilltrial_summary::Summary;

use super::RunView;
use super::parts::{self, sentence};
use crate::words::{self, number};

const MOST_NAMES: usize = 8;

pub fn section(run: &RunView) -> Markup {
    let summary = run.summary;
    let plan = &run.manifest.plan;
    html! {
        section {
            h2 { "How it was run" }
            dl.card.facts.paired {
                dt { "Started" } dd { (parts::time(&plan.started_at)) }
                (agents_and_models(summary))
                (fact("Method", &sentence(method(summary))))
                (fact("Isolation", &plan.isolation.to_string()))
                @if let Some((_, text)) = words::run::rehearsal(summary) {
                    (fact("Rehearsal", &text))
                }
                @if let Some(milliseconds) = run.manifest.outcome.duration_ms {
                    (fact("Took", &number::seconds(milliseconds as f64 / 1000.0)))
                }
                @if plan.model_source == ModelSource::Model {
                    (fact("Spent", &spent(&summary.spend)))
                }
                (fact("Run", &plan.id))
            }
        }
    }
}

/// A fact with no text is left out.
fn fact(name: &str, text: &str) -> Markup {
    html! { @if !text.is_empty() { dt { (name) } dd { (text) } } }
}

fn agents_and_models(summary: &Summary) -> Markup {
    let mut agents = BTreeSet::new();
    let mut models = BTreeSet::new();
    let mut judges = BTreeSet::new();
    for suite in &summary.suites {
        agents.insert(format!("{} {}", suite.agent, suite.agent_version));
        models.extend(&suite.models);
        if let Some(judge) = &suite.judge {
            judges.extend(&judge.models);
        }
    }
    html! {
        (fact("Agent", &words::list(agents, MOST_NAMES)))
        (fact("Model", &words::list(models, MOST_NAMES)))
        (fact("Judge", &words::list(judges, MOST_NAMES)))
    }
}

fn method(summary: &Summary) -> &'static str {
    if let Some((_, statement)) = words::run::model_source(summary) {
        return statement;
    }
    let mut suites = summary.suites.iter();
    if suites.any(|suite| suite.role == ArmRole::Simulated) {
        "the real agent, beside simulated selection"
    } else {
        "the real agent, in a fresh workspace for each trial"
    }
}

fn spent(spend: &Spend) -> String {
    format!(
        "{}, {} tokens, {}",
        count(spend.requests as usize, "request"),
        number::tokens(spend.tokens.total() as f64),
        number::cost(*spend)
    )
}
