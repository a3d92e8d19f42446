//! One table for each suite that ran on several agents.

use skilltrial_core::{ArmMethod, ArmRole, Listed, Metric, SuiteKind};
use skilltrial_summary::{SuiteSummary, Summary};

use super::page::{TerminalPage, Tone, clip, width};
use crate::words::number;

const MOST_TABLES: usize = 6;
const NAME_COLUMN: usize = 4;
const WIDEST_NAME: usize = 26;

pub(super) fn draw(page: &mut TerminalPage, summary: &Summary) {
    let mut tables = Vec::new();
    for arms in summary.by_suite() {
        let candidates: Vec<_> = arms
            .iter()
            .filter(|arm| arm.role == ArmRole::Candidate)
            .collect();
        if candidates
            .windows(2)
            .any(|pair| pair[0].agent != pair[1].agent)
        {
            tables.push(candidates);
        }
    }
    for arms in tables.iter().take(page.cap(MOST_TABLES)) {
        page.blank();
        table(page, summary, arms);
    }
    page.more(0, tables.len(), page.cap(MOST_TABLES), "table");
}

fn table(page: &mut TerminalPage, summary: &Summary, arms: &[&SuiteSummary]) {
    let Some(first) = arms.first() else { return };
    let heading = match first.kind {
        SuiteKind::Trigger => ["", "fires", "stays quiet", "listed", "measured"],
        SuiteKind::Task => ["", "pass rate", "baseline", "listed", "measured"],
    };
    // The variant is worth a place in a row's name only when the rows differ in it.
    let has_one_variant = arms
        .iter()
        .all(|arm| arm.arm_id.variant() == first.arm_id.variant());
    let heading = heading.map(String::from);
    let mut rows = Vec::new();
    for arm in arms {
        let name = if has_one_variant {
            name_without_variant(arm)
        } else {
            arm.arm.clone()
        };
        rows.push(row(summary, arm, &name));
    }
    let mut widths = heading.each_ref().map(|cell| width(cell));
    for row in &rows {
        for (widest, cell) in widths.iter_mut().zip(row) {
            *widest = (*widest).max(width(cell));
        }
    }

    page.put(Tone::Strong, "Agents")
        .tab(11)
        .flow(Tone::Plain, &first.id);
    page.tab(NAME_COLUMN);
    draw_row(page, Tone::Faint, &heading, &widths);
    for (arm, row) in arms.iter().zip(&rows) {
        page.gap(2).symbol(arm.status());
        draw_row(page, Tone::Plain, row, &widths);
    }
}

fn name_without_variant(arm: &SuiteSummary) -> String {
    let label = arm.arm_id.label();
    if label.is_empty() {
        return arm.arm.clone();
    }
    match arm.arm_id.method() {
        ArmMethod::Real => label.to_string(),
        ArmMethod::Simulated => format!("simulated@{label}"),
    }
}

fn row(summary: &Summary, arm: &SuiteSummary, name: &str) -> [String; 5] {
    let rate = |arm: Option<&SuiteSummary>, metric: Metric| {
        let estimate = arm.and_then(|arm| arm.metrics.get(metric));
        estimate.map_or(number::UNDEFINED.to_owned(), number::rate)
    };
    let [one, other] = match arm.kind {
        SuiteKind::Trigger => [
            rate(Some(arm), Metric::recall_yes()),
            rate(Some(arm), Metric::recall_no()),
        ],
        SuiteKind::Task => [
            rate(Some(arm), Metric::PassRate),
            rate(baseline(summary, arm), Metric::PassRate),
        ],
    };
    let measured = format!("{}/{}", arm.trials.measured, arm.trials.planned);
    [
        clip(name, WIDEST_NAME),
        one,
        other,
        listed(summary, arm).to_owned(),
        measured,
    ]
}

fn baseline<'s>(summary: &'s Summary, arm: &SuiteSummary) -> Option<&'s SuiteSummary> {
    let comparison = summary
        .comparisons
        .iter()
        .find(|comparison| comparison.suite == arm.id && comparison.arm == arm.arm)?;
    summary
        .suites
        .iter()
        .find(|other| other.id == arm.id && other.arm == comparison.against)
}

/// The page must already be at [`NAME_COLUMN`].
fn draw_row(page: &mut TerminalPage, tone: Tone, row: &[String], widths: &[usize]) {
    let mut start = NAME_COLUMN;
    for (column, (cell, width)) in row.iter().zip(widths).enumerate() {
        if column > 0 {
            page.tab(start);
        }
        page.put(tone, cell);
        start += width + 2;
    }
    page.end();
}

fn listed(summary: &Summary, arm: &SuiteSummary) -> &'static str {
    match summary.listed(arm) {
        Some(Listed::InFull) => "in full",
        Some(Listed::InPart) => "in part",
        Some(Listed::NameOnly) => "name only",
        Some(Listed::Absent) => "no",
        None => number::UNDEFINED,
    }
}
