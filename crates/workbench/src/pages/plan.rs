//! What a run would take, before it is started.

use maud::{Markup, html};
use skilltrial_core::text::count;
use skilltrial_core::{ModelSource, Problem};
use skilltrial_engine::{Basis, Preview, Request};
use skilltrial_report::html::parts;
use skilltrial_report::words::{self, number};

use super::settings;
use crate::app::App;
use crate::layout;
use crate::subject::Subject;
use crate::web::{Answer, Ask, Refusal};

const MOST_SUITES: usize = 12;

/// For one skill, or without a `path` for the whole project.
pub fn request(app: &App, ask: &Ask) -> Result<(Option<Subject>, Request), Refusal> {
    let subject = (!ask.field("path").is_empty())
        .then(|| Subject::find(app, ask))
        .transpose()?;
    let request = subject
        .as_ref()
        .map_or_else(|| app.request.clone(), |subject| subject.request(app));
    Ok((subject, settings::apply(ask, request)?))
}

pub fn page(app: &App, ask: &Ask) -> Answer {
    let (subject, request) = request(app, ask)?;
    let preview = app.jobs.preview(request, &app.cancel)?;
    let problems = app.tidy(preview.manifest.problems.clone());
    let can_start = !problems.iter().any(Problem::is_error);
    let main = html! {
        @match &subject {
            Some(subject) => (layout::crumbs(&[("Skills", "/"), (&subject.skill.name, &subject.href())])),
            None => (layout::crumbs(&[("Skills", "/")])),
        }
        div.head { h1 { @if subject.is_some() { "Run the tests" } @else { "Run all tests" } } }
        (settings::form(ask, true))
        section.estimate {
            h2 { "Estimate " small { "nothing has been spent" } }
            div.card {
                @if can_start {
                    (figures(&preview))
                    (suites(&preview))
                    form.actions method="post" action="/jobs" {
                        (settings::as_estimated(ask))
                        button.primary #start { "Start " (count(preview.estimate.trials, "trial")) }
                    }
                } @else {
                    p { strong { "This run cannot start." } }
                }
                @if !problems.is_empty() { div.feedback { (parts::problems(&problems)) } }
            }
        }
    };
    layout::page(app, "Run the tests", main)
}

fn figures(
    Preview {
        estimate,
        manifest,
        paid_trials,
    }: &Preview,
) -> Markup {
    let at_least = if estimate.basis == Basis::FirstRequests {
        "≥"
    } else {
        ""
    };
    let is_paid = manifest.plan.model_source == ModelSource::Model;
    let figures = [
        ("trials", Some(estimate.trials.to_string())),
        (
            "already stored",
            (estimate.reused > 0).then(|| estimate.reused.to_string()),
        ),
        ("to pay for", Some(paid_trials.to_string())),
        (
            "requests",
            is_paid.then(|| format!("{at_least}{}", estimate.requests)),
        ),
        (
            "tokens",
            estimate
                .tokens
                .filter(|_| is_paid)
                .map(|it| format!("{at_least}{}", number::tokens(it as f64))),
        ),
        (
            "cost",
            is_paid.then(|| estimate.usd.map_or("unknown".to_owned(), number::dollars)),
        ),
        (
            "time",
            estimate
                .seconds
                .map(|seconds| number::seconds(seconds as f64)),
        ),
    ];
    let shown = if estimate.paid_trials() == 0 {
        3
    } else {
        figures.len()
    };
    html! {
        dl.figures { @for (name, figure) in figures.into_iter().take(shown) { @if let Some(figure) = figure { div { dt { (name) } dd { (figure) } } } } }
        p.faint {
            @match estimate.basis {
                _ if !is_paid => "No model is asked, so this is free, and only an estimate of what a model would do.",
                _ if *paid_trials == 0 => "Every trial is stored already. Checks that have changed are judged again.",
                Basis::EarlierRuns => "Going by earlier runs of the same tests.",
                Basis::FirstRequests => "For each trial's first request alone, before any caching. Later turns and the judge come on top.",
            }
        }
    }
}

fn suites(preview: &Preview) -> Markup {
    let suites = &preview.manifest.plan.suites;
    html! {
        ul.findings.planned {
            @for suite in suites.iter().take(MOST_SUITES) {
                li {
                    strong { (words::run::kind(suite.kind)) } " " (suite.id) ": " (count(suite.cases.len(), "case"))
                    @if let Some(arm) = suite.arms.first() {
                        " × " (arm.repeats) " on " (arm.agent) @if let Some(model) = &arm.model { ", " (model) }
                    }
                    @if let Some(compared) = suite.arms.iter().find(|arm| arm.against.is_some()) {
                        div.faint {
                            (words::list(suite.arms.iter().map(|arm| arm.id.name()), 6)) "; "
                            (words::comparison::detectable(&skilltrial_summary::detectable(suite.cases.len(), compared.repeats)))
                        }
                    }
                }
            }
            @if suites.len() > MOST_SUITES { li.faint { "and " (count(suites.len() - MOST_SUITES, "more suite")) } }
            li.faint { "Trials run in " (preview.manifest.plan.isolation) "." }
        }
    }
}
