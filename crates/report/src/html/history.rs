//! The same tests over several runs.

use maud::{Markup, html};
use skilltrial_summary::{Status, TestTally};

use super::parts::{self, mark};
use super::plot;

/// One run, as far as it bears on the tests in question.
#[derive(Clone, Debug)]
pub struct HistoryEntry {
    pub href: Option<String>,
    pub is_current: bool,
    pub started_at: String,
    pub status: Status,
    /// Agent, model and method.
    pub setting: String,
    /// What differs from the run before it, such as `skill changed`.
    pub changes: Vec<&'static str>,
    pub triggers: Option<TestTally>,
    pub tasks: Option<TestTally>,
}

pub fn history(runs: &[HistoryEntry]) -> Markup {
    html! {
        @if !runs.is_empty() {
            section #history {
                h2 { "History " small { "a test passes if all its trials do; the plots show the share of trials" } }
                div.card.flush.scroll {
                    table.rows {
                        thead { tr { th { "Run" } th.wide { "On" } th { "Triggers" } th { "Tasks" } } }
                        @for run in runs {
                            tr.current[run.is_current] {
                                td {
                                    (mark(run.status)) " " a href=[&run.href] { (parts::time(&run.started_at)) }
                                    @for change in &run.changes { " " span.tag.none { (change) } }
                                }
                                td.faint.wide { (run.setting) }
                                @for tally in [run.triggers, run.tasks] {
                                    td {
                                        @if let Some(tally) = tally {
                                            div.tally {
                                                span { (tally) }
                                                @if let Some(rate) = &tally.pass_rate {
                                                    span.wide title=(crate::words::number::rate(rate)) { (plot::rate(rate, None)) }
                                                }
                                            }
                                        } @else { span.faint { "–" } }
                                    }
                                }
                            }
                        }
                    }
                }
            }
        }
    }
}
