//! The summary as Markdown, for a pull request or a job's page.

use std::collections::HashMap;

use skilltrial_core::text::{one_line, shorten};
use skilltrial_core::{ArmRole, Problem, SuiteKind};
use skilltrial_summary::{Comparison, SuiteSummary, Summary};

use crate::words::{self, neutralise, number};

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
        .map(|it| ((&it.suite, &it.arm), it))
        .collect();
    for arms in summary.suites.chunk_by(|a, b| a.id == b.id) {
        draw_suite(&mut page, arms);
        for arm in arms {
            comparisons
                .get(&(&arm.id, &arm.arm))
                .into_iter()
                .for_each(|it| draw_comparison(&mut page, it));
        }
        arms.iter()
            .filter(|arm| arm.role == ArmRole::Candidate)
            .for_each(|arm| draw_failures(&mut page, arm));
    }

    draw_routing(&mut page, summary);

    let findings = summary
        .findings
        .iter()
        .map(|it| format!("{}, {}: {}; {}", it.suite, it.arm, it.message, it.advice));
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
    let names: &[&str] = match first.kind {
        SuiteKind::Trigger => &["recall.yes", "recall.no", "precision.yes", "accuracy"],
        SuiteKind::Task => &["pass_rate", "score", "accuracy", "macro_f1"],
    };
    for name in names
        .iter()
        .filter(|name| first.metrics.get(**name).is_some())
    {
        rows.push(row(name, &|arm| arm.metrics.get(*name).map(number::rate)));
    }
    for category in first.categories.keys() {
        rows.push(row(&format!("{category:?} score").to_lowercase(), &|arm| {
            arm.categories.get(category).map(number::rate)
        }));
    }
    if let Some(k) = first.reliability.last().map(|it| it.k).filter(|&k| k > 1) {
        let at_k = |arm: &SuiteSummary| arm.reliability.iter().find(|it| it.k == k).copied();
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

    let gates = arms
        .iter()
        .flat_map(|arm| arm.gates.iter().map(move |gate| (arm, gate)));
    page.list(
        None,
        gates.map(|(arm, gate)| {
            let arm = if arms.len() > 1 {
                format!("{}: ", arm.arm)
            } else {
                String::new()
            };
            format!(
                "{} {arm}{}",
                words::gate::symbol(gate.status),
                words::gate::sentence(gate)
            )
        }),
    );
    if first.kind == SuiteKind::Task && !first.checks.is_empty() {
        let held = |position, arm: &SuiteSummary| {
            arm.checks
                .get(position)
                .map(|it: &skilltrial_summary::CheckSummary| format!("{}/{}", it.held, it.measured))
        };
        let checks = first
            .checks
            .iter()
            .enumerate()
            .map(|(position, check)| row(&check.description, &|arm| held(position, arm)));
        page.table(
            &[row("Check", &|arm| Some(arm.arm.clone()))]
                .into_iter()
                .chain(checks)
                .collect::<Vec<_>>(),
        );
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
    page.list(
        None,
        [words::comparison::verdict(comparison)]
            .into_iter()
            .chain(words::comparison::caveats(comparison))
            .chain(
                words::comparison::blind(comparison)
                    .into_iter()
                    .flatten()
                    .filter(|line| !line.is_empty()),
            ),
    );
}

fn draw_failures(page: &mut MarkdownPage, suite: &SuiteSummary) {
    let failures: Vec<_> = suite
        .cases
        .iter()
        .flat_map(|case| case.failures.iter().map(move |it| (case, it)))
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
        .flat_map(|it| words::routing::crowding(it, MOST_FAILURES));
    page.list(Some((2, "Crowded listing")), crowding);
    let agreement = summary
        .agreement
        .iter()
        .map(|it| words::routing::agreement(it, MOST_FAILURES));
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

/// All text passes through here, and is escaped on the way.
#[derive(Default)]
pub struct MarkdownPage(String);

impl MarkdownPage {
    pub fn finish(mut self) -> String {
        self.0.truncate(self.0.trim_end().len() + 1);
        self.0
    }

    /// Lines as they are, in a fence that they cannot close.
    pub fn code(&mut self, language: &str, text: &str) {
        let longest = text
            .split(|character| character != '`')
            .map(str::len)
            .max()
            .unwrap_or(0);
        let fence = "`".repeat(longest.max(2) + 1);
        let lines: String = text.lines().map(|line| neutralise(line) + "\n").collect();
        self.0
            .push_str(&format!("{fence}{language}\n{lines}{fence}\n\n"));
    }

    pub fn heading(&mut self, level: usize, text: &str) {
        self.0
            .push_str(&format!("{} {}\n\n", "#".repeat(level), escape(text)));
    }

    pub fn paragraph(&mut self, text: &str) {
        if !text.is_empty() {
            self.0.push_str(&format!("{}\n\n", escape_block(text)));
        }
    }

    /// The heading is left out with the list, if that is empty.
    pub fn list(&mut self, heading: Option<(usize, &str)>, items: impl Iterator<Item = String>) {
        let items: String = items
            .map(|item| format!("- {}\n", escape_block(&item)))
            .collect();
        if !items.is_empty() {
            heading
                .into_iter()
                .for_each(|(level, text)| self.heading(level, text));
            self.0.push_str(&format!("{items}\n"));
        }
    }

    /// The first row is the header.
    pub fn table(&mut self, rows: &[Vec<String>]) {
        for (number, row) in rows.iter().enumerate() {
            self.0
                .extend(row.iter().map(|cell| format!("| {} ", escape(cell))));
            self.0.push_str("|\n");
            if number == 0 {
                self.0.push_str(&format!("{}|\n", "|---".repeat(row.len())));
            }
        }
        self.0.push('\n');
    }
}

fn escape(text: &str) -> String {
    let characters: Vec<char> = neutralise(&one_line(text)).chars().collect();
    let is_word = |at: Option<usize>| {
        at.and_then(|at| characters.get(at))
            .is_some_and(|it| it.is_alphanumeric())
    };
    let mut escaped = String::new();
    for (at, &character) in characters.iter().enumerate() {
        let is_markup = match character {
            '_' => !is_word(at.checked_sub(1)) || !is_word(Some(at + 1)),
            _ => "\\`*[]<>|#~&$".contains(character),
        };
        escaped.extend(is_markup.then_some('\\'));
        escaped.push(character);
        // A word joiner, so that a posted report notifies nobody whom an agent happened to name.
        if character == '@' && !is_word(at.checked_sub(1)) {
            escaped.push_str("&#8288;");
        }
    }
    escaped
}

/// For text that starts a line, where it could also begin a list or a rule.
fn escape_block(text: &str) -> String {
    let mut escaped = escape(text);
    let digits = escaped.bytes().take_while(u8::is_ascii_digit).count();
    let markers: &[u8] = if digits > 0 { b".)" } else { b"-+=" };
    if escaped
        .as_bytes()
        .get(digits)
        .is_some_and(|next| markers.contains(next))
    {
        escaped.insert(digits, '\\');
    }
    escaped
}
