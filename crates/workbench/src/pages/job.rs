//! A run while it works.

use maud::{Markup, html};
use skilltrial_core::Problem;
use skilltrial_engine::{RunJob, RunProgress};
use skilltrial_history::LoadedRun;
use skilltrial_html_report::run_view;
use skilltrial_report::html::grid;
use skilltrial_report::words::{self, number};

use super::plan;
use super::run_links::RunLinks;
use crate::app::App;
use crate::layout;
use crate::web::{PageError, PageRequest, PageResult, redirect};

const MOST_GRIDS: usize = 6;

pub fn start(app: &App, request: &PageRequest) -> PageResult {
    let skill = plan::chosen_skill(app, request)?;
    let job = app
        .jobs
        .start(plan::run_request(app, request, skill.as_ref())?);
    redirect(&format!("/jobs/{}", job.number()))
}

pub fn cancel(app: &App, request: &PageRequest) -> PageResult {
    let number = request.id;
    find(app, number)?.cancel();
    redirect(&format!("/jobs/{number}"))
}

pub fn page(app: &App, request: &PageRequest) -> PageResult {
    let number = request.id;
    let job = find(app, number)?;
    let status = job.status();
    let state = &status.progress;
    match (status.result(), &state.run) {
        (Some(Ok(_)), Some(id)) => return redirect(&RunLinks(id).overview()),
        (Some(Err(problems)), _) => return refusal(app, problems),
        _ => {}
    }
    let run = state.run.as_ref().and_then(|id| app.runs.open(id).ok());
    let title = format!("Running {}", words::list(&state.request.paths, 2));
    let main = html! {
        (head(&title, &format!("/jobs/{number}/cancel"), job.is_cancelled()))
        div #live {
            div.card {
                @if state.run.is_some() {
                    (progress(&state.counts))
                } @else {
                    progress {}
                    p { "Checking that the agent is offered the skill, which is free…" }
                }
                p.faint {
                    (number::seconds(status.elapsed.as_secs_f64()))
                    @if let Some(note) = &state.note { " · " (note) }
                }
            }
            @if let Some(run) = &run { (grids(run)) }
        }
    };
    layout::page(app, "Running", main)
}

fn find(app: &App, number: &str) -> Result<RunJob, PageError> {
    let job = number.parse().ok().and_then(|number| app.jobs.get(number));
    job.ok_or_else(|| PageError::not_found("run"))
}

fn refusal(app: &App, problems: &[Problem]) -> PageResult {
    let title = "The run did not start";
    let main = html! {
        div.head { h1 { (title) } }
        div.card { (layout::problems(app, problems.to_vec())) }
    };
    layout::page(app, title, main)
}

fn grids(run: &LoadedRun) -> Markup {
    html! {
        @for suite in run_view(run).suites().take(MOST_GRIDS) {
            section {
                h2 { (words::run::kind(suite.planned.kind)) " " small { (suite.planned.id) } }
                (grid(suite, &RunLinks(run.id()), 0))
            }
        }
    }
}

/// The heading stands outside `#live`, so that its button keeps the focus.
pub fn head(title: &str, cancel_action: &str, is_cancelled: bool) -> Markup {
    html! {
        div.head {
            h1 { (title) }
            form.actions method="post" action=(cancel_action) {
                button #cancel disabled[is_cancelled] {
                    @if is_cancelled { "Cancelling…" } @else { "Cancel" }
                }
            }
        }
    }
}

pub fn progress(counts: &RunProgress) -> Markup {
    html! {
        progress value=(counts.done) max=(counts.planned.max(1)) {}
        p #counts { (counts) }
    }
}
