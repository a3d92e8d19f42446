//! An audit in the terminal: one line for each skill, and then what to do first.

use skilltrial_audit::{Advice, Audit, Row};

use super::page::{TerminalPage, Tone, clip, width};
use super::{Style, problems};
use crate::words::audit::{self as words, Column};
use crate::words::list;

const MOST_ROWS: usize = 50;
const MOST_STEPS: usize = 3;
const MOST_NAMED: usize = 10;
const WIDEST_NAME: usize = 28;
const WIDEST_CELL: usize = 20;
const GAP: usize = 2;

pub fn audit(audit: &Audit, style: &Style) -> String {
    let mut page = TerminalPage::new(style);
    page.flow_under(0, Tone::Strong, &words::headline(audit));
    page.blank();
    let left_out = draw_table(&mut page, audit);
    page.blank();
    for note in words::notes(audit) {
        page.flow_under(2, Tone::Faint, &note);
    }
    if !left_out.is_empty() {
        let note = format!(
            "No room for {}; --verbose shows all.",
            list(left_out, usize::MAX)
        );
        page.flow_under(2, Tone::Faint, &note);
    }
    page.blank();
    problems::draw_capped(&mut page, &audit.problems);
    page.blank();
    for line in words::crowding(audit) {
        page.flow_under(2, Tone::Doubtful, &line);
    }
    if let Some((heading, lines)) = words::model_change(audit, page.cap(MOST_NAMED)) {
        page.blank();
        page.flow_under(0, Tone::Strong, &heading);
        for line in lines {
            page.gap(2).flow_under(4, Tone::Plain, &line);
        }
    }
    page.blank();
    draw_steps(&mut page, audit);
    page.finish().trim_end().to_owned() + "\n"
}

/// Returns the headings of the columns that did not fit.
fn draw_table(page: &mut TerminalPage, audit: &Audit) -> Vec<&'static str> {
    let shown = audit.rows.len().min(page.cap(MOST_ROWS));
    let rows = &audit.rows[..shown];
    let name_width = widest("skill", rows.iter().map(|row| row.label())).min(page.cap(WIDEST_NAME));
    let advice_width = widest(
        "advice",
        rows.iter().map(|row| words::label(row.reason.advice())),
    );
    let width_of = |column: &Column| {
        let cells = column.cells[..shown].iter().map(String::as_str);
        widest(column.heading, cells).min(WIDEST_CELL)
    };
    let mut columns = Vec::from_iter(
        words::columns(audit)
            .into_iter()
            .map(|it| (width_of(&it), it)),
    );

    let room = page.room().saturating_sub(name_width + GAP + advice_width);
    let mut left_out = Vec::new();
    while !page.verbose
        && columns.iter().map(|(width, _)| width + GAP).sum::<usize>() > room
        && let Some(least) = (0..columns.len()).min_by_key(|&it| columns[it].1.priority)
    {
        left_out.push(columns.remove(least).1.heading);
    }

    let draw_cells = |page: &mut TerminalPage, tone, cell: &dyn Fn(&Column) -> &str| {
        let mut end = name_width;
        for (width, column) in &columns {
            end += GAP + width;
            page.right(end, tone, &clip(cell(column), *width));
        }
        page.tab(end + GAP);
    };
    page.put(Tone::Faint, "skill");
    draw_cells(page, Tone::Faint, &|column| column.heading);
    page.put(Tone::Faint, "advice").end();
    for (position, row) in rows.iter().enumerate() {
        page.put(Tone::Plain, &clip(row.label(), name_width));
        draw_cells(page, Tone::Plain, &|column| &column.cells[position]);
        let advice = row.reason.advice();
        page.put(words::status(advice).into(), words::label(advice))
            .end();
    }
    let rest = &audit.rows[shown..];
    if !rest.is_empty() {
        let more = format!(
            "… and {} more ({}); --verbose shows all",
            rest.len(),
            words::advice_counts(rest)
        );
        page.flow_under(2, Tone::Faint, &more);
    }
    left_out
}

fn widest<'a>(heading: &'a str, cells: impl Iterator<Item = &'a str>) -> usize {
    cells.chain([heading]).map(width).max().unwrap_or(0)
}

/// Without `--verbose`, only the first skill with each kind of advice.
fn draw_steps(page: &mut TerminalPage, audit: &Audit) {
    let mut seen: Vec<Advice> = Vec::new();
    for row in &audit.rows {
        let advice = row.reason.advice();
        let is_wanted =
            advice != Advice::Keep && !seen.contains(&advice) && seen.len() < MOST_STEPS;
        if page.verbose || is_wanted {
            seen.push(advice);
            draw_step(page, row, audit);
        }
    }
}

fn draw_step(page: &mut TerminalPage, row: &Row, audit: &Audit) {
    page.put(Tone::Strong, &format!("{}:", row.label()))
        .gap(1)
        .flow_under(2, Tone::Plain, &words::evidence(row, &audit.choice));
    if let Some(command) = words::next_command(row, &audit.choice) {
        page.gap(2)
            .put(Tone::Faint, "→")
            .gap(1)
            .put(Tone::Plain, &command)
            .end();
    }
}
