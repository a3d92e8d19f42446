//! What was expected against what happened, as counts of trials.

use std::collections::BTreeSet;

use maud::{Markup, html};
use skilltrial_core::SuiteKind;
use skilltrial_summary::{Routing, SuiteSummary, Summary};

use super::SuiteView;
use super::parts::sentence;
use crate::words::routing;

const MOST_LABELS: usize = 16;
const MOST_NOTES: usize = 10;

struct MatrixCell<'a> {
    row: &'a str,
    column: &'a str,
    trials: usize,
    is_right: bool,
}

pub fn matrices(suite: SuiteView) -> Markup {
    html! {
        @for arm in suite.summaries {
            @let name = (suite.summaries.len() > 1).then_some(arm.arm.as_str());
            (matrix(name, &confusion(arm)))
        }
    }
}

fn confusion(arm: &SuiteSummary) -> Vec<MatrixCell<'_>> {
    let of_firing = arm.kind == SuiteKind::Trigger || arm.metrics.are_about_firing();
    let named = |label, yes, no| match label {
        "yes" if of_firing => yes,
        "no" if of_firing => no,
        other => other,
    };
    let counts = arm.confusion.iter().map(|cell| MatrixCell {
        row: named(&cell.expected, "Should fire", "Should not"),
        column: named(
            cell.observed.as_deref().unwrap_or("forfeited"),
            "Fired",
            "Quiet",
        ),
        trials: cell.count,
        is_right: cell.observed.as_ref() == Some(&cell.expected),
    });
    counts.collect()
}

fn cell(trials: usize, is_right: Option<bool>) -> Markup {
    html! {
        @match is_right {
            _ if trials == 0 => td.faint { "0" },
            Some(true) => td.pass { (trials) },
            Some(false) => td.fail { (trials) " ✗" },
            None => td { (trials) },
        }
    }
}

fn matrix(arm: Option<&str>, counts: &[MatrixCell]) -> Markup {
    let rows: BTreeSet<_> = counts.iter().map(|count| count.row).collect();
    let mut columns: BTreeSet<_> = counts.iter().map(|count| count.column).collect();
    if columns.contains("Fired") || columns.contains("Quiet") {
        columns.extend(["Fired", "Quiet"]);
    }
    html! {
        @if !counts.is_empty() {
            div.card.scroll {
                h3 { "Confusion " small { @if let Some(arm) = arm { (arm) ", " } "in trials" } }
                table.matrix {
                    thead { tr { td {} @for column in columns.iter().take(MOST_LABELS) { th scope="col" { (column) } } } }
                    @for row in rows.iter().take(MOST_LABELS) {
                        tr {
                            th scope="row" { (row) }
                            @for column in columns.iter().take(MOST_LABELS) {
                                @let count = counts.iter().find(|count| (count.row, count.column) == (*row, *column));
                                (cell(count.map_or(0, |count| count.trials), count.map(|count| count.is_right)))
                            }
                        }
                    }
                }
                @if rows.len().max(columns.len()) > MOST_LABELS {
                    p.faint.small { "Only the first " (MOST_LABELS) " labels. The JSON report has them all." }
                }
            }
        }
    }
}

/// Skills side by side: who took whose requests, and what the listing lost.
pub fn who_fired(summary: &Summary) -> Markup {
    let crowding = summary
        .crowding
        .iter()
        .flat_map(|it| routing::crowding(it, MOST_NOTES));
    let notes: Vec<_> = crowding
        .chain(
            summary
                .agreement
                .iter()
                .map(|it| routing::agreement(it, MOST_NOTES)),
        )
        .collect();
    html! {
        @for it in &summary.routing {
            section {
                h2 { "Who fired " small { (it.arm) ", in trials" } }
                div.card.scroll {
                    (routing_matrix(it))
                    ul.notes { @for overlap in it.overlaps.iter().take(MOST_NOTES) { li { (routing::overlap(overlap)) } } }
                }
            }
        }
        @if !notes.is_empty() {
            section { h2 { "Choosing among skills" } ul.card.findings { @for note in &notes { li { (sentence(note)) } } } }
        }
    }
}

fn routing_matrix(matrix: &Routing) -> Markup {
    html! {
        @if matrix.skills.len() > MOST_LABELS {
            dl.facts { @for row in &matrix.rows { dt { (routing::meant_for(row)) } dd { (routing::fired(row, 6)) } } }
        } @else {
            table.matrix.routing {
                thead { tr { th { "Meant for" } @for skill in &matrix.skills { th scope="col" { (skill) } } th scope="col" { "nothing" } } }
                @for row in &matrix.rows {
                    tr {
                        th scope="row" { (routing::meant_for(row)) }
                        @for skill in &matrix.skills {
                            (cell(row.fired.get(skill).copied().unwrap_or(0), row.expected.as_ref().map(|it| it == skill)))
                        }
                        (cell(row.nothing, Some(row.expected.is_none())))
                    }
                }
            }
        }
    }
}
