//! What is said of a whole library.

mod advice;
mod table;

use std::collections::BTreeSet;

use skilltrial_audit::{Advice, Audit, ModelChange, Row, TestedChange};
use skilltrial_core::Listed;
use skilltrial_core::text::count;
use skilltrial_summary::RISK;

use super::{list, number, run};
pub use advice::{evidence, label, next_command, status};
pub use table::{Column, columns};

const MOST_NAMES: usize = 6;

/// For example, `46 skills, 3.1k tokens in every conversation: 2 retune, 4 measure, 40 keep`.
pub fn headline(audit: &Audit) -> String {
    let tokens: u64 = audit.rows.iter().map(Row::tokens_listed).sum();
    format!(
        "{}, {} tokens in every conversation: {}",
        count(audit.rows.len(), "skill"),
        number::tokens(tokens as f64),
        advice_counts(&audit.rows)
    )
}

pub fn advice_counts(rows: &[Row]) -> String {
    let mut parts = Vec::new();
    for advice in Advice::ALL {
        let number = rows
            .iter()
            .filter(|it| it.reason.advice() == advice)
            .count();
        if number > 0 {
            parts.push(format!("{number} {}", label(advice)));
        }
    }
    parts.join(", ")
}

/// One sentence for each way in which the agent lost descriptions.
pub fn crowding(audit: &Audit) -> Vec<String> {
    let Some(check) = &audit.listing else {
        return Vec::new();
    };
    let ways = [
        (Listed::NameOnly, "lists", " by name only"),
        (Listed::InPart, "cuts the description of", ""),
        (Listed::Absent, "does not list", ""),
    ];
    let mut lines = Vec::new();
    for (listed, verb, rest) in ways {
        let rows = audit.rows.iter().filter(|row| row.listed == Some(listed));
        let names = Vec::from_iter(rows.map(Row::label));
        if !names.is_empty() {
            let (skills, names) = (count(names.len(), "skill"), list(names, MOST_NAMES));
            lines.push(format!("{} {verb} {skills}{rest}: {names}", check.agent));
        }
    }
    lines
}

/// What a new model did, as a heading and a line for each question.
pub fn model_change(audit: &Audit, most_names: usize) -> Option<(String, Vec<String>)> {
    let (new, old) = (
        audit.choice.model.as_ref()?,
        audit.choice.old_model.as_ref()?,
    );
    let rate: number::Unit = number::percent;
    let points: number::Unit = |share| format!("{} points", number::signed_points(share));
    type Question = fn(&ModelChange) -> Option<TestedChange>;
    let questions: [(&str, Question, number::Unit); 4] = [
        ("Fire less", |it| it.recall, rate),
        ("Fire wrongly more", |it| it.false_firing, rate),
        ("Help less", |it| it.gain, points),
        ("The model alone does better", |it| it.bare_pass_rate, rate),
    ];
    let mut lines = Vec::new();
    for (question, answer, unit) in questions {
        let rows = audit.rows.iter();
        let tested =
            Vec::from_iter(rows.filter_map(|row| Some((row, answer(row.model_change.as_ref()?)?))));
        if tested.is_empty() {
            continue;
        }
        let mean = |side: fn(&TestedChange) -> f64| {
            let sum: f64 = tested.iter().map(|(_, change)| side(change)).sum();
            unit(sum / tested.len() as f64)
        };
        let shown = tested.iter().filter(|(_, change)| change.shown);
        let named = Vec::from_iter(
            shown.map(|(row, it)| format!("{} ({} → {})", row.label(), unit(it.old), unit(it.new))),
        );
        let names = if named.is_empty() {
            "none is shown".to_owned()
        } else {
            list(named, most_names)
        };
        lines.push(format!(
            "{question}: {names}. The mean of {} went from {} to {}.",
            count(tested.len(), "skill"),
            mean(|it| it.old),
            mean(|it| it.new)
        ));
    }
    if lines.is_empty() {
        lines.push("No stored run has both models. Add --run to measure them.".to_owned());
    }
    Some((format!("{new} against {old}"), lines))
}

/// How the figures came about.
pub fn notes(audit: &Audit) -> Vec<String> {
    let runs = || audit.rows.iter().flat_map(Row::runs);
    let mut notes = Vec::new();
    let mut tokens = "Tokens are estimated, at four bytes each.".to_owned();
    let settings =
        BTreeSet::from_iter(runs().map(|it| format!("{} {}", it.agent, it.models.join("+"))));
    if !settings.is_empty() {
        let settings = list(settings.iter().map(|it| it.trim()), 3);
        tokens += &format!(" Figures are from {settings}, with 95% intervals.");
    }
    if let Some(check) = audit
        .listing
        .as_ref()
        .filter(|_| crowding(audit).is_empty())
    {
        tokens += &format!(" {} lists every description whole.", check.agent);
    }
    notes.push(tokens);
    if audit.rows.iter().any(|row| row.out_of_date) {
        notes.push(format!(
            "{} out of date: the skill, its tests or the model to use have changed since.",
            table::OUT_OF_DATE
        ));
    }
    if runs().any(|it| it.incomplete && !it.is_out_of_date()) {
        notes.push(format!(
            "{} from only some of the tests or trials.",
            table::PARTIAL
        ));
    }
    let caveats = runs().filter_map(|it| run::model_caveat(it.model_source));
    for (_, caveat) in BTreeSet::from_iter(caveats) {
        notes.push(format!("{} {caveat}.", table::NO_REAL_MODEL));
    }
    if audit.rows.iter().any(|row| row.model_change.is_some()) {
        let risk = number::percent(RISK);
        let mut note = format!(
            "For each question about the models, the risk of naming any skill wrongly is {risk}."
        );
        if runs().any(|it| it.reused) {
            note += " Some trials were reused; confirm with --fresh.";
        }
        notes.push(note);
    }
    notes
}
