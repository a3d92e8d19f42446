//! The card that compares an arm with its baseline.

use maud::{Markup, html};
use skilltrial_summary::{Comparison, IntervalEstimate};

use super::parts::sentence;
use super::{RunView, plot};
use crate::words::{self, number};

pub fn card(run: &RunView, comparison: &Comparison) -> Markup {
    html! {
        div.card.grow {
            h3 { (comparison.arm) " against " (comparison.against) }
            p { (sentence(&words::comparison::verdict(comparison))) }
            (change_in_pass_rate(comparison))
            div.scroll { (means(comparison)) }
            ul.notes { @for note in notes(run, comparison) { li { (sentence(&note)) } } }
        }
    }
}

pub fn change_in_pass_rate(comparison: &Comparison) -> Markup {
    let effect = &comparison.pass_rate;
    let on_new_cases = effect.new_cases.map(|interval| IntervalEstimate {
        low: Some(interval.low),
        high: Some(interval.high),
        ..effect.delta
    });
    html! {
        table.rates {
            thead {
                tr {
                    th colspan="2" { "Change in pass rate" }
                    th.plotted { (plot::axis(["−100", "0", "+100"])) }
                }
            }
            (change_row("On these cases", &effect.delta))
            @if let Some(estimate) = &on_new_cases { (change_row("On new ones", estimate)) }
        }
    }
}

fn change_row(label: &str, estimate: &IntervalEstimate) -> Markup {
    html! {
        tr {
            th scope="row" { (label) }
            td.number { (number::delta(estimate)) }
            td.plotted { (plot::change(estimate)) }
        }
    }
}

fn means(comparison: &Comparison) -> Markup {
    html! {
        table.figures {
            thead {
                tr {
                    th { "Mean ± sd" }
                    th.number { (comparison.arm) }
                    th.number { (comparison.against) }
                    th.number { "Change" }
                }
            }
            @for (name, change, unit, difference) in words::comparison::rows(comparison) {
                tr {
                    th scope="row" { (sentence(name)) }
                    td.number { (number::mean_and_sd(change.arm, unit)) }
                    td.number { (number::mean_and_sd(change.against, unit)) }
                    td.number { (difference) }
                }
            }
        }
    }
}

/// The caveats, then the judge's blind choices, then a person's.
fn notes(run: &RunView, comparison: &Comparison) -> Vec<String> {
    let mut notes = words::comparison::caveats(comparison);
    if let Some(lines) = words::comparison::blind(comparison) {
        notes.extend(lines);
    }
    let by_judge = &run.manifest.outcome.preferences;
    notes.extend(words::review::choices(comparison, &run.choices, by_judge));
    notes.retain(|note| !note.is_empty());
    notes
}
