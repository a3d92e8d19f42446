//! The summary as Markdown, for a pull request or a job's page.

mod audit;
mod coverage;
mod page;

use std::collections::HashMap;

use skilltrial_core::text::{check_in_words, shorten};
use skilltrial_core::{ArmRole, Metric, Problem, SuiteKind};
use skilltrial_summary::{Comparison, SuiteSummary, Summary};

use crate::words::{self, number};
pub use audit::audit_markdown;
pub use coverage::coverage_markdown;
pub use page::MarkdownPage;

const MOST_FAILURES: usize = 20;

pub fn markdown(summary: &Summary) -> String {
    let mut page = MarkdownPage::default();
    page.heading(1, &format!("skilltrial: {}", words::run::verdict(summary)));
    page.paragraph(&words::run::heading(summary).unwrap_or_default());
    page.paragraph(&words::run::totals(summary).join(" · "));
    let notes = [
        words::run::model_source(summary).map(|(_, statement)| format!("Note: {statement}")),
        words::run::rehearsal(summary).map(|(_, text)| format!("Rehearsal: {text}")),
        summary.overall_gate.as_ref().map(|gate| {
            format!(
                "{} overall {}",
                words::gate::symbol(gate.status),
                words::gate::sentence(gate)
            )
        }),
        summary
            .stopped
            .as_ref()
            .map(|stopped| format!("Stopped early: {stopped}")),
        words::run::partial(summary).map(|text| format!("Partial: {text}")),
        summary
            .next
            .as_ref()
            .map(|next| format!("Next: {}", next.text)),
    ];
    page.list(None, notes.into_iter().flatten());

    for comparison in summary
        .pools
        .iter()
        .filter_map(|pool| pool.comparison.as_ref())
    {
        page.heading(2, &comparison.suite);
        draw_comparison(&mut page, comparison);
    }
    let comparisons: HashMap<_, _> = summary
        .comparisons
        .iter()
        .map(|comparison| ((&comparison.suite, &comparison.arm), comparison))
        .collect();
    for arms in summary.by_suite() {
        draw_suite(&mut page, arms);
        for arm in arms {
            if let Some(comparison) = comparisons.get(&(&arm.id, &arm.arm)) {
                draw_comparison(&mut page, comparison);
            }
        }
        for arm in arms {
            if arm.role == ArmRole::Candidate {
                draw_failures(&mut page, arm);
            }
        }
    }

    draw_routing(&mut page, summary);

    let findings = summary.findings.iter().map(|finding| {
        format!(
            "{}, {}: {}; {}",
            finding.suite, finding.arm, finding.message, finding.advice
        )
    });
    page.list(Some((2, "Findings")), findings);
    let gaps = summary.unmeasured.iter().map(|gap| {
        let detail = gap
            .details
            .first()
            .map(|(case, detail)| format!(" ({case}: {})", shorten(detail, 300)));
        format!(
            "{} × {}{}; {}",
            gap.trials,
            gap.cause,
            detail.unwrap_or_default(),
            gap.remedy
        )
    });
    page.list(Some((2, "Unmeasured trials")), gaps);
    page.list(Some((2, "Problems")), summary.problems.iter().map(problem));
    page.finish()
}

/// The arms of one suite, side by side.
fn draw_suite(page: &mut MarkdownPage, arms: &[SuiteSummary]) {
    let Some(first) = arms.first() else { return };
    page.heading(
        2,
        &format!("{}: {}", words::run::kind(first.kind), first.id),
    );
    page.paragraph(&words::run::size(first));
    let row = |name: &str, cell: &dyn Fn(&SuiteSummary) -> Option<String>| -> Vec<String> {
        let cells = arms
            .iter()
            .map(|arm| cell(arm).unwrap_or(number::UNDEFINED.to_owned()));
        [name.to_owned()].into_iter().chain(cells).collect()
    };
    let mut rows = vec![row("Metric (95% interval)", &|arm| Some(arm.arm.clone()))];
    let metrics = match first.kind {
        SuiteKind::Trigger => [
            Metric::recall_yes(),
            Metric::recall_no(),
            Metric::precision_yes(),
            Metric::Accuracy,
        ],
        SuiteKind::Task => [
            Metric::PassRate,
            Metric::Score,
            Metric::Accuracy,
            Metric::MacroF1,
        ],
    };
    for metric in &metrics {
        if first.metrics.get(metric).is_some() {
            rows.push(row(&metric.to_string(), &|arm| {
                arm.metrics.get(metric).map(number::rate)
            }));
        }
    }
    for category in first.categories.keys() {
        rows.push(row(&format!("{category:?} score").to_lowercase(), &|arm| {
            arm.categories.get(category).map(number::rate)
        }));
    }
    if let Some(last) = first.reliability.last()
        && last.k > 1
    {
        let k = last.k;
        let at_k = |arm: &SuiteSummary| {
            arm.reliability
                .iter()
                .find(|reliability| reliability.k == k)
                .copied()
        };
        rows.push(row(&format!("pass@{k}"), &|arm| {
            Some(number::percent(at_k(arm)?.pass_at_k))
        }));
        rows.push(row(&format!("pass^{k}"), &|arm| {
            Some(number::percent(at_k(arm)?.pass_hat_k))
        }));
    }
    if arms.iter().any(|arm| !arm.fired_in_turn.is_empty()) {
        rows.push(row("fired in", &words::run::turns));
    }
    rows.push(row("per trial", &|arm| {
        words::run::per_trial(&arm.resources)
    }));
    page.table(&rows);

    let mut gates = Vec::new();
    for arm in arms {
        let prefix = if arms.len() > 1 {
            format!("{}: ", arm.arm)
        } else {
            String::new()
        };
        for gate in &arm.gates {
            let symbol = words::gate::symbol(gate.status);
            gates.push(format!("{symbol} {prefix}{}", words::gate::sentence(gate)));
        }
    }
    page.list(None, gates.into_iter());

    if first.kind == SuiteKind::Task && !first.checks.is_empty() {
        let mut rows = vec![row("Check", &|arm| Some(arm.arm.clone()))];
        for (position, check) in first.checks.iter().enumerate() {
            rows.push(row(&check_in_words(&check.description), &|arm| {
                let check = arm.checks.get(position)?;
                Some(format!("{}/{}", check.held, check.measured))
            }));
        }
        page.table(&rows);
    }
}

fn draw_comparison(page: &mut MarkdownPage, comparison: &Comparison) {
    page.heading(
        3,
        &format!("{} against {}", comparison.arm, comparison.against),
    );
    let mut rows = vec![
        ["Mean ± sd", &comparison.arm, &comparison.against, "Change"]
            .map(str::to_owned)
            .to_vec(),
    ];
    for (name, change, unit, difference) in words::comparison::rows(comparison) {
        rows.push(vec![
            name.to_owned(),
            number::mean_and_sd(change.arm, unit),
            number::mean_and_sd(change.against, unit),
            difference,
        ]);
    }
    page.table(&rows);
    let mut lines = vec![words::comparison::verdict(comparison)];
    lines.extend(words::comparison::caveats(comparison));
    if let Some([tally, criteria]) = words::comparison::blind(comparison) {
        lines.push(tally);
        if !criteria.is_empty() {
            lines.push(criteria);
        }
    }
    page.list(None, lines.into_iter());
}

fn draw_failures(page: &mut MarkdownPage, suite: &SuiteSummary) {
    let failures: Vec<_> = suite
        .cases
        .iter()
        .flat_map(|case| case.failures.iter().map(move |failure| (case, failure)))
        .collect();
    if failures.is_empty() {
        return;
    }
    page.heading(3, &format!("Failures of {}", suite.arm));
    let mut rows = vec![
        ["Case", "Prompt", "Check", "Failed", "Evidence"]
            .map(str::to_owned)
            .to_vec(),
    ];
    rows.extend(failures.iter().take(MOST_FAILURES).map(|(case, failure)| {
        vec![
            case.id.clone(),
            shorten(&case.prompt, 100),
            failure
                .check
                .clone()
                .unwrap_or("the trial was forfeited".to_owned()),
            format!("{}/{}", failure.failed, failure.measured),
            failure
                .evidence
                .first()
                .map(|evidence| shorten(evidence, 300))
                .unwrap_or_default(),
        ]
    }));
    page.table(&rows);
    if failures.len() > MOST_FAILURES {
        page.paragraph(&format!("… and {} more", failures.len() - MOST_FAILURES));
    }
}

fn draw_routing(page: &mut MarkdownPage, summary: &Summary) {
    for routing in &summary.routing {
        page.heading(2, &format!("Who fired on {}", routing.arm));
        page.table(&words::routing::matrix(routing));
        page.list(
            Some((3, "Overlapping pairs")),
            routing.overlaps.iter().map(words::routing::overlap),
        );
        let misses = routing.misses.iter().take(MOST_FAILURES).map(|miss| {
            let missed = format!("{}/{}", miss.missed, miss.trials);
            vec![
                shorten(&miss.prompt, 100),
                miss.expected.clone(),
                missed,
                words::routing::taken_by(miss),
            ]
        });
        if !routing.misses.is_empty() {
            let header = ["Missed request", "Meant for", "Missed", "Taken by"]
                .map(str::to_owned)
                .to_vec();
            page.table(&[header].into_iter().chain(misses).collect::<Vec<_>>());
        }
        if routing.misses.len() > MOST_FAILURES {
            page.paragraph(&format!(
                "… and {} more",
                routing.misses.len() - MOST_FAILURES
            ));
        }
    }
    let crowding = summary
        .crowding
        .iter()
        .flat_map(|crowding| words::routing::crowding(crowding, MOST_FAILURES));
    page.list(Some((2, "Crowded listing")), crowding);
    let agreement = summary
        .agreement
        .iter()
        .map(|agreement| words::routing::agreement(agreement, MOST_FAILURES));
    page.list(Some((2, "Simulated selection")), agreement);
}

fn problem(problem: &Problem) -> String {
    let line = problem
        .line
        .map(|line| format!(":{line}"))
        .unwrap_or_default();
    let place = problem
        .file
        .as_ref()
        .map(|file| format!(" in {}{line}", file.display()))
        .unwrap_or_default();
    let remedy = problem
        .remedy
        .as_ref()
        .map(|remedy| format!(" → {remedy}"))
        .unwrap_or_default();
    format!(
        "{:?}{place} ({}): {}{remedy}",
        problem.severity, problem.code, problem.message
    )
}
