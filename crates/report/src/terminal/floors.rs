//! Proposed floors, as a diff against those that they would replace.

use std::collections::BTreeMap;

use skilltrial_core::text::count;
use skilltrial_core::{Gate, Scope};
use skilltrial_summary::{Floor, FloorProposal};

use super::page::{TerminalPage, Tone};
use super::{Style, problems, suite};
use crate::words::{self, number};

/// The view of `baseline`. `earlier` holds the floors measured last time, by suite id, and may be
/// empty.
pub fn floors(
    proposal: &FloorProposal,
    earlier: &BTreeMap<String, Vec<Gate>>,
    style: &Style,
) -> String {
    let mut page = TerminalPage::new(style);
    page.flow(
        Tone::Strong,
        &format!("Floors measured from {}", count(proposal.runs.len(), "run")),
    );
    for proposed in &proposal.suites {
        page.blank();
        suite::title(&mut page, proposed.kind, &proposed.id);
        page.tab(20)
            .put(Tone::Faint, "observed")
            .right(42, Tone::Faint, "floor")
            .end();
        let mut before: Vec<&Gate> = earlier.get(&proposed.id).into_iter().flatten().collect();
        for floor in &proposed.floors {
            let same = before
                .iter()
                .position(|gate| gate.scope == Scope::Suite && gate.metric == floor.metric);
            row(
                &mut page,
                floor,
                same.map(|position| before.remove(position).floor),
                !earlier.is_empty(),
            );
        }
        for gate in before {
            let text = format!(
                "{}: not measured now; was {}",
                words::gate::subject(gate, None),
                words::gate::floor(gate)
            );
            page.gap(2).flow(Tone::Faint, &text);
        }
    }
    let absent = earlier
        .keys()
        .filter(|id| proposal.suites.iter().all(|suite| suite.id != **id));
    let absent = words::list(absent, page.cap(8));
    page.blank();
    if !absent.is_empty() {
        page.flow_under(2, Tone::Faint, &format!("not measured now: {absent}"));
        page.blank();
    }
    problems::draw_capped(&mut page, &proposal.problems);
    format!("{}\n", page.finish().trim_end())
}

fn row(page: &mut TerminalPage, floor: &Floor, before: Option<f64>, is_diff: bool) {
    let lowest = number::percent(floor.lowest);
    let highest = number::percent(floor.highest);
    let observed = if lowest == highest {
        lowest
    } else {
        format!("{lowest} to {highest}")
    };
    let was = before.map(number::exact_percent).unwrap_or_default();
    let (sign, tone, change) = match (before, floor.floor) {
        (None, None) => (
            "",
            Tone::Faint,
            "too low or too few trials to gate".to_owned(),
        ),
        (None, Some(_)) if is_diff => ("+", Tone::Good, "new".to_owned()),
        (None, Some(_)) => ("", Tone::Plain, String::new()),
        (Some(_), None) => ("-", Tone::Bad, format!("dropped; was {was}")),
        (Some(before), Some(now)) if now > before + 1e-9 => {
            ("↑", Tone::Good, format!("raised from {was}"))
        }
        (Some(before), Some(now)) if now < before - 1e-9 => {
            ("↓", Tone::Bad, format!("lowered from {was}"))
        }
        (Some(_), Some(_)) => ("", Tone::Faint, "unchanged".to_owned()),
    };
    page.put(tone, sign)
        .tab(2)
        .put(Tone::Plain, &floor.metric.to_string())
        .tab(20)
        .put(Tone::Plain, &observed);
    page.right(
        42,
        Tone::Strong,
        &floor.floor.map_or("none".to_owned(), number::exact_percent),
    );
    page.gap(3).need(change.len(), 4).put(tone, &change).end();
}
