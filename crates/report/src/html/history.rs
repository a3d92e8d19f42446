//! The table of the same tests over several runs.

use maud::{Markup, html};
use skilltrial_summary::{Status, TestTally};

use super::parts::{self, mark};
use super::plot;
use crate::words::number;

/// One run, as far as it concerns the tests in question.
#[derive(Clone, Debug)]
pub struct HistoryEntry {
    pub href: Option<String>,
    pub is_current: bool,
    pub started_at: String,
    pub status: Status,
    /// The agent and its models, in words.
    pub tested_on: String,
    /// What differs from the run before it, such as `skill changed`.
    pub changes: Vec<&'static str>,
    pub triggers: Option<TestTally>,
    pub tasks: Option<TestTally>,
}

pub fn history(runs: &[HistoryEntry]) -> Markup {
    if runs.is_empty() {
        return html! {};
    }
    html! {
        section #history {
            h2 {
                "History "
                small { "a test passes if all its trials do; the plots show the share of trials" }
            }
            div.sides {
                (trend("Triggers", runs, |run| run.triggers))
                (trend("Tasks", runs, |run| run.tasks))
            }
            div.card.flush.scroll {
                table.rows {
                    thead { tr { th { "Run" } th.wide { "On" } th { "Triggers" } th { "Tasks" } } }
                    @for run in runs { (row(run)) }
                }
            }
        }
    }
}

/// The pass rate of one kind of test from the oldest run to the newest, if it has several.
fn trend(
    title: &str,
    runs: &[HistoryEntry],
    kind: fn(&HistoryEntry) -> Option<TestTally>,
) -> Markup {
    let rates = Vec::from_iter(runs.iter().rev().filter_map(|run| kind(run)?.pass_rate));
    html! {
        @if rates.len() > 1 {
            div.card {
                h3 { (title) " " small { "pass rate with its 95% interval, oldest run first" } }
                (plot::trend(&rates))
            }
        }
    }
}

fn row(run: &HistoryEntry) -> Markup {
    html! {
        tr.current[run.is_current] {
            td {
                (mark(run.status)) " " a href=[&run.href] { (parts::time(&run.started_at)) }
                @for change in &run.changes { " " span.tag.none { (change) } }
            }
            td.faint.wide { (run.tested_on) }
            td { (tally(run.triggers)) }
            td { (tally(run.tasks)) }
        }
    }
}

fn tally(tally: Option<TestTally>) -> Markup {
    let Some(tally) = tally else {
        return html! { span.faint { "–" } };
    };
    html! {
        div.tally {
            span { (tally) }
            @if let Some(rate) = &tally.pass_rate {
                span.wide title=(number::rate(rate)) { (plot::rate(rate, None)) }
            }
        }
    }
}
