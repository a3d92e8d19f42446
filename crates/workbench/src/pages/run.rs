//! A run's overview, the pages of its suites, and its report as one file.

use axum::http::header;
use axum::response::{Html, IntoResponse};
use maud::{Markup, html};
use skilltrial_core::{Cause, RunPlan, SuiteKind};
use skilltrial_history::LoadedRun;
use skilltrial_html_report::{overview_view, render_cached, run_view};
use skilltrial_report::html::{RepeatPosition, RunView, SuiteView, overview, parts, suite_page};

use super::run_links::{RunLinks, crumbs, find_suite};
use super::{blind, review, settings};
use crate::app::App;
use crate::layout;
use crate::served_skill::skill_href;
use crate::web::{PageRequest, PageResult};

pub fn page(app: &App, id: &str) -> PageResult {
    let run = app.runs.open(id)?;
    let view = overview_view(&app.runs.cache, &run, &|id| Some(RunLinks(id).overview()));
    let main = html! {
        (crumbs(&run, None))
        (overview(&view, &RunLinks(run.id()), actions(app, &run, &view)))
    };
    layout::page(app, &parts::verdict_word(&run.summary), main)
}

fn actions(app: &App, run: &LoadedRun, view: &RunView) -> Markup {
    let links = RunLinks(run.id());
    let mut gaps = run.summary.unmeasured.iter();
    let awaits_review = gaps.any(|gap| gap.cause == Cause::AwaitingReview);
    let to_review = review::next_pending(view, None).or_else(|| first_task_repeat(view));
    html! {
        div.actions {
            @if let Some(href) = resume_href(app, run) {
                a.button.primary #resume href=(href) { "Continue…" }
            }
            @if let Some(name) = only_skill(&run.stored.manifest.plan) {
                a.button href=(skill_href(name)) { "Open the skill" }
            }
            @if let Some(position) = to_review {
                a.button.primary[awaits_review] #review href=(links.review(position)) data-key="r" {
                    @if awaits_review { "Review pending checks " } @else { "Review outputs " }
                    kbd { "r" }
                }
            }
            @if blind::pairs(view).next().is_some() {
                a.button #blind href={ (links.overview()) "/blind" } data-key="b" {
                    "Choose blind " kbd { "b" }
                }
            }
            a.button href={ (links.overview()) "/report.html" } download { "Save as one file" }
        }
    }
}

/// A run can be continued here if it was stopped, is still the newest, and this server started it.
fn resume_href(app: &App, run: &LoadedRun) -> Option<String> {
    let jobs = app.jobs.newest_first().into_iter();
    let mut states = jobs.map(|job| job.status().progress);
    let state = states.find(|state| state.run.as_deref() == Some(run.id()))?;
    if run.summary.stopped.is_none() || app.runs.cache.newest_first().next()?.plan.id != run.id() {
        return None;
    }
    Some(settings::resume_href(app, &state.request))
}

/// The name of the skill that every suite of the run tests, if there is such a skill.
fn only_skill(plan: &RunPlan) -> Option<&str> {
    let mut names = plan.suites.iter().map(|suite| suite.skill.as_deref());
    let first = names.next()??;
    names.all(|name| name == Some(first)).then_some(first)
}

fn first_task_repeat(view: &RunView) -> Option<RepeatPosition> {
    view.suites()
        .filter(|suite| suite.planned.kind == SuiteKind::Task)
        .flat_map(SuiteView::repeats)
        .next()
}

pub fn suite(app: &App, id: &str, request: &PageRequest) -> PageResult {
    let run = app.runs.open(id)?;
    let mut view = run_view(&run);
    view.choices = run.dir.choices().unwrap_or_default();
    let suite = find_suite(&view, request)?;
    let page = request.number("page").unwrap_or(0);
    let main = html! {
        (crumbs(&run, None))
        (suite_page(&view, suite, &RunLinks(run.id()), page))
    };
    layout::page(app, &suite.planned.id, main)
}

pub fn download_report(app: &App, id: &str) -> PageResult {
    let run = app.runs.open(id)?;
    let report = render_cached(&app.runs.cache, &run, &app.pdf_reader);
    let disposition = "attachment; filename=\"skilltrial-report.html\"";
    Ok(([(header::CONTENT_DISPOSITION, disposition)], Html(report)).into_response())
}
