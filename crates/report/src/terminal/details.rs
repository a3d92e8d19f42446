//! The figures of a suite that only `--verbose` shows.

use std::collections::BTreeSet;

use skilltrial_core::rule::yes_or_no;
use skilltrial_core::text::count;
use skilltrial_core::{Metric, SuiteKind};
use skilltrial_summary::{CheckSummary, ConfusionCell, Metrics, ReportedMetric, SuiteSummary};

use super::page::{TerminalPage, Tone, clip, width};
use super::suite::SuiteSection;
use crate::words::{list, number};

/// A matrix with more labels than this is listed cell by cell.
const MOST_MATRIX_LABELS: usize = 5;

pub(super) fn draw(page: &mut TerminalPage, section: &SuiteSection) {
    let suite = section.suite;
    page.blank();
    if let Some(effect) = section.comparison.map(|comparison| &comparison.pass_rate) {
        let intervals = [
            ("on new cases", effect.new_cases),
            ("by bootstrap, which decides nothing", effect.bootstrap),
        ];
        let intervals = intervals.into_iter().filter_map(|(name, interval)| {
            Some(format!("{} {name}", number::signed_interval(interval?)))
        });
        fact(page, "change", &intervals.collect::<Vec<_>>().join("; "));
    }
    for arm in [Some(suite), section.baseline].into_iter().flatten() {
        if section.baseline.is_some() {
            page.gap(2).flow(Tone::Strong, &arm.arm);
        }
        facts(page, arm);
    }
    let classifying_checks = suite
        .checks
        .iter()
        .filter(|check| !check.confusion.is_empty())
        .count();
    if classifying_checks > 1 && !suite.confusion.is_empty() {
        classification(page, 2, &suite.metrics, &suite.confusion);
    }
    page.blank();
    for (position, summary) in suite.checks.iter().enumerate() {
        check(
            page,
            summary,
            section
                .baseline
                .and_then(|baseline| Some((&baseline.arm, baseline.checks.get(position)?))),
        );
    }
}

fn fact(page: &mut TerminalPage, label: &str, text: &str) {
    if !text.is_empty() {
        page.gap(2)
            .put(Tone::Faint, label)
            .tab(15)
            .flow(Tone::Plain, text);
    }
}

fn facts(page: &mut TerminalPage, suite: &SuiteSummary) {
    let rate = |metric: Metric| {
        suite
            .metrics
            .get(metric)
            .map(number::rate)
            .unwrap_or_default()
    };
    fact(
        page,
        "pass rate",
        &format!(
            "{} over {}",
            rate(Metric::PassRate),
            crate::words::run::trials(suite.trials)
        ),
    );
    let categories = suite
        .categories
        .iter()
        .map(|(category, score)| format!("{category:?} {}", number::rate(score)).to_lowercase());
    fact(
        page,
        "score",
        &list([rate(Metric::Score)].into_iter().chain(categories), 4),
    );
    if suite.repeats > 1 {
        let by_k = |chance: fn(&skilltrial_summary::Reliability) -> f64| {
            list(
                suite.reliability.iter().map(|reliability| {
                    format!(
                        "{} at {}",
                        number::percent(chance(reliability)),
                        reliability.k
                    )
                }),
                usize::MAX,
            )
        };
        fact(page, "pass@k", &by_k(|reliability| reliability.pass_at_k));
        fact(page, "pass^k", &by_k(|reliability| reliability.pass_hat_k));
    }
    if suite.kind == SuiteKind::Task && suite.skill.is_some() && suite.firing.fired > 0 {
        fact(
            page,
            "fired",
            &format!(
                "in {} of {}",
                suite.firing.fired,
                count(suite.firing.chances, "trial")
            ),
        );
    }
    if let Some(judge) = &suite.judge {
        let votes = judge.agreement.map(|share| {
            format!(
                "; {} of votes agree, and {} of {} were unanimous",
                number::percent(share),
                judge.unanimous,
                count(judge.voted, "verdict")
            )
        });
        fact(
            page,
            "judge",
            &(list(&judge.models, 3) + &votes.unwrap_or_default()),
        );
        if let Some(text) = crate::words::review::agreement(judge) {
            fact(page, "review", &text);
        }
    }
}

fn check(
    page: &mut TerminalPage,
    check: &CheckSummary,
    baseline: Option<(&String, &CheckSummary)>,
) {
    let uncounted = if check.counted { "" } else { " (not counted)" };
    page.gap(2)
        .flow(Tone::Strong, &format!("{}{uncounted}", check.description));
    let rate = check
        .metrics
        .get(Metric::PassRate)
        .map(number::rate)
        .unwrap_or_default();
    let other =
        baseline.map(|(arm, other)| format!("; {} of {} in {arm}", other.held, other.measured));
    page.gap(4).flow(
        Tone::Plain,
        &format!(
            "held {} of {}, {rate}{}",
            check.held,
            check.measured,
            other.unwrap_or_default()
        ),
    );
    page.gap(4).flow(
        Tone::Plain,
        &decimals(
            &check.metrics,
            &[
                Metric::Mean,
                Metric::Median,
                Metric::Std,
                Metric::Min,
                Metric::Max,
            ],
        ),
    );
    if !check.confusion.is_empty() {
        classification(page, 4, &check.metrics, &check.confusion);
    }
}

fn decimals(metrics: &Metrics, wanted: &[Metric]) -> String {
    let mut parts = Vec::new();
    for metric in wanted {
        if let Some(estimate) = metrics.get(metric) {
            parts.push(format!("{metric} {}", number::decimal(estimate.value)));
        }
    }
    parts.join(", ")
}

fn classification(
    page: &mut TerminalPage,
    indent: usize,
    metrics: &Metrics,
    cells: &[ConfusionCell],
) {
    page.gap(indent).flow(
        Tone::Plain,
        &decimals(
            metrics,
            &[
                Metric::Accuracy,
                Metric::MacroF1,
                Metric::WeightedF1,
                Metric::MicroF1,
            ],
        ),
    );
    for label in metrics.labels() {
        let text = format!("{label}: {}", label_figures(metrics, label));
        page.gap(indent).flow_under(indent + 2, Tone::Plain, &text);
    }
    matrix(page, indent, cells);
}

/// The precision, recall, F1 and error rates of one label.
fn label_figures(metrics: &Metrics, label: &str) -> String {
    let mut parts = Vec::new();
    if let Some(precision) = metrics.get(Metric::Precision(label.to_owned())) {
        parts.push(format!("precision {}", number::rate(precision)));
    }
    if let Some(recall) = metrics.get(Metric::Recall(label.to_owned())) {
        parts.push(format!("recall {}", number::rate(recall)));
    }
    if let Some(f1) = metrics.get(Metric::F1(label.to_owned())) {
        parts.push(format!("F1 {}", number::decimal(f1.value)));
    }
    // The error rates of firing carry no label in their names.
    let is_firing = metrics.are_about_firing() && label == yes_or_no(true);
    let named = if is_firing {
        None
    } else {
        Some(label.to_owned())
    };
    if let Some(rate) = metrics.get(ReportedMetric::FalsePositiveRate(named.clone())) {
        parts.push(format!("false positives {}", number::rate(rate)));
    }
    if let Some(rate) = metrics.get(ReportedMetric::FalseNegativeRate(named)) {
        parts.push(format!("false negatives {}", number::rate(rate)));
    }
    parts.join(", ")
}

fn matrix(page: &mut TerminalPage, indent: usize, cells: &[ConfusionCell]) {
    fn observed(cell: &ConfusionCell) -> &str {
        cell.observed.as_deref().unwrap_or("(no label)")
    }
    let rows: BTreeSet<&str> = cells.iter().map(|cell| cell.expected.as_str()).collect();
    let columns: BTreeSet<&str> = cells
        .iter()
        .map(observed)
        .chain(rows.iter().copied())
        .collect();
    if columns.len() > MOST_MATRIX_LABELS {
        for cell in cells {
            let text = format!(
                "expected {}, observed {}: {}",
                cell.expected,
                observed(cell),
                cell.count
            );
            page.gap(indent).flow(Tone::Plain, &text);
        }
        return;
    }
    const CORNER: &str = "expected ↓ observed →";
    let end_of = |column: usize| indent + width(CORNER) + 11 * (column + 1);
    page.gap(indent).put(Tone::Faint, CORNER);
    for (column, label) in columns.iter().enumerate() {
        page.right(end_of(column), Tone::Faint, &clip(label, 10));
    }
    page.end();
    for row in rows {
        page.gap(indent).put(Tone::Faint, &clip(row, width(CORNER)));
        for (column, label) in columns.iter().enumerate() {
            let cell = cells
                .iter()
                .find(|cell| cell.expected == row && observed(cell) == *label);
            page.right(
                end_of(column),
                Tone::Plain,
                &cell.map_or(0, |cell| cell.count).to_string(),
            );
        }
        page.end();
    }
}
