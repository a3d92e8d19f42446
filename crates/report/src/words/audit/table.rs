//! The columns of an audit's table, which the terminal, Markdown and HTML share.

use skilltrial_audit::{Audit, Basis, Row};
use skilltrial_core::{Listed, ModelSource};
use skilltrial_summary::{Interval, IntervalEstimate};

use crate::words::number;

pub(super) const OUT_OF_DATE: &str = "*";
pub(super) const PARTIAL: &str = "~";
pub(super) const NO_REAL_MODEL: &str = "†";

/// A column of figures, between a row's name and its advice.
pub struct Column {
    pub heading: &'static str,
    /// Where the room is short, the columns with the lowest priority go first.
    pub priority: u8,
    /// One for each row. It is empty where there is no figure.
    pub cells: Vec<String>,
}

type Cell = fn(&Row) -> Option<String>;

/// A column with no figure at all is left out.
pub fn columns(audit: &Audit) -> Vec<Column> {
    let all: [(&str, u8, Cell); 9] = [
        ("listing", 5, listing),
        ("body", 6, |row| {
            Some(number::tokens(row.body_tokens as f64))
        }),
        ("tests", 1, |row| {
            Some((row.tests.triggers + row.tests.tasks).to_string())
        }),
        ("recall", 9, |row| rate(row.recall, row)),
        ("false firing", 4, |row| rate(row.false_firing, row)),
        ("gain", 8, gain),
        ("per use", 3, cost),
        ("loses to", 2, |row| {
            Some(format!(
                "{}{}",
                mark(row.trigger_run.as_ref()?),
                row.main_rival()?.0
            ))
        }),
        ("uses", 7, uses),
    ];
    let mut columns = Vec::from_iter(all.map(|(heading, priority, cell)| Column {
        heading,
        priority,
        cells: Vec::from_iter(audit.rows.iter().map(|row| cell(row).unwrap_or_default())),
    }));
    columns.retain(|column| column.cells.iter().any(|cell| !cell.is_empty()));
    columns
}

fn listing(row: &Row) -> Option<String> {
    let how = match row.listed {
        None | Some(Listed::InFull) => "",
        Some(Listed::InPart) => "cut ",
        Some(Listed::NameOnly) => "name only ",
        Some(Listed::Absent) => "absent ",
    };
    Some(format!(
        "{how}{}",
        number::tokens(row.listing_tokens as f64)
    ))
}

fn rate(estimate: Option<IntervalEstimate>, row: &Row) -> Option<String> {
    Some(format!(
        "{}{}",
        mark(row.trigger_run.as_ref()?),
        number::rate(&estimate?)
    ))
}

fn gain(row: &Row) -> Option<String> {
    let gain = row.gain?;
    let interval = Interval {
        low: gain.low?,
        high: gain.high?,
    };
    Some(format!(
        "{}{} {}",
        mark(row.task_run.as_ref()?),
        number::signed_points(gain.value?),
        number::signed_interval(interval)
    ))
}

fn cost(row: &Row) -> Option<String> {
    let reported = row.cost_per_use_usd;
    if reported.is_some() {
        return Some(number::mean(reported, number::dollars));
    }
    let estimated = Some(row.estimated_cost_per_use_usd?);
    Some(format!("est. {}", number::mean(estimated, number::dollars)))
}

fn uses(row: &Row) -> Option<String> {
    let counts = &row.usage.as_ref()?.counts;
    Some((counts.fired + counts.explicit).to_string())
}

fn mark(basis: &Basis) -> &'static str {
    if basis.is_out_of_date() {
        OUT_OF_DATE
    } else if basis.model_source != ModelSource::Model {
        NO_REAL_MODEL
    } else if basis.incomplete {
        PARTIAL
    } else {
        ""
    }
}
