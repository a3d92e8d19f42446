//! One suite on all its arms: rates, gates, comparisons, matrices and the grid.

use maud::{Markup, html};
use skilltrial_core::{ArmRole, Metric, Scope, SuiteKind};
use skilltrial_summary::{GateResult, IntervalEstimate, SuiteSummary};

use super::parts::{self, mark};
use super::{PageLinks, RunView, SuiteView, comparison, findings, grid, matrices, plot};
use crate::words::{self, number};

/// A suite by itself, with what was found in it. `page` is that of its grid.
pub fn suite_page(run: &RunView, suite: SuiteView, links: &dyn PageLinks, page: usize) -> Markup {
    html! {
        (section(run, suite, links, page))
        (findings::of_suite(run, &suite.planned.id))
    }
}

pub(super) fn section(
    run: &RunView,
    suite: SuiteView,
    links: &dyn PageLinks,
    page: usize,
) -> Markup {
    html! {
        section.suite {
            h2 {
                (mark(run.status(suite))) " " (words::run::kind(suite.planned.kind)) " "
                small {
                    (suite.planned.id) " · "
                    @if let Some((_, summary)) = suite.candidate() { (words::run::size(summary)) }
                }
            }
            div.cards {
                div.card.grow { (rates(suite)) (gates_and_notes(suite)) }
                @for compared in run.comparisons(suite) { (comparison::card(run, compared)) }
                (matrices::confusion(suite))
            }
            (grid(suite, links, page))
        }
    }
}

/// The metrics that the table of rates shows, each with its name in words.
fn shown_metrics(kind: SuiteKind) -> Vec<(Metric, &'static str)> {
    match kind {
        SuiteKind::Trigger => words::gate::trigger_rows(),
        SuiteKind::Task => vec![
            (Metric::PassRate, "pass rate"),
            (Metric::Score, "score"),
            (Metric::Accuracy, "right label"),
        ],
    }
}

/// A rate of one arm, with the gate that is shown beside it.
struct GatedRate<'a> {
    estimate: &'a IntervalEstimate,
    gate: Option<&'a GateResult>,
}

fn rates(suite: SuiteView) -> Markup {
    let first_arm = suite.summaries.first();
    let categories = first_arm.iter().flat_map(|arm| arm.categories.keys());
    html! {
        table.rates {
            thead {
                tr {
                    th colspan="3" { "With 95% intervals" }
                    th.plotted { (plot::axis(["0", "50", "100%"])) }
                    th {}
                }
            }
            @for (metric, label) in &shown_metrics(suite.planned.kind) {
                (rate_rows(suite, label, |arm| {
                    let estimate = arm.metrics.get(metric)?;
                    Some(GatedRate { estimate, gate: gate_on(arm, metric) })
                }))
            }
            @for category in categories {
                (rate_rows(suite, &format!("{category:?} checks"), |arm| {
                    Some(GatedRate { estimate: arm.categories.get(category)?, gate: None })
                }))
            }
        }
    }
}

/// The gate to show beside this metric. If the suite has one check, a gate on that check's labels
/// counts as a gate on the suite.
fn gate_on<'a>(arm: &'a SuiteSummary, metric: &Metric) -> Option<&'a GateResult> {
    arm.gates.iter().find(|result| {
        let gate = &result.gate;
        let is_on_only_check = matches!(gate.scope, Scope::Check(_))
            && gate.metric.is_classification()
            && arm.checks.len() == 1;
        gate.metric == *metric && (gate.scope == Scope::Suite || is_on_only_check)
    })
}

/// A row for each arm that has the rate.
fn rate_rows<'a>(
    suite: SuiteView<'a>,
    label: &str,
    rate_of: impl Fn(&'a SuiteSummary) -> Option<GatedRate<'a>>,
) -> Markup {
    html! {
        @for (position, arm) in suite.summaries.iter().enumerate() {
            @if let Some(rate) = rate_of(arm) {
                tr.baseline[arm.role != ArmRole::Candidate] {
                    th scope="row" { span.unseen[position > 0] { (parts::sentence(label)) } }
                    td { @if suite.summaries.len() > 1 { small { (arm.arm) } } }
                    (rate_cells(&rate))
                }
            }
        }
    }
}

fn rate_cells(rate: &GatedRate) -> Markup {
    let floor = rate.gate.map(|result| result.gate.floor);
    let value = match rate.estimate.value {
        Some(value) => number::percent_beside(value, floor.unwrap_or(0.0)),
        None => number::UNDEFINED.to_owned(),
    };
    html! {
        td.number { strong { (value) } " " small.interval { (number::interval(rate.estimate)) } }
        td.plotted { (plot::rate(rate.estimate, floor)) }
        td.gate {
            @if let Some(result) = rate.gate {
                (mark(result.status)) " " small { "floor " (words::gate::floor(&result.gate)) }
            }
        }
    }
}

/// The gates that the table of rates does not show or explain, and then the notes on each arm.
fn gates_and_notes(suite: SuiteView) -> Markup {
    let metrics = shown_metrics(suite.planned.kind);
    let is_in_table = |arm, gate| {
        let mut metrics = metrics.iter();
        metrics.any(|(metric, _)| gate_on(arm, metric) == Some(gate))
    };
    let prefix = |arm: &SuiteSummary| {
        if suite.summaries.len() > 1 {
            format!("{}: ", arm.arm)
        } else {
            String::new()
        }
    };
    html! {
        ul.notes {
            @for arm in suite.summaries {
                @for gate in &arm.gates {
                    @if !is_in_table(arm, gate) || words::gate::reason(gate).is_some() {
                        li.plain {
                            (mark(gate.status)) " " (prefix(arm)) (words::gate::sentence(gate))
                        }
                    }
                }
            }
            @for arm in suite.summaries {
                @for note in notes(arm) { li { (parts::sentence(&(prefix(arm) + &note))) } }
            }
        }
    }
}

fn notes(arm: &SuiteSummary) -> Vec<String> {
    let mut notes = Vec::new();
    match arm.kind {
        SuiteKind::Trigger => {
            if let Some(turns) = words::run::turns(arm) {
                notes.push(format!("fired in {turns}"));
            }
            if let Some(resources) = words::run::per_trial(&arm.resources) {
                notes.push(format!("per trial {resources}"));
            }
        }
        SuiteKind::Task => {
            if let Some(reliability) = arm.reliability.last()
                && reliability.k > 1
            {
                notes.push(format!(
                    "of {} tries, one or more pass in {} of cases and all in {}",
                    reliability.k,
                    number::percent(reliability.pass_at_k),
                    number::percent(reliability.pass_hat_k)
                ));
            }
        }
    }
    if let Some(judge) = &arm.judge {
        notes.extend(words::review::agreement(judge));
    }
    notes
}
