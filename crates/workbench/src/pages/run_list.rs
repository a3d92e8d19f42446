//! The list of the stored runs.

use std::sync::Arc;

use maud::{Markup, html};
use skilltrial_history::CachedRun;
use skilltrial_report::html::parts;

use super::run_links::RunLinks;
use crate::app::App;
use crate::layout;
use crate::web::{PageRequest, PageResult};

const PAGE_SIZE: usize = 25;

pub fn page(app: &App, request: &PageRequest) -> PageResult {
    let runs: Vec<_> = app.runs.cache.newest_first().collect();
    let page: usize = request.number("page").unwrap_or(0);
    let on_this_page = runs
        .iter()
        .skip(page.saturating_mul(PAGE_SIZE))
        .take(PAGE_SIZE);
    let main = html! {
        div.head { h1 { "Runs " small { (runs.len()) } } }
        @if runs.is_empty() {
            div.card.empty {
                p { "Nothing has run yet." }
                p.faint { a href="/" { "Open a skill" } " and run its tests." }
            }
        } @else {
            div.card.flush {
                table.rows {
                    thead { tr { th { "Verdict" } th { "Started" } th.wide { "What ran" } } }
                    @for run in on_this_page { (row(app, run)) }
                }
            }
            (parts::pager(page, PAGE_SIZE, runs.len(), |page| Some(format!("/runs?page={page}"))))
        }
    };
    layout::page(app, "Runs", main)
}

fn row(app: &App, run: &Arc<CachedRun>) -> Markup {
    let Some(headline) = app.runs.headline(run) else {
        return html! {};
    };
    let href = RunLinks(&run.plan.id).overview();
    html! {
        tr {
            td { (parts::mark(headline.status)) " " (headline.verdict) }
            td {
                a href=(href) { (parts::time(&run.plan.started_at)) }
                div.faint.small.narrow { (headline.heading) }
            }
            td.wide { (headline.heading) div.faint.small { (headline.totals) } }
        }
    }
}
