//! A run while it works.

use maud::{Markup, html};
use skilltrial_engine::{Job, RunProgress, Stage};
use skilltrial_report::html::{grid, parts};
use skilltrial_report::words::{self, number};

use super::plan;
use super::run::Pages;
use crate::app::App;
use crate::layout;
use crate::web::{Answer, Ask, Refusal, go_to};

const MOST_GRIDS: usize = 6;

pub fn start(app: &App, ask: &Ask) -> Answer {
    let (_, request) = plan::request(app, ask)?;
    go_to(&format!("/jobs/{}", app.jobs.start(request).number()))
}

fn find(app: &App, number: &str) -> Result<Job, Refusal> {
    number
        .parse()
        .ok()
        .and_then(|number| app.jobs.get(number))
        .ok_or_else(|| Refusal::not_found("run"))
}

pub fn cancel(app: &App, number: &str) -> Answer {
    find(app, number)?.cancel();
    go_to(&format!("/jobs/{number}"))
}

pub fn page(app: &App, number: &str) -> Answer {
    let job = find(app, number)?;
    let status = job.status();
    match (&status.stage, &status.run) {
        (Stage::Ended(_), Some(run)) => return go_to(&format!("/runs/{run}")),
        (Stage::Ended(refused), None) => {
            let main = html! { div.head { h1 { "The run did not start" } } div.card { (parts::problems(&refused.problems)) } };
            return layout::page(app, "The run did not start", main);
        }
        _ => {}
    }
    let run = status.run.as_ref().and_then(|id| app.runs.find(id).ok());
    let main = html! {
        (head(&format!("Running {}", words::list(&job.request().paths, 2)), &format!("/jobs/{number}/cancel"), job.is_cancelled()))
        div #live {
            div.card {
                @match status.stage {
                    Stage::Rehearsing => { progress {} p { "Rehearsing against the stand-in, which is free…" } }
                    _ => (progress(&status.headway)),
                }
                p.faint { (number::seconds(status.elapsed.as_secs_f64())) @if let Some(note) = &status.note { " · " (note) } }
            }
            @if let Some((entry, loaded)) = &run {
                @for suite in loaded.view().suites().take(MOST_GRIDS) {
                    section {
                        h2 { (words::run::kind(suite.planned.kind)) " " small { (suite.planned.id) } }
                        (grid(suite, &Pages(&entry.id), 0))
                    }
                }
            }
        }
    };
    layout::page(app, "Running", main)
}

/// It stands outside `#live`, so that the button keeps its focus.
pub fn head(title: &str, cancel: &str, is_cancelled: bool) -> Markup {
    html! {
        div.head {
            h1 { (title) }
            form.actions method="post" action=(cancel) {
                button #cancel disabled[is_cancelled] { @if is_cancelled { "Cancelling…" } @else { "Cancel" } }
            }
        }
    }
}

pub fn progress(headway: &RunProgress) -> Markup {
    html! { progress value=(headway.done) max=(headway.planned.max(1)) {} p #headway { (headway) } }
}
