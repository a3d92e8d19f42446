//! A run's page: the verdict and what to do next, then the figures.

use std::cmp::Reverse;

use maud::{Markup, html};
use skilltrial_core::Metric;
use skilltrial_core::text::count;
use skilltrial_summary::{Summary, UnmeasuredGroup};

use super::parts::{self, mark, prose, sentence};
use super::{
    PageLinks, RunView, SuiteView, comparison, coverage, findings, history, markdown, matrices,
    plot, setting, suite,
};
use crate::words::{self, number};

/// A run with more suites than this lists them in a table, and gives each a page of its own.
const MOST_SUITES_IN_FULL: usize = 4;

/// `actions` are shown under the verdict.
pub fn overview(run: &RunView, links: &dyn PageLinks, actions: Markup) -> Markup {
    let summary = run.summary;
    html! {
        (verdict(run, actions))
        (findings::of_run(run))
        @if let Some(explanation) = &run.explanation {
            section {
                h2 { "Explanation " small { "written by a model" } }
                div.card { (markdown(explanation)) }
            }
        }
        @for pooled in summary.pools.iter().filter_map(|pool| pool.comparison.as_ref()) {
            section { h2 { (pooled.suite) } (comparison::card(run, pooled)) }
        }
        @if shows_suites_in_full(run) {
            @for suite in run.suites() { (suite::section(run, suite, links, 0)) }
        } @else {
            (suite_table(run, links))
        }
        (matrices::who_fired(summary))
        @for of_skill in &run.coverage { (coverage::section(of_skill)) }
        @if !summary.unmeasured.is_empty() {
            section {
                h2 { "Unmeasured " small { "counted neither for nor against the skill" } }
                ul.card.findings { @for group in &summary.unmeasured { (unmeasured(run, group)) } }
            }
        }
        @if !summary.problems.is_empty() {
            section { h2 { "Problems" } div.card { (problems(run)) } }
        }
        (history(&run.history))
        (setting::section(run))
    }
}

pub(super) fn shows_suites_in_full(run: &RunView) -> bool {
    run.manifest.plan.suites.len() <= MOST_SUITES_IN_FULL
}

fn verdict(run: &RunView, actions: Markup) -> Markup {
    let summary = run.summary;
    let status = summary.status();
    html! {
        section.card.verdict.(parts::tone(status)) {
            div.title {
                h1 { (mark(status)) (parts::verdict_word(summary)) }
                span.faint { (words::run::totals(summary).join(" · ")) }
            }
            p.faint { (words::run::heading(summary).unwrap_or_default()) }
            @if let Some(next) = &summary.next {
                p.next {
                    strong { "Next: " } (prose(&(run.reword)(&next.text)))
                    @if let Some(button) = &run.next_step { " " (button) }
                    @else if let Some(step) = &next.step { ", then " code { (words::command::of(step)) } }
                }
            }
            @if let Some(gate) = &summary.overall_gate {
                p { (mark(gate.status)) " Overall " (words::gate::sentence(gate)) }
            }
            (caveats(summary))
            (actions)
        }
    }
}

/// What the reader has to know before trusting the verdict.
fn caveats(summary: &Summary) -> Markup {
    let caveat = |label: &str, text: &str| {
        html! { p.faint { span.tag.open { (label) } " " (sentence(text)) } }
    };
    html! {
        @if let Some((label, text)) = words::run::model_source(summary) { (caveat(label, text)) }
        @if let Some((is_sound, text)) = words::run::rehearsal(summary) {
            @if !is_sound { (caveat("rehearsal", &text)) }
        }
        @if let Some(stopped) = &summary.stopped { (caveat("stopped", &stopped.to_string())) }
        @if let Some(text) = words::run::partial(summary) { (caveat("partial", &text)) }
    }
}

fn problems(run: &RunView) -> Markup {
    let mut problems = run.summary.problems.clone();
    for problem in &mut problems {
        problem.remedy = problem.remedy.as_deref().map(run.reword);
    }
    parts::problems(&problems)
}

fn suite_table(run: &RunView, links: &dyn PageLinks) -> Markup {
    let mut suites: Vec<_> = run.suites().collect();
    suites.sort_by_cached_key(|&suite| Reverse(run.status(suite)));
    html! {
        section {
            h2 { "Suites " small { (suites.len()) ", those that failed first" } }
            div.card.flush {
                table.rows {
                    thead {
                        tr {
                            th { "Suite" }
                            th.wide { "Size" }
                            th.number { "Pass rate" }
                            th.plotted.wide { (plot::axis(["0", "50", "100%"])) }
                            th.number.wide { "Change" }
                        }
                    }
                    @for suite in suites { (suite_row(run, suite, links)) }
                }
            }
        }
    }
}

fn suite_row(run: &RunView, suite: SuiteView, links: &dyn PageLinks) -> Markup {
    let Some((_, arm)) = suite.candidate() else {
        return html! {};
    };
    let rate = arm
        .metrics
        .get(Metric::PassRate)
        .copied()
        .unwrap_or_default();
    html! {
        tr {
            td {
                (mark(run.status(suite))) " " a href=[links.suite(suite.position, 0)] { (arm.id) }
            }
            td.faint.wide { (count(arm.cases.len(), "case")) " × " (arm.repeats) }
            td.number { (number::rate(&rate)) }
            td.plotted.wide { (plot::rate(&rate, None)) }
            td.number.wide {
                @if let Some(comparison) = run.comparisons(suite).next() {
                    (number::delta(&comparison.pass_rate.delta))
                }
            }
        }
    }
}

fn unmeasured(run: &RunView, group: &UnmeasuredGroup) -> Markup {
    html! {
        li {
            div { strong { (count(group.trials, "trial")) ": " (group.cause) } }
            div.faint { (sentence(&(run.reword)(group.remedy))) }
            @for (case, detail) in &group.details {
                div.evidence { "case " (case) ": " (parts::text(detail)) }
            }
        }
    }
}
