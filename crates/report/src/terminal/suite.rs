//! One suite on one arm, in full.

use skilltrial_core::text::count;
use skilltrial_core::{Metric, Scope, SuiteKind};
use skilltrial_summary::{
    Comparison, Finding, FindingKind, GateResult, Metrics, Resources, Status, SuiteSummary,
};

use super::page::{TerminalPage, Tone};
use super::{comparison, details, failures};
use crate::words::{self, number};

/// Where the figures of a row end.
const VALUE_COLUMN: usize = 29;
const MOST_GATES: usize = 8;
const MOST_FAILURES: usize = 4;
const MOST_FINDINGS: usize = 4;

pub(super) struct SuiteSection<'s> {
    /// Empty where its kind is enough to tell it from the others.
    pub name: String,
    pub suite: &'s SuiteSummary,
    pub comparison: Option<&'s Comparison>,
    pub baseline: Option<&'s SuiteSummary>,
    pub findings: Vec<&'s Finding>,
}

impl SuiteSection<'_> {
    pub fn status(&self) -> Status {
        let regression = self
            .comparison
            .and_then(|comparison| comparison.gate)
            .filter(|&status| status > Status::Pass);
        self.suite
            .status()
            .max(regression.unwrap_or(Status::NotApplicable))
    }
}

pub(super) fn draw(page: &mut TerminalPage, section: &SuiteSection) {
    let suite = section.suite;
    let separator = if section.name.is_empty() { "" } else { ": " };
    title(
        page,
        suite.kind,
        &format!("{}{separator}{}", section.name, words::run::size(suite)),
    );

    let mut gates: Vec<&GateResult> = suite.gates.iter().collect();
    if suite.kind == SuiteKind::Trigger || section.comparison.is_none() {
        // With one check, a gate on that check is a gate on the suite's figure of the same name.
        let on_rows = gates
            .iter()
            .copied()
            .filter(|result| match result.gate.scope {
                Scope::Suite => true,
                Scope::Check(_) => {
                    suite.checks.len() == 1 && result.gate.metric.is_classification()
                }
                Scope::EveryCase | Scope::Case(_) => false,
            });
        let drawn = rates(
            page,
            &suite.metrics,
            suite.kind,
            &on_rows.collect::<Vec<_>>(),
        );
        gates.retain(|gate| !drawn.contains(gate));
    }
    if (suite.kind == SuiteKind::Trigger || page.verbose)
        && let Some(turns) = words::run::turns(suite)
    {
        page.gap(2)
            .put(Tone::Plain, "fired in")
            .tab(VALUE_COLUMN - 4)
            .flow(Tone::Plain, &turns);
    }
    match section.comparison {
        Some(comparison) => comparison::draw(page, comparison, suite.role),
        None => per_trial(page, &suite.resources),
    }
    if suite.kind == SuiteKind::Task && suite.cases.len() == 1 {
        // The failed checks are drawn below, with their evidence.
        gates.retain(|gate| !(gate.is_always_holds() && gate.status == Status::Fail));
    }
    draw_gates(page, gates);
    if suite.firing.explicit > 0 {
        let text = format!(
            "{} called a skill by /name, which is in no trigger rate",
            count(suite.firing.explicit, "trial")
        );
        page.gap(2).flow(Tone::Faint, &text);
    }
    match suite.kind {
        SuiteKind::Trigger => failures::draw_triggers(page, suite, MOST_FAILURES),
        SuiteKind::Task => {
            let cases: Vec<_> = suite
                .cases
                .iter()
                .map(|case| (case.id.as_str(), case))
                .collect();
            failures::draw_tasks(page, &cases, MOST_FAILURES);
        }
    }
    findings(page, &section.findings);
    if page.verbose {
        details::draw(page, section);
    }
}

pub(super) fn title(page: &mut TerminalPage, kind: SuiteKind, text: &str) {
    page.put(Tone::Strong, words::run::kind(kind))
        .tab(11)
        .flow(Tone::Plain, text);
}

/// Draws the main rates, each with its gate from among `gates`, and returns the gates that it drew.
pub(super) fn rates<'g>(
    page: &mut TerminalPage,
    metrics: &Metrics,
    kind: SuiteKind,
    gates: &[&'g GateResult],
) -> Vec<&'g GateResult> {
    let rows = match kind {
        SuiteKind::Trigger => words::gate::trigger_rows(),
        SuiteKind::Task => task_rows(metrics, gates),
    };
    let mut drawn = Vec::new();
    for (metric, label) in rows {
        let Some(estimate) = metrics.get(&metric) else {
            continue;
        };
        let result = gate_on(gates, &metric);
        let floor = result.map_or(0.0, |result| result.gate.floor);
        let value = estimate
            .value
            .map_or(number::UNDEFINED.to_owned(), |value| {
                number::percent_beside(value, floor)
            });
        page.gap(2)
            .put(Tone::Plain, label)
            .right(VALUE_COLUMN, Tone::Strong, &value);
        page.gap(2).put(Tone::Faint, &number::interval(estimate));
        let Some(result) = result else {
            page.end();
            continue;
        };
        let floor = format!("floor {}", words::gate::floor(&result.gate));
        page.tab(VALUE_COLUMN + 13)
            .need(14, 4)
            .put(Tone::Plain, &format!("{floor:11}"))
            .gap(1)
            .symbol(result.status);
        let name = metric.to_string();
        page.gap(1).need(name.len(), 4);
        if kind == SuiteKind::Trigger {
            page.put(Tone::Faint, &name);
        }
        page.end();
        if let Some(reason) = words::gate::reason(result) {
            page.gap(4).flow(Tone::Faint, &reason);
        }
        drawn.push(result);
    }
    drawn
}

/// The main metrics of a task suite, each with its name in words. A metric that has no gate and
/// equals the pass rate is left out.
fn task_rows(metrics: &Metrics, gates: &[&GateResult]) -> Vec<(Metric, &'static str)> {
    let accuracy_label = if metrics.are_about_firing() {
        "fires as expected"
    } else {
        "right label"
    };
    let mut rows = vec![(Metric::PassRate, "pass rate")];
    for (metric, label) in [(Metric::Score, "score"), (Metric::Accuracy, accuracy_label)] {
        if gate_on(gates, &metric).is_some()
            || metrics.get(&metric) != metrics.get(Metric::PassRate)
        {
            rows.push((metric, label));
        }
    }
    rows
}

fn gate_on<'g>(gates: &[&'g GateResult], metric: &Metric) -> Option<&'g GateResult> {
    gates
        .iter()
        .copied()
        .find(|result| result.gate.metric == *metric)
}

pub(super) fn per_trial(page: &mut TerminalPage, resources: &Resources) {
    if let Some(text) = words::run::per_trial(resources) {
        page.gap(2)
            .put(Tone::Plain, "per trial")
            .tab(VALUE_COLUMN - 4)
            .flow(Tone::Plain, &text);
    }
}

fn draw_gates(page: &mut TerminalPage, mut gates: Vec<&GateResult>) {
    let cap = page.cap(MOST_GATES);
    if gates.len() > cap {
        gates.sort_by_key(|gate| std::cmp::Reverse(gate.status));
    }
    for gate in gates.iter().take(cap) {
        page.gap(2)
            .symbol(gate.status)
            .flow(Tone::Plain, &words::gate::sentence(gate));
    }
    page.more(2, gates.len(), cap, "gate");
}

fn findings(page: &mut TerminalPage, findings: &[&Finding]) {
    use FindingKind::*;
    let mut room = page.cap(MOST_FINDINGS);
    for finding in findings {
        let is_shown = match finding.kind {
            _ if page.verbose => true,
            // The rates and failures above already show these findings.
            Regressed | Missed | AlsoMissed | FiredWrongly | CheckFails | Harms | CostOfGain
            | FailsEveryRepeat => false,
            // The author asked for these by giving the skill a purpose.
            Retire | Keep | WorkflowFidelity => true,
            _ => room > 0,
        };
        if !is_shown {
            continue;
        }
        room = room.saturating_sub(1);
        let Finding {
            kind,
            message,
            advice,
            subjects,
            ..
        } = finding;
        let text = if kind.is_fault() && !page.verbose {
            message.clone()
        } else {
            format!("{message}; {advice}")
        };
        page.gap(2)
            .put(Tone::Faint, "·")
            .gap(1)
            .flow(Tone::Plain, &text);
        if page.verbose && subjects.len() > 1 {
            page.gap(4).flow(Tone::Faint, &subjects.join("; "));
        }
    }
}
