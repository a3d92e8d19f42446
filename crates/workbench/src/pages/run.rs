//! A run's overview, the pages of its suites, and its report as one file.

use axum::http::header;
use axum::response::{Html, IntoResponse};
use maud::{Markup, html};
use skilltrial_core::{Cause, SuiteKind};
use skilltrial_history::LoadedRun;
use skilltrial_html_report::{overview_view, render_cached, run_view};
use skilltrial_report::html::{RepeatPosition, RunView, SuiteView, overview, parts, suite_page};
use skilltrial_summary::NextStep;

use super::next_step::{self, draft_href, only_skill, resume_href};
use super::run_links::{RunLinks, crumbs, find_suite};
use super::{blind, review};
use crate::app::App;
use crate::layout;
use crate::remedies;
use crate::served_skill::skill_href;
use crate::web::{PageRequest, PageResult, redirect};

pub fn page(app: &App, request: &PageRequest) -> PageResult {
    let run = app.runs.open(request.id)?;
    let plan = &run.stored.manifest.plan;
    if let Some(job) = app.jobs.under_way()
        && job.status().progress.run.as_ref() == Some(&plan.id)
        && run.summary.is_in_progress
    {
        return redirect(&format!("/jobs/{}", job.number()));
    }
    let mut view = overview_view(&app.runs.cache, &run, &|id| Some(RunLinks(id).overview()));
    view.reword = remedies::advice;
    let step = run
        .summary
        .next
        .as_ref()
        .and_then(|next| next.step.as_ref());
    view.next_step = step.and_then(|step| next_step::button(step, plan, &app.environment.cwd));
    let main = html! {
        (crumbs(&run, None))
        (overview(&view, &RunLinks(run.id()), actions(app, &run, &view)))
    };
    layout::page(app, &parts::verdict_word(&run.summary), main)
}

fn actions(app: &App, run: &LoadedRun, view: &RunView) -> Markup {
    let (plan, summary) = (&run.stored.manifest.plan, &run.summary);
    if summary.is_in_progress {
        return html! {};
    }
    let links = RunLinks(run.id());
    let mut gaps = summary.unmeasured.iter();
    let awaits_review = gaps.any(|gap| gap.cause == Cause::AwaitingReview);
    let to_review = review::next_pending(view, None).or_else(|| first_task_repeat(view));
    let is_advised_to_resume = matches!(
        summary.next.as_ref().and_then(|next| next.step.as_ref()),
        Some(NextStep::Resume(_))
    );
    let skill = only_skill(plan, &app.environment.cwd);
    html! {
        div.actions {
            @if summary.stopped.is_some() || is_advised_to_resume {
                a.button.primary #resume href=(resume_href(plan)) { "Continue…" }
            }
            @if let Some(name) = &skill { a.button href=(skill_href(name)) { "Open the skill" } }
            @if let Some(position) = to_review {
                a.button.primary[awaits_review] #review href=(links.review(position)) data-key="r" {
                    @if awaits_review { "Review pending checks " } @else { "Review outputs " }
                    kbd { "r" }
                }
            }
            @if view.history.len() > 1 {
                a.button #compare href={ (links.overview()) "/compare" } { "Compare" }
            }
            @let more = html! {
                @if let Some(name) = &skill {
                    a #explain href=(draft_href(plan, name, "explain")) { "Explain the results…" }
                    @if first_task_repeat(view).is_some() {
                        a #improve href=(draft_href(plan, name, "improve")) { "Improve from these outputs and my notes…" }
                    }
                }
                @if blind::pairs(view).next().is_some() {
                    a #blind href={ (links.overview()) "/blind" } data-key="b" { "Choose blind " kbd { "b" } }
                }
                a #regrade href={ (links.overview()) "/regrade" } { "Grade again with today’s checks…" }
                a href={ (links.overview()) "/report.html" } download { "Save as one file" }
            };
            (layout::menu("More", more))
        }
    }
}

fn first_task_repeat(view: &RunView) -> Option<RepeatPosition> {
    view.suites()
        .filter(|suite| suite.planned.kind == SuiteKind::Task)
        .flat_map(SuiteView::repeats)
        .next()
}

pub fn suite(app: &App, request: &PageRequest) -> PageResult {
    let run = app.runs.open(request.id)?;
    let mut view = run_view(&run);
    view.reword = remedies::advice;
    view.choices = run.dir.choices().unwrap_or_default();
    let suite = find_suite(&view, request)?;
    let page = request.number("page").unwrap_or(0);
    let main = html! {
        (crumbs(&run, None))
        (suite_page(&view, suite, &RunLinks(run.id()), page))
    };
    layout::page(app, &suite.planned.id, main)
}

pub fn download_report(app: &App, request: &PageRequest) -> PageResult {
    let run = app.runs.open(request.id)?;
    let report = render_cached(&app.runs.cache, &run, &app.pdf_reader);
    let disposition = "attachment; filename=\"skilltrial-report.html\"";
    Ok(([(header::CONTENT_DISPOSITION, disposition)], Html(report)).into_response())
}
