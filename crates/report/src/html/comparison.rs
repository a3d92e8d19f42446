//! An arm against its baseline.

use maud::{Markup, html};
use skilltrial_summary::{Comparison, IntervalEstimate};

use super::parts::sentence;
use super::{RunView, plot};
use crate::words::{self, number};

pub fn comparison(run: &RunView, comparison: &Comparison) -> Markup {
    let effect = &comparison.pass_rate;
    let on_new = effect.new_cases.map(|it| IntervalEstimate {
        low: Some(it.low),
        high: Some(it.high),
        ..effect.delta
    });
    let notes = (words::comparison::caveats(comparison).into_iter())
        .chain(words::comparison::blind(comparison).into_iter().flatten())
        .chain(words::review::choices(
            comparison,
            &run.choices,
            &run.manifest.outcome.preferences,
        ));
    html! {
        div.card.grow {
            h3 { (comparison.arm) " against " (comparison.against) }
            p { (sentence(&words::comparison::verdict(comparison))) }
            table.rates {
                thead { tr { th colspan="2" { "Change in pass rate" } th.plotted { (plot::axis(["−100", "0", "+100"])) } } }
                @for (label, estimate) in [("On these cases", Some(effect.delta)), ("On new ones", on_new)] {
                    @if let Some(estimate) = estimate {
                        tr {
                            th scope="row" { (label) }
                            td.number { (number::delta(&estimate)) }
                            td.plotted { (plot::change(&estimate)) }
                        }
                    }
                }
            }
            div.scroll {
                table.figures {
                    thead { tr {
                        th { "Mean ± sd" } th.number { (comparison.arm) } th.number { (comparison.against) }
                        th.number { "Change" }
                    } }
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
            ul.notes { @for note in notes.filter(|note| !note.is_empty()) { li { (sentence(&note)) } } }
        }
    }
}
