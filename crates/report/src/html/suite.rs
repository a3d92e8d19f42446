//! One suite on all its arms: rates, gates, comparisons, matrices and the grid.

use maud::{Markup, html};
use skilltrial_core::{ArmRole, Scope, SuiteKind};
use skilltrial_summary::{GateResult, IntervalEstimate, SuiteSummary};

use super::parts::{self, mark};
use super::{PageLinks, RunView, SuiteView, comparison, grid, matrices, overview, plot};
use crate::words::gate::TRIGGER_ROWS;
use crate::words::{self, number};

const TASK_ROWS: [(&str, &str); 3] = [
    ("pass_rate", "pass rate"),
    ("score", "score"),
    ("accuracy", "right label"),
];

/// A suite by itself, with what was found in it.
pub fn suite_page(run: &RunView, suite: SuiteView, links: &dyn PageLinks, page: usize) -> Markup {
    let findings = run
        .summary
        .findings
        .iter()
        .filter(|finding| finding.suite == suite.planned.id);
    html! { (section(run, suite, links, page)) (overview::findings(findings, false)) }
}

pub(super) fn section(
    run: &RunView,
    suite: SuiteView,
    links: &dyn PageLinks,
    page: usize,
) -> Markup {
    let size = suite
        .candidate()
        .map(|(_, summary)| words::run::size(summary));
    html! {
        section.suite {
            h2 {
                (mark(run.status(suite))) " " (words::run::kind(suite.planned.kind)) " "
                small { (suite.planned.id) " · " (size.unwrap_or_default()) }
            }
            div.cards {
                (rates(suite))
                @for comparison in run.comparisons(suite) { (comparison::comparison(run, comparison)) }
                (matrices::matrices(suite))
            }
            (grid::grid(suite, links, page))
        }
    }
}

/// The gate that stands on this metric's row. With one check, a gate on that check is one on the suite.
fn gate_on<'a>(arm: &'a SuiteSummary, metric: &str) -> Option<&'a GateResult> {
    arm.gates.iter().find(|result| {
        let is_on_check =
            matches!(result.gate.scope, Scope::Check(_)) && result.gate.metric.is_classification();
        result.gate.metric.to_string() == metric
            && (result.gate.scope == Scope::Suite || (is_on_check && arm.checks.len() == 1))
    })
}

fn rates(suite: SuiteView) -> Markup {
    let names: &[_] = if suite.planned.kind == SuiteKind::Trigger {
        &TRIGGER_ROWS
    } else {
        &TASK_ROWS
    };
    let is_several = suite.summaries.len() > 1;
    let of_arm = |arm: &SuiteSummary| {
        if is_several {
            format!("{}: ", arm.arm)
        } else {
            String::new()
        }
    };
    let is_drawn = |arm, gate| {
        names
            .iter()
            .any(|(metric, _)| gate_on(arm, metric) == Some(gate))
    };
    let categories = suite
        .summaries
        .first()
        .into_iter()
        .flat_map(|arm| arm.categories.keys());
    html! {
        div.card.grow {
            table.rates {
                thead { tr { th colspan="3" { "With 95% intervals" } th.plotted { (plot::axis(["0", "50", "100%"])) } th {} } }
                @for (metric, label) in names {
                    (rows(suite, label, |arm| Some((*arm.metrics.get(*metric)?, gate_on(arm, metric)))))
                }
                @for category in categories {
                    (rows(suite, &format!("{category:?} checks"), |arm| Some((*arm.categories.get(category)?, None))))
                }
            }
            ul.notes {
                @for arm in suite.summaries {
                    @for gate in &arm.gates {
                        @if !is_drawn(arm, gate) || words::gate::reason(gate).is_some() {
                            li.plain { (mark(gate.status)) " " (of_arm(arm)) (words::gate::sentence(gate)) }
                        }
                    }
                }
                @for arm in suite.summaries {
                    @for note in notes(arm) { li { (parts::sentence(&(of_arm(arm) + &note))) } }
                }
            }
        }
    }
}

fn rows<'a>(
    suite: SuiteView<'a>,
    label: &str,
    figure: impl Fn(&'a SuiteSummary) -> Option<(IntervalEstimate, Option<&'a GateResult>)>,
) -> Markup {
    html! {
        @for (position, arm) in suite.summaries.iter().enumerate() {
            @if let Some((estimate, gate)) = figure(arm) {
                @let floor = gate.map(|result| result.gate.floor);
                @let value = estimate.value.map(|value| number::percent_beside(value, floor.unwrap_or(0.0)));
                tr.baseline[arm.role != ArmRole::Candidate] {
                    th scope="row" { span.unseen[position > 0] { (parts::sentence(label)) } }
                    td { @if suite.summaries.len() > 1 { small { (arm.arm) } } }
                    td.number {
                        strong { (value.as_deref().unwrap_or(number::UNDEFINED)) } " "
                        small.interval { (number::interval(&estimate)) }
                    }
                    td.plotted { (plot::rate(&estimate, floor)) }
                    td.gate {
                        @if let Some(result) = gate {
                            (mark(result.status)) " " small { "floor " (words::gate::floor(&result.gate)) }
                        }
                    }
                }
            }
        }
    }
}

fn notes(arm: &SuiteSummary) -> Vec<String> {
    let is_task = arm.kind == SuiteKind::Task;
    let reliability = arm
        .reliability
        .last()
        .filter(|it| it.k > 1 && is_task)
        .map(|it| {
            let (any, all) = (
                number::percent(it.pass_at_k),
                number::percent(it.pass_hat_k),
            );
            format!(
                "of {} tries, one or more pass in {any} of cases and all in {all}",
                it.k
            )
        });
    let notes = [
        words::run::turns(arm)
            .filter(|_| !is_task)
            .map(|turns| format!("fired in {turns}")),
        words::run::per_trial(&arm.resources)
            .filter(|_| !is_task)
            .map(|text| format!("per trial {text}")),
        reliability,
        arm.judge.as_ref().and_then(words::review::agreement),
    ];
    notes.into_iter().flatten().collect()
}
