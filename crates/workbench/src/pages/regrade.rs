//! Grading a stored run again with today's checks: the estimate, and the start.

use maud::html;
use skilltrial_core::{Options, parse_dollars};
use skilltrial_engine::{Regrade, RunRequest};

use super::plan;
use super::run_links::crumbs;
use crate::app::App;
use crate::layout;
use crate::web::{PageRequest, PageResult, redirect};

const TITLE: &str = "Grade again";

pub fn page(app: &App, request: &PageRequest) -> PageResult {
    let run = app.runs.open(request.id)?;
    let flags = app.request.flags.clone();
    let summary =
        Regrade::plan(&run.stored.folder, flags, &app.request.cwd, app.jobs.host())?.summary();
    let main = html! {
        (crumbs(&run, None))
        div.head {
            h1 { (TITLE) }
            p.faint { "Today’s checks are applied to this run’s outputs, as a new run. The agent does not run again." }
        }
        section.estimate {
            h2 { "Estimate " small { "nothing has been spent" } }
            form.card method="post" action=(request.path) {
                (plan::estimate(&summary))
                (layout::problems(app, summary.problems.clone()))
                div.actions {
                    button.primary #start { "Start" }
                    input type="number" name="max_cost" min="0.01" step="any"
                        aria-label="Cap, in dollars" placeholder="Cap, in dollars";
                }
                div.feedback {}
            }
        }
    };
    layout::page(app, TITLE, main)
}

pub fn start(app: &App, request: &PageRequest) -> PageResult {
    let run = app.runs.open(request.id)?;
    let cap = Options {
        max_cost: parse_dollars(request.field("max_cost")),
        ..Options::default()
    };
    let regrading = RunRequest {
        flags: cap.or(&app.request.flags),
        paths: run.stored.manifest.plan.paths.clone(),
        ..app.request.clone()
    };
    let job = app.jobs.regrade(run.stored.folder.clone(), regrading);
    redirect(&format!("/jobs/{}", job.number()))
}
