//! An arm beside its baseline.

use skilltrial_core::{ArmRole, Winner};
use skilltrial_summary::{Comparison, Direction};

use super::page::{TerminalPage, Tone, clip, width};
use crate::words::{comparison as words, number};

const LABEL_COLUMNS: usize = 11;

pub(super) fn draw(page: &mut TerminalPage, comparison: &Comparison, role: ArmRole) {
    let names = match (role, comparison.against_role) {
        (ArmRole::Candidate, ArmRole::WithoutSkill) => ["with", "without"],
        (ArmRole::Forced, ArmRole::WithoutSkill) => ["forced", "without"],
        _ => [comparison.arm.as_str(), comparison.against.as_str()],
    };
    let names = names.map(|name| clip(name, 16));
    let show = if page.verbose {
        number::mean_and_sd
    } else {
        number::mean
    };
    let mut rows = vec![("", names, "change".to_owned())];
    for (label, change, unit, difference) in words::rows(comparison) {
        rows.push((
            label,
            [show(change.arm, unit), show(change.against, unit)],
            difference,
        ));
    }
    let widest = |side: usize| {
        rows.iter()
            .filter_map(|row| row.1.get(side))
            .map(|cell| width(cell))
            .max()
            .unwrap_or(0)
    };
    let rest = widest(1) + 3;
    // In line with the rates of other sections, where that leaves room for the change.
    let first = (LABEL_COLUMNS + 2 + widest(0)).max(page.room().saturating_sub(rest + 30).min(29));
    for (label, [arm, against], difference) in &rows {
        let tone = if label.is_empty() {
            Tone::Faint
        } else {
            Tone::Plain
        };
        page.gap(2)
            .put(tone, label)
            .right(first, tone, arm)
            .right(first + rest, tone, against);
        page.gap(3)
            .need(width(difference), 4)
            .put(tone, difference)
            .end();
    }
    page.gap(2).flow_under(
        4,
        tone(comparison.pass_rate.verdict),
        &words::verdict(comparison),
    );
    for caveat in words::caveats(comparison) {
        page.gap(2).flow_under(4, Tone::Faint, &caveat);
    }
    blind(page, comparison);
}

fn blind(page: &mut TerminalPage, comparison: &Comparison) {
    let Some([tally, criteria]) = words::blind(comparison) else {
        return;
    };
    page.gap(2).flow_under(4, Tone::Plain, &tally);
    if !page.verbose {
        return;
    }
    if !criteria.is_empty() {
        page.gap(4).flow(Tone::Plain, &criteria);
    }
    page.gap(4).flow(
        Tone::Faint,
        &format!("A is {}, B is {}", comparison.arm, comparison.against),
    );
    for choice in comparison.blind.iter().flat_map(|blind| &blind.choices) {
        let outcome = match choice.winner {
            Some(Winner::Arm) => "A won",
            Some(Winner::Against) => "B won",
            Some(Winner::Tie) => "tied",
            None => "unmeasured",
        };
        let reason = choice.reason.as_deref().unwrap_or_default();
        page.gap(4).flow_under(
            6,
            Tone::Faint,
            &format!(
                "{}, repeat {}, {outcome}. {reason}",
                choice.case, choice.repeat
            ),
        );
    }
}

pub(super) fn tone(direction: Direction) -> Tone {
    match direction {
        Direction::Better => Tone::Good,
        Direction::Worse => Tone::Bad,
        Direction::NotShown => Tone::Plain,
    }
}
