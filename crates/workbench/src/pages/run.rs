//! The list of runs, and a run's own pages.

use axum::http::header;
use axum::response::{Html, IntoResponse};
use maud::{Markup, html};
use skilltrial_core::{Cause, SuiteKind};
use skilltrial_report::html::{Links, Run, Spot, Suite, overview, parts, suite_page};

use super::{blind, review, settings};
use crate::app::App;
use crate::layout;
use crate::runs::Entry;
use crate::web::{PageError, PageRequest, PageResult, url};

const PAGE_SIZE: usize = 25;

/// The addresses within the run with this id.
pub struct RunLinks<'a>(pub &'a str);

impl Links for RunLinks<'_> {
    fn suite(&self, suite: usize, page: usize) -> Option<String> {
        Some(format!("/runs/{}/suite?suite={suite}&page={page}", self.0))
    }

    fn trial(&self, spot: Spot) -> Option<String> {
        Some(trial_href(self.0, spot))
    }
}

pub fn trial_href(run: &str, spot: Spot) -> String {
    format!("/runs/{run}/trial?{}", spot_fields(spot))
}

pub fn spot_fields(
    Spot {
        suite,
        case,
        repeat,
    }: Spot,
) -> String {
    format!("suite={suite}&case={case}&repeat={repeat}")
}

pub fn find_suite<'a>(run: &'a Run, ask: &PageRequest) -> Result<Suite<'a>, PageError> {
    ask.number("suite")
        .and_then(|position| run.suites().nth(position))
        .ok_or_else(|| PageError::not_found("suite"))
}

pub fn crumbs(run: &Entry, suite: Option<Suite>) -> Markup {
    html! {
        nav.crumbs aria-label="Breadcrumbs" {
            a href="/runs" { "Runs" }
            a href=(run.href()) { (parts::time(&run.head.started_at)) }
            @if let Some(suite) = suite { a href=[RunLinks(&run.id).suite(suite.position, 0)] { (suite.planned.id) } }
        }
    }
}

pub fn list(app: &App, ask: &PageRequest) -> PageResult {
    let (runs, page) = (
        Vec::from_iter(app.runs.newest_first()),
        ask.number("page").unwrap_or(0_usize),
    );
    let main = html! {
        div.head { h1 { "Runs " small { (runs.len()) } } }
        @if runs.is_empty() {
            div.card.empty { p { "Nothing has run yet." } p.faint { "Open a skill and run its tests, here or with " code { "skilltrial run" } "." } }
        } @else {
            div.card.flush {
                table.rows {
                    thead { tr { th { "Verdict" } th { "Started" } th.wide { "What ran" } } }
                    @for run in runs.iter().skip(page.saturating_mul(PAGE_SIZE)).take(PAGE_SIZE) {
                        @if let Some(digest) = app.runs.digest(run) {
                            tr {
                                td { (parts::mark(digest.status)) " " (digest.verdict) }
                                td { a href=(run.href()) { (parts::time(&run.head.started_at)) } }
                                td.wide { (digest.heading) div.faint.small { (digest.totals) } }
                            }
                        }
                    }
                }
            }
            (parts::pager(page, PAGE_SIZE, runs.len(), |page| Some(format!("/runs?page={page}"))))
        }
    };
    layout::page(app, "Runs", main)
}

pub fn page(app: &App, id: &str) -> PageResult {
    let (entry, loaded) = app.runs.find(id)?;
    let run = app.runs.view(&entry, &loaded);
    let is_pending = run
        .summary
        .unmeasured
        .iter()
        .any(|gap| gap.cause == Cause::AwaitingReview);
    let first_task = run
        .suites()
        .filter(|it| it.planned.kind == SuiteKind::Task)
        .flat_map(Suite::spots)
        .next();
    let to_review = review::next_pending(&run, None).or(first_task);
    let mut names = run
        .manifest
        .plan
        .suites
        .iter()
        .map(|suite| suite.skill.as_deref());
    let skill = names
        .next()
        .flatten()
        .filter(|first| names.all(|name| name == Some(first)));
    let is_latest = || {
        app.runs
            .newest_first()
            .next()
            .is_some_and(|newest| newest.id == entry.id)
    };
    let job = app
        .jobs
        .newest_first()
        .into_iter()
        .find(|job| job.status().run.as_ref() == Some(&entry.id));
    let stopped = job.filter(|_| run.summary.stopped.is_some() && is_latest());
    let actions = html! {
        div.actions {
            @if let Some(job) = stopped { a.button.primary #resume href=(settings::resume_href(app, job.request())) { "Continue…" } }
            @if let Some(name) = skill { a.button href=(url("/skill", &[("path", name)])) { "Open the skill" } }
            @if let Some(spot) = to_review {
                a.button.primary[is_pending] #review href=(trial_href(&entry.id, spot)) data-key="r" {
                    @if is_pending { "Review pending checks " } @else { "Review outputs " } kbd { "r" }
                }
            }
            @if blind::pairs(&run).next().is_some() {
                a.button #blind href={ (entry.href()) "/blind" } data-key="b" { "Choose blind " kbd { "b" } }
            }
            a.button href={ (entry.href()) "/report.html" } download { "Save as one file" }
        }
    };
    let main = html! { (crumbs(&entry, None)) (overview(&run, &RunLinks(&entry.id), actions)) };
    layout::page(app, &parts::verdict_word(run.summary), main)
}

pub fn suite(app: &App, id: &str, ask: &PageRequest) -> PageResult {
    let (entry, loaded) = app.runs.find(id)?;
    let mut run = loaded.view();
    run.choices = loaded.dir.choices().unwrap_or_default();
    let suite = find_suite(&run, ask)?;
    let main = html! { (crumbs(&entry, None)) (suite_page(&run, suite, &RunLinks(&entry.id), ask.number("page").unwrap_or(0))) };
    layout::page(app, &suite.planned.id, main)
}

pub fn report(app: &App, id: &str) -> PageResult {
    let (entry, loaded) = app.runs.find(id)?;
    let report = Html(app.runs.report(&entry, &loaded, app.jobs.host()));
    Ok((
        [(
            header::CONTENT_DISPOSITION,
            "attachment; filename=\"skilltrial-report.html\"",
        )],
        report,
    )
        .into_response())
}

pub use RunLinks as Pages; // TRANSITION
