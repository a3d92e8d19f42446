//! Two runs side by side.

use skilltrial_core::text::{count, shorten};
use skilltrial_core::{ArmRole, ModelSource, SuiteKind};
use skilltrial_summary::{CaseChange, ComparisonConclusion, Direction, RunComparison, SuiteChange};

use super::page::{TerminalPage, Tone, clip};
use super::{Style, comparison, suite};
use crate::words::{gate, list, number, run_comparison as words};

const MOST_SUITES: usize = 6;
const MOST_CASES: usize = 5;

/// The view of `compare`.
pub fn run_comparison(runs: &RunComparison, style: &Style) -> String {
    let mut page = TerminalPage::new(style);
    page.flow_under(
        2,
        Tone::Strong,
        &format!("{} (newer) against {} (older)", runs.newer, runs.older),
    );
    differences(&mut page, runs);

    let is_pooled = |suite: &&SuiteChange| {
        suite.comparison.cases <= 1 && !runs.pooled.is_empty() && !style.verbose
    };
    let (pooled, mut apart): (Vec<&SuiteChange>, Vec<_>) = runs.suites.iter().partition(is_pooled);
    let cap = page.cap(MOST_SUITES);
    if apart.len() > cap {
        apart.sort_by_key(|suite| {
            (
                suite.comparison.pass_rate.verdict != Direction::Worse,
                suite.regressed.is_empty(),
            )
        });
    }
    for suite in apart.iter().take(cap) {
        draw_suite(&mut page, suite);
    }
    page.more(0, apart.len(), cap, "suite");
    for pool in &runs.pooled {
        page.blank();
        page.flow(Tone::Strong, &pool.suite);
        comparison::draw(&mut page, pool, ArmRole::Candidate);
    }
    moves(&mut page, &pooled, |suite, _| &suite.id);

    page.blank();
    let tone = match runs.conclusion() {
        ComparisonConclusion::NoChangeShown => Tone::Strong,
        other => words::status(other).into(),
    };
    page.put(tone, &words::verdict(runs.conclusion()).to_uppercase())
        .gap(3)
        .flow(Tone::Plain, &words::totals(runs));
    page.finish()
}

fn differences(page: &mut TerminalPage, runs: &RunComparison) {
    let words = words::differences(runs);
    if !words.is_empty() {
        fact(page, "differed", &list(words, page.cap(8)));
    } else if !runs.suites.is_empty() {
        let text = "nothing that is recorded: same skill, tests, model and agent";
        fact(page, "differed", text);
    }
    fact(page, "only older", &list(&runs.only_in_older, page.cap(4)));
    fact(page, "only newer", &list(&runs.only_in_newer, page.cap(4)));
    if runs.model_source.contains(&ModelSource::Simulated) {
        let text =
            "a model picked from descriptions alone; such trials are compared only with their like";
        fact(page, "! simulated", text);
    }
    if !runs.model_source.iter().all(|source| source.is_paid()) {
        fact(
            page,
            "! no model",
            "a run was scripted or a keyword estimate",
        );
    }
}

fn fact(page: &mut TerminalPage, label: &str, text: &str) {
    if !text.is_empty() {
        page.put(Tone::Faint, label).tab(14).flow(Tone::Plain, text);
    }
}

fn draw_suite(page: &mut TerminalPage, change: &SuiteChange) {
    page.blank();
    suite::title(
        page,
        change.kind,
        &format!(
            "{}, {}: {}",
            change.id,
            change.arm,
            count(change.comparison.cases, "case")
        ),
    );
    if change.comparison.cases > 0 {
        comparison::draw(page, &change.comparison, ArmRole::Candidate);
    }
    if change.kind == SuiteKind::Trigger {
        trigger_rates(page, change);
    }
    moves(page, &[change], |_, case| &case.case);
    if !change.unmatched_cases.is_empty() {
        let cases = list(&change.unmatched_cases, page.cap(MOST_CASES));
        page.gap(2).flow_under(
            4,
            Tone::Faint,
            &format!("left out, as added, removed or edited: {cases}"),
        );
    }
}

fn trigger_rates(page: &mut TerminalPage, change: &SuiteChange) {
    for (metric, label) in gate::trigger_rows() {
        if let Some(both) = change.metrics.get(metric) {
            let [older, newer] =
                [both.older, both.newer].map(|estimate| number::percent_if_any(estimate.value));
            page.gap(2)
                .put(Tone::Plain, label)
                .right(29, Tone::Plain, &newer)
                .gap(2)
                .flow(Tone::Faint, &format!("was {older}"));
        }
    }
}

/// Lists the cases that regressed, then those that improved. `name` gives each case's label.
fn moves<'s>(
    page: &mut TerminalPage,
    suites: &[&'s SuiteChange],
    name: fn(&'s SuiteChange, &'s CaseChange) -> &'s String,
) {
    let cap = page.cap(MOST_CASES);
    for (label, tone) in [("regressed", Tone::Bad), ("improved", Tone::Good)] {
        let of = |suite: &'s SuiteChange| {
            if tone == Tone::Bad {
                &suite.regressed
            } else {
                &suite.improved
            }
        };
        let cases: Vec<_> = suites
            .iter()
            .flat_map(|&suite| of(suite).iter().map(move |case| (suite, case)))
            .collect();
        for &(suite, case) in cases.iter().take(cap) {
            let CaseChange {
                passed, measured, ..
            } = case;
            let counts = format!(
                "{}/{} → {}/{}",
                passed.older, measured.older, passed.newer, measured.newer
            );
            page.gap(2)
                .put(tone, label)
                .tab(13)
                .put(Tone::Plain, &counts)
                .gap(2);
            page.put(Tone::Strong, &clip(name(suite, case), 30))
                .gap(2)
                .need(16, 13);
            let prompt = clip(&case.prompt, page.room().saturating_sub(2));
            page.put(Tone::Plain, &format!("\"{prompt}\"")).end();
            if suite.kind == SuiteKind::Task && !case.checks.is_empty() {
                let checks = list(
                    case.checks
                        .iter()
                        .map(|check| format!("\"{}\"", shorten(check, 80))),
                    page.cap(2),
                );
                page.tab(13).flow(Tone::Faint, &checks);
            }
        }
        page.more(13, cases.len(), cap, "case");
    }
}
