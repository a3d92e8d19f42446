//! A run beside an earlier one of the same tests.

use maud::html;
use skilltrial_history::timeline_of_run;
use skilltrial_html_report::describe_tested_on;
use skilltrial_report::html::{parts, run_comparison};
use skilltrial_summary::compare_runs;

use super::run_links::crumbs;
use crate::app::App;
use crate::layout;
use crate::web::{PageError, PageRequest, PageResult, url};

/// The field `with` names the older run. By default it is the last on another version of the skill.
pub fn page(app: &App, request: &PageRequest) -> PageResult {
    let newer = app.runs.open(request.id)?;
    let timeline = timeline_of_run(&app.runs.cache, &newer);
    let earlier = timeline.get(1..).unwrap_or_default();
    let last_change = timeline.iter().position(|run| run.skill_changed);
    let usual = last_change
        .and_then(|it| earlier.get(it))
        .or(earlier.first());
    let older = match (request.field("with"), usual) {
        ("", Some(usual)) => app.runs.open(&usual.id)?,
        ("", None) => return Err(PageError::not_found("earlier run")),
        (id, _) => app.runs.open(id)?,
    };
    let comparison = compare_runs(
        (&older.stored.manifest, &older.stored.results),
        (&newer.stored.manifest, &newer.stored.results),
    );
    let others = html! {
        @for run in earlier {
            a href=(url(request.path, &[("with", &run.id)])) {
                (parts::time(&run.started_at)) " " small { (describe_tested_on(&run.tested_on)) }
            }
        }
    };
    let main = html! {
        (crumbs(&newer, None))
        div.head {
            p.faint { "Against the run of " (parts::time(&older.stored.manifest.plan.started_at)) }
            @if earlier.len() > 1 { (layout::menu("Another run", others)) }
        }
        (run_comparison(&comparison))
    };
    layout::page(app, "Two runs", main)
}
