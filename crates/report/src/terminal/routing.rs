//! Skills side by side: who fired on whose requests, and what the listing lost.

use skilltrial_core::text::count;
use skilltrial_summary::{Routing, RoutingRow, Summary};

use super::page::{TerminalPage, Tone, clip, width};
use crate::words::routing as words;

const TEXT_COLUMN: usize = 11;
const MOST_ROWS: usize = 12;
const MOST_OVERLAPS: usize = 4;
const MOST_NAMES: usize = 5;
const WIDEST_LABEL: usize = 30;

pub(super) fn draw(page: &mut TerminalPage, summary: &Summary) {
    for routing in &summary.routing {
        page.blank();
        let trials = count(routing.rows.iter().map(|row| row.trials).sum(), "trial");
        let arm = if summary.routing.len() > 1 {
            format!(" on {}", routing.arm)
        } else {
            String::new()
        };
        page.put(Tone::Strong, "Who fired").tab(TEXT_COLUMN);
        page.flow(
            Tone::Plain,
            &format!("{trials}{arm}, by the skill that each was meant for"),
        );
        if !grid(page, routing) {
            rows(page, routing);
        }
        let cap = page.cap(MOST_OVERLAPS);
        for overlap in routing.overlaps.iter().take(cap) {
            page.gap(2)
                .put(Tone::Doubtful, "overlap")
                .tab(TEXT_COLUMN)
                .flow(Tone::Plain, &words::overlap(overlap));
        }
        page.more(TEXT_COLUMN, routing.overlaps.len(), cap, "pair");
    }
    page.blank();
    let names = page.cap(MOST_NAMES);
    for text in summary
        .crowding
        .iter()
        .flat_map(|crowding| words::crowding(crowding, names))
    {
        page.put(Tone::Doubtful, "! crowded")
            .tab(14)
            .flow(Tone::Plain, &text);
    }
    for agreement in &summary.agreement {
        page.put(Tone::Doubtful, "! simulated")
            .tab(14)
            .flow(Tone::Plain, &words::agreement(agreement, names));
    }
}

/// Draws the matrix as a grid. If that is too wide, it draws nothing and returns false.
fn grid(page: &mut TerminalPage, routing: &Routing) -> bool {
    let matrix = words::matrix(routing);
    let mut widths = Vec::new();
    for row in &matrix {
        widths.resize(row.len(), 0);
        for (widest, cell) in widths.iter_mut().zip(row) {
            *widest = (*widest).max(width(cell) + 2);
        }
    }
    if widths.iter().sum::<usize>() > page.room() {
        return false;
    }
    for (number, row) in matrix.iter().enumerate() {
        let tone = if number == 0 {
            Tone::Faint
        } else {
            Tone::Plain
        };
        let mut end = 0;
        for (column, (cell, width)) in row.iter().zip(&widths).enumerate() {
            end += width;
            if column == 0 {
                page.gap(2).put(tone, cell);
            } else {
                page.right(end, tone, cell);
            }
        }
        page.end();
    }
    true
}

/// Each row's cells as a list, starting with the rows in which most went wrong.
fn rows(page: &mut TerminalPage, routing: &Routing) {
    let mistakes = |row: &RoutingRow| {
        let right = row.expected.as_ref().map_or(row.nothing, |skill| {
            row.fired.get(skill).copied().unwrap_or(0)
        });
        row.fired.values().sum::<usize>() + row.nothing - right
    };
    let mut rows: Vec<_> = routing.rows.iter().collect();
    rows.sort_by_key(|row| std::cmp::Reverse(mistakes(row)));
    let label = rows
        .iter()
        .map(|row| width(words::meant_for(row)))
        .max()
        .unwrap_or(0)
        .min(WIDEST_LABEL);
    let cap = page.cap(MOST_ROWS);
    let names = page.cap(MOST_NAMES);
    for row in rows.iter().take(cap) {
        page.gap(2)
            .put(Tone::Plain, &clip(words::meant_for(row), label));
        page.right(label + 8, Tone::Faint, &row.trials.to_string())
            .gap(1)
            .put(Tone::Faint, "→")
            .gap(1);
        page.flow(Tone::Plain, &words::fired(row, names));
    }
    page.more(2, rows.len(), cap, "row");
}
