//! One table for each suite that ran on several agents.

use skilltrial_core::{ArmMethod, ArmRole, Listed, SuiteKind};
use skilltrial_summary::{SuiteSummary, Summary};

use super::page::{TerminalPage, Tone, clip, width};
use crate::words::number;

const MOST_TABLES: usize = 6;
const WIDEST_NAME: usize = 26;

pub(super) fn draw(page: &mut TerminalPage, summary: &Summary) {
    let candidates = |arms| {
        Vec::from_iter(
            <[_]>::iter(arms).filter(|arm: &&SuiteSummary| arm.role == ArmRole::Candidate),
        )
    };
    let tables = summary.suites.chunk_by(|a, b| a.id == b.id).map(candidates);
    let tables: Vec<_> = tables
        .filter(|arms| arms.windows(2).any(|pair| pair[0].agent != pair[1].agent))
        .collect();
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
    let rate = |arm: &SuiteSummary, metric: &str| {
        arm.metrics
            .get(metric)
            .map_or(number::UNDEFINED.to_owned(), number::rate)
    };
    let row = |arm: &&SuiteSummary| {
        let label = arm.arm_id.label();
        let name = &match (has_one_variant && !label.is_empty(), arm.arm_id.method()) {
            (true, ArmMethod::Real) => label.to_string(),
            (true, ArmMethod::Simulated) => format!("simulated@{label}"),
            (false, _) => arm.arm.clone(),
        };
        let against = summary
            .comparisons
            .iter()
            .find(|it| it.suite == arm.id && it.arm == arm.arm);
        let baseline = summary
            .suites
            .iter()
            .find(|it| it.id == arm.id && against.is_some_and(|c| c.against == it.arm));
        let [one, other] = match arm.kind {
            SuiteKind::Trigger => [rate(arm, "recall.yes"), rate(arm, "recall.no")],
            SuiteKind::Task => [
                rate(arm, "pass_rate"),
                baseline.map_or(number::UNDEFINED.to_owned(), |it| rate(it, "pass_rate")),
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
    };
    let rows: Vec<_> = [heading.map(String::from)]
        .into_iter()
        .chain(arms.iter().map(row))
        .collect();
    let widths = [0, 1, 2, 3, 4].map(|column| {
        rows.iter()
            .map(|row| width(&row[column]))
            .max()
            .unwrap_or(0)
    });

    page.put(Tone::Strong, "Agents")
        .tab(11)
        .flow(Tone::Plain, &first.id);
    for (row, arm) in rows
        .iter()
        .zip([None].into_iter().chain(arms.iter().map(Some)))
    {
        let tone = arm.map_or(Tone::Faint, |_| Tone::Plain);
        arm.into_iter()
            .for_each(|arm| _ = page.gap(2).symbol(arm.status()));
        let mut start = 4;
        for (cell, width) in row.iter().zip(widths) {
            if start == 4 && arm.is_some() {
                page.put(tone, cell)
            } else {
                page.tab(start).put(tone, cell)
            };
            start += width + 2;
        }
        page.end();
    }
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
