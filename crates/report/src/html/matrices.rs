//! Tables of what was expected against what happened, as counts of trials.

use std::collections::BTreeSet;

use maud::{Markup, html};
use skilltrial_core::SuiteKind;
use skilltrial_summary::{Routing, SuiteSummary, Summary};

use super::SuiteView;
use super::parts::sentence;
use crate::words::routing;

const MOST_LABELS: usize = 16;
const MOST_NOTES: usize = 10;
/// The two columns of a matrix about firing. Both are shown, even if one is empty.
const FIRING_COLUMNS: [&str; 2] = ["Fired", "Quiet"];

/// The confusion matrix of each of the suite's arms.
pub fn confusion(suite: SuiteView) -> Markup {
    html! {
        @for arm in suite.summaries {
            @let cells = confusion_cells(arm);
            @if !cells.is_empty() {
                div.card.scroll {
                    h3 {
                        "Confusion "
                        small { @if suite.summaries.len() > 1 { (arm.arm) ", " } "in trials" }
                    }
                    (confusion_table(&cells))
                }
            }
        }
    }
}

struct MatrixCell<'a> {
    row: &'a str,
    column: &'a str,
    trials: usize,
    is_right: bool,
}

fn confusion_cells(arm: &SuiteSummary) -> Vec<MatrixCell<'_>> {
    let is_about_firing = arm.kind == SuiteKind::Trigger || arm.metrics.are_about_firing();
    let in_words = |label, [yes, no]: [&'static str; 2]| match label {
        "yes" if is_about_firing => yes,
        "no" if is_about_firing => no,
        other => other,
    };
    let mut cells = Vec::new();
    for cell in &arm.confusion {
        let observed = cell.observed.as_deref();
        cells.push(MatrixCell {
            row: in_words(&cell.expected, ["Should fire", "Should not"]),
            column: in_words(observed.unwrap_or("forfeited"), FIRING_COLUMNS),
            trials: cell.count,
            is_right: observed == Some(&cell.expected),
        });
    }
    cells
}

fn confusion_table(cells: &[MatrixCell]) -> Markup {
    let rows: BTreeSet<_> = cells.iter().map(|cell| cell.row).collect();
    let mut columns: BTreeSet<_> = cells.iter().map(|cell| cell.column).collect();
    if FIRING_COLUMNS.iter().any(|name| columns.contains(name)) {
        columns.extend(FIRING_COLUMNS);
    }
    let shown_columns = || columns.iter().take(MOST_LABELS);
    let cell_at = |row: &str, column: &str| {
        let mut cells = cells.iter();
        match cells.find(|cell| cell.row == row && cell.column == column) {
            Some(cell) => count_cell(cell.trials, Some(cell.is_right)),
            None => count_cell(0, None),
        }
    };
    html! {
        table.matrix {
            thead { tr { td {} @for column in shown_columns() { th scope="col" { (column) } } } }
            @for row in rows.iter().take(MOST_LABELS) {
                tr {
                    th scope="row" { (row) }
                    @for column in shown_columns() { (cell_at(row, column)) }
                }
            }
        }
        @if rows.len().max(columns.len()) > MOST_LABELS {
            p.faint.small {
                "Only the first " (MOST_LABELS) " labels. The JSON report has them all."
            }
        }
    }
}

/// `is_right` is `None` where these trials are neither right nor wrong.
fn count_cell(trials: usize, is_right: Option<bool>) -> Markup {
    html! {
        @match is_right {
            _ if trials == 0 => td.faint { "0" },
            Some(true) => td.pass { (trials) },
            Some(false) => td.fail { (trials) " ✗" },
            None => td { (trials) },
        }
    }
}

/// The sections on skills that ran side by side: which took whose requests, and what the agent's
/// listing had no room for.
pub fn who_fired(summary: &Summary) -> Markup {
    let mut notes = Vec::new();
    for crowding in &summary.crowding {
        notes.extend(routing::crowding(crowding, MOST_NOTES));
    }
    for agreement in &summary.agreement {
        notes.push(routing::agreement(agreement, MOST_NOTES));
    }
    html! {
        @for matrix in &summary.routing { (routing_section(matrix)) }
        @if !notes.is_empty() {
            section {
                h2 { "Choosing among skills" }
                ul.card.findings { @for note in &notes { li { (sentence(note)) } } }
            }
        }
    }
}

fn routing_section(matrix: &Routing) -> Markup {
    html! {
        section {
            h2 { "Who fired " small { (matrix.arm) ", in trials" } }
            div.card.scroll {
                @if matrix.skills.len() > MOST_LABELS {
                    (routing_list(matrix))
                } @else {
                    (routing_table(matrix))
                }
                ul.notes {
                    @for overlap in matrix.overlaps.iter().take(MOST_NOTES) {
                        li { (routing::overlap(overlap)) }
                    }
                }
            }
        }
    }
}

fn routing_list(matrix: &Routing) -> Markup {
    html! {
        dl.facts {
            @for row in &matrix.rows {
                dt { (routing::meant_for(row)) }
                dd { (routing::fired(row, 6)) }
            }
        }
    }
}

fn routing_table(matrix: &Routing) -> Markup {
    html! {
        table.matrix.routing {
            thead {
                tr {
                    th { "Meant for" }
                    @for skill in &matrix.skills { th scope="col" { (skill) } }
                    th scope="col" { "nothing" }
                }
            }
            @for row in &matrix.rows {
                tr {
                    th scope="row" { (routing::meant_for(row)) }
                    @for skill in &matrix.skills {
                        @let trials = row.fired.get(skill).copied().unwrap_or(0);
                        @let is_right = row.expected.as_ref().map(|expected| expected == skill);
                        (count_cell(trials, is_right))
                    }
                    (count_cell(row.nothing, Some(row.expected.is_none())))
                }
            }
        }
    }
}
