//! Chooses how much of each suite to show, so that a run of hundreds still fits on a screen or two.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use skilltrial_core::text::count;
use skilltrial_core::{ArmRole, Metric, SuiteKind};
use skilltrial_summary::{Direction, Finding, Pool, Status, Summary};

use super::page::{TerminalPage, Tone, clip};
use super::suite::{self, SuiteSection};
use super::{comparison, failures};
use crate::words::{self, number};

/// Up to this many sections are all shown in full.
const FEW: usize = 4;
const MOST_ONE_LINERS: usize = 12;
const MOST_POOLED_FAILURES: usize = 5;

pub(super) fn draw(page: &mut TerminalPage, summary: &Summary) {
    let sections = sections(summary);
    let large = summary
        .pools
        .iter()
        .filter(|pool| pool.suites.len() > page.cap(FEW));
    let folded: HashSet<(&String, &String)> = large
        .flat_map(|pool| pool.suites.iter().map(|suite| (suite, &pool.arm)))
        .collect();
    let (pooled, mut apart): (Vec<&SuiteSection>, Vec<_>) = sections
        .iter()
        .partition(|section| folded.contains(&(&section.suite.id, &section.suite.arm)));

    let mut brief = Vec::new();
    if apart.len() > page.cap(FEW) {
        apart.sort_by_key(|section| Reverse(section.status()));
        let troubled = apart
            .iter()
            .take(FEW)
            .filter(|section| section.status() > Status::Pass)
            .count();
        brief = apart.split_off(troubled);
    }
    for section in apart {
        page.blank();
        suite::draw(page, section);
    }
    page.blank();
    for section in brief.iter().take(MOST_ONE_LINERS) {
        one_liner(page, section);
    }
    page.more(0, brief.len(), MOST_ONE_LINERS, "suite");

    for pool in &summary.pools {
        let ids: HashSet<&String> = pool.suites.iter().collect();
        let is_member = |section: &&SuiteSection| {
            section.suite.arm == pool.arm && ids.contains(&section.suite.id)
        };
        let members: Vec<&SuiteSection> = pooled.iter().copied().filter(is_member).collect();
        if !members.is_empty() || pool.comparison.is_some() {
            page.blank();
            draw_pool(page, pool, &members);
        }
    }
}

/// A section for each arm. A baseline has none, since it is shown beside the arm under test.
fn sections(summary: &Summary) -> Vec<SuiteSection<'_>> {
    let suites: HashMap<_, _> = summary
        .suites
        .iter()
        .map(|suite| ((&suite.id, &suite.arm), suite))
        .collect();
    let comparisons: HashMap<_, _> = summary
        .comparisons
        .iter()
        .map(|comparison| ((&comparison.suite, &comparison.arm), comparison))
        .collect();
    let baselines: HashSet<_> = summary
        .comparisons
        .iter()
        .map(|comparison| (&comparison.suite, &comparison.against))
        .collect();
    let mut findings: HashMap<_, Vec<&Finding>> = HashMap::new();
    for finding in &summary.findings {
        findings
            .entry((&finding.suite, &finding.arm))
            .or_default()
            .push(finding);
    }
    let has_several = |kind: SuiteKind| {
        summary
            .suites
            .iter()
            .filter(|suite| suite.kind == kind)
            .map(|suite| &suite.id)
            .collect::<HashSet<_>>()
            .len()
            > 1
    };
    let several_triggers = has_several(SuiteKind::Trigger);
    let several_tasks = has_several(SuiteKind::Task);

    let mut sections = Vec::new();
    for arms in summary.by_suite() {
        let is_shown = |key, role| {
            role == ArmRole::Candidate
                || comparisons.contains_key(&key)
                || !baselines.contains(&key)
        };
        let shown: Vec<_> = arms
            .iter()
            .filter(|arm| is_shown((&arm.id, &arm.arm), arm.role))
            .collect();
        for &suite in &shown {
            let key = (&suite.id, &suite.arm);
            let comparison = comparisons.get(&key).copied();
            let needs_id = if suite.kind == SuiteKind::Trigger {
                several_triggers
            } else {
                several_tasks
            };
            let mut names = Vec::new();
            if needs_id {
                names.push(&suite.id);
            }
            if shown.len() > 1 {
                names.push(&suite.arm);
            }
            sections.push(SuiteSection {
                name: words::list(names, 2),
                suite,
                comparison,
                baseline: comparison.and_then(|comparison| {
                    suites
                        .get(&(&comparison.suite, &comparison.against))
                        .copied()
                }),
                findings: findings.remove(&key).unwrap_or_default(),
            });
        }
    }
    sections
}

fn one_liner(page: &mut TerminalPage, section: &SuiteSection) {
    let (name, metric) = match section.suite.kind {
        SuiteKind::Trigger => ("accuracy", Metric::Accuracy),
        SuiteKind::Task => ("pass rate", Metric::PassRate),
    };
    let title = if section.name.is_empty() {
        &section.suite.id
    } else {
        &section.name
    };
    page.symbol(section.status())
        .put(Tone::Plain, &clip(title, 30))
        .tab(34)
        .put(Tone::Faint, name);
    page.right(
        48,
        Tone::Plain,
        &number::percent_if_any(section.suite.value(&metric)),
    );
    if let Some(estimate) = section.suite.metrics.get(metric) {
        page.gap(2).put(Tone::Faint, &number::interval(estimate));
    }
    if let Some(effect) = section.comparison.map(|comparison| &comparison.pass_rate) {
        let change = effect
            .delta
            .value
            .map(number::signed_points)
            .unwrap_or_default();
        let text = format!("{change} {}", words::comparison::direction(effect.verdict));
        page.tab(60)
            .need(text.len(), 4)
            .put(comparison::tone(effect.verdict), text.trim_start());
    }
    page.end();
}

/// `members` are the pool's suites that have no section of their own.
fn draw_pool(page: &mut TerminalPage, pool: &Pool, members: &[&SuiteSection]) {
    let size = format!(
        "{} of one case, {} on {}",
        count(pool.suites.len(), "suite"),
        count(pool.trials.planned, "trial"),
        pool.arm
    );
    suite::title(page, pool.kind, &size);
    match &pool.comparison {
        Some(comparison) => comparison::draw(page, comparison, pool.role),
        None => {
            suite::rates(page, &pool.metrics, pool.kind, &[]);
            suite::per_trial(page, &pool.resources);
        }
    }
    if pool.role != ArmRole::Candidate {
        return;
    }
    let with = |status| {
        members
            .iter()
            .filter(move |section| section.status() == status)
    };
    for status in [
        Status::Pass,
        Status::NotApplicable,
        Status::NotMeasured,
        Status::Fail,
    ] {
        let number = with(status).count();
        if number > 0 {
            let words = if status == Status::NotApplicable {
                "not gated singly"
            } else {
                words::gate::status(status)
            };
            page.gap(2)
                .symbol(status)
                .flow(Tone::Plain, &format!("{} {words}", count(number, "suite")));
        }
    }
    let worse = members.iter().filter(|section| {
        section
            .comparison
            .is_some_and(|comparison| comparison.pass_rate.verdict == Direction::Worse)
    });
    let worse = words::list(worse.map(|section| &section.suite.id), MOST_POOLED_FAILURES);
    if !worse.is_empty() {
        page.gap(2)
            .flow_under(4, Tone::Bad, &format!("worse than the baseline: {worse}"));
    }
    let cases = members.iter().flat_map(|section| {
        section
            .suite
            .cases
            .iter()
            .map(|case| (section.suite.id.as_str(), case))
    });
    failures::draw_tasks(page, &cases.collect::<Vec<_>>(), MOST_POOLED_FAILURES);
}
