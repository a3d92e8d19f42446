//! A run's page: the verdict and what to do next, then the figures.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use maud::{Markup, html};
use skilltrial_core::text::count;
use skilltrial_core::{ArmRole, ModelSource};
use skilltrial_summary::{Finding, Summary};

use super::parts::{self, mark, prose, sentence};
use super::{PageLinks, RunView, SuiteView, comparison, history, markdown, matrices, plot, suite};
use crate::words::{self, number};

/// More suites than this are a table, each with a page of its own.
const MOST_SUITES_IN_FULL: usize = 4;
const MOST_FINDINGS: usize = 4;

/// `actions` stand under the verdict.
pub fn overview(run: &RunView, links: &dyn PageLinks, actions: Markup) -> Markup {
    let summary = run.summary;
    html! {
        (verdict(summary, actions))
        (findings(summary.findings.iter(), true))
        @if let Some(explanation) = &run.explanation {
            section { h2 { "Explanation " small { "written by a model" } } div.card { (markdown(explanation)) } }
        }
        @for comparison in summary.pools.iter().filter_map(|pool| pool.comparison.as_ref()) {
            section { h2 { (comparison.suite) } (comparison::comparison(run, comparison)) }
        }
        @if shows_suites_in_full(run) {
            @for suite in run.suites() { (suite::section(run, suite, links, 0)) }
        } @else {
            (suite_table(run, links))
        }
        (matrices::who_fired(summary))
        (gaps(summary))
        @if !summary.problems.is_empty() {
            section { h2 { "Problems" } div.card { (parts::problems(&summary.problems)) } }
        }
        (history(&run.history))
        (setting(run))
    }
}

pub(super) fn shows_suites_in_full(run: &RunView) -> bool {
    run.manifest.plan.suites.len() <= MOST_SUITES_IN_FULL
}

fn verdict(summary: &Summary, actions: Markup) -> Markup {
    let status = summary.status();
    let caveats = [
        words::run::model_source(summary).map(|(label, text)| (label, text.to_owned())),
        words::run::rehearsal(summary)
            .filter(|(is_sound, _)| !is_sound)
            .map(|(_, text)| ("rehearsal", text)),
        summary
            .stopped
            .as_ref()
            .map(|stopped| ("stopped", stopped.to_string())),
        words::run::partial(summary).map(|text| ("partial", text)),
    ];
    html! {
        section.card.verdict.(parts::tone(status)) {
            div.title {
                h1 { (mark(status)) (parts::verdict_word(summary)) }
                span.faint { (words::run::totals(summary).join(" · ")) }
            }
            p.faint { (words::run::heading(summary).unwrap_or_default()) }
            @if let Some(next) = &summary.next {
                p.next {
                    strong { "Next: " } (prose(&next.text))
                    @if let Some(command) = &next.command { ", then " code { (command) } }
                }
            }
            @if let Some(gate) = &summary.overall_gate {
                p { (mark(gate.status)) " Overall " (words::gate::sentence(gate)) }
            }
            @for (label, text) in caveats.into_iter().flatten() {
                p.faint { span.tag.open { (label) } " " (sentence(&text)) }
            }
            (actions)
        }
    }
}

pub(super) fn findings<'a>(
    findings: impl Iterator<Item = &'a Finding>,
    names_suites: bool,
) -> Markup {
    let findings: Vec<_> = findings.collect();
    let (first, rest) = findings.split_at(findings.len().min(MOST_FINDINGS));
    let list = |findings: &[&Finding]| {
        html! {
            ul.findings.paired {
                @for finding in findings.iter().take(200) {
                    li {
                        div { (prose(&sentence(&finding.message))) }
                        div.faint { (prose(&sentence(&finding.advice))) }
                        @if names_suites { small.wide { (finding.suite) } }
                    }
                }
            }
        }
    };
    html! {
        @if !first.is_empty() {
            section {
                h2 { "What to look at" }
                div.card {
                    (list(first))
                    @if !rest.is_empty() { details { summary { (rest.len().min(200)) " more" } (list(rest)) } }
                }
            }
        }
    }
}

fn suite_table(run: &RunView, links: &dyn PageLinks) -> Markup {
    let mut suites: Vec<(_, SuiteView)> = run
        .suites()
        .map(|suite| (run.status(suite), suite))
        .collect();
    suites.sort_by_key(|(status, _)| Reverse(*status));
    html! {
        section {
            h2 { "Suites " small { (suites.len()) ", those that failed first" } }
            div.card.flush {
                table.rows {
                    thead { tr {
                        th { "Suite" } th.wide { "Size" } th.number { "Pass rate" }
                        th.plotted.wide { (plot::axis(["0", "50", "100%"])) } th.number.wide { "Change" }
                    } }
                    @for (status, suite) in suites {
                        @if let Some((_, arm)) = suite.candidate() {
                            @let rate = arm.metrics.get("pass_rate").copied().unwrap_or_default();
                            tr {
                                td { (mark(status)) " " a href=[links.suite(suite.position, 0)] { (arm.id) } }
                                td.faint.wide { (count(arm.cases.len(), "case")) " × " (arm.repeats) }
                                td.number { (number::rate(&rate)) }
                                td.plotted.wide { (plot::rate(&rate, None)) }
                                td.number.wide {
                                    (run.comparisons(suite).next().map(|it| number::delta(&it.pass_rate.delta)).unwrap_or_default())
                                }
                            }
                        }
                    }
                }
            }
        }
    }
}

fn gaps(summary: &Summary) -> Markup {
    html! {
        @if !summary.unmeasured.is_empty() {
            section {
                h2 { "Unmeasured " small { "counted neither for nor against the skill" } }
                ul.card.findings {
                    @for gap in &summary.unmeasured {
                        li {
                            div { strong { (count(gap.trials, "trial")) ": " (gap.cause) } }
                            div.faint { (sentence(gap.remedy)) }
                            @for (case, detail) in &gap.details { div.evidence { "case " (case) ": " (parts::text(detail)) } }
                        }
                    }
                }
            }
        }
    }
}

fn setting(run: &RunView) -> Markup {
    let (summary, manifest) = (run.summary, run.manifest);
    let suites = || summary.suites.iter();
    let agents: BTreeSet<_> = suites()
        .map(|it| format!("{} {}", it.agent, it.agent_version))
        .collect();
    let models: BTreeSet<_> = suites().flat_map(|it| &it.models).collect();
    let judges: BTreeSet<_> = suites()
        .flat_map(|it| &it.judge)
        .flat_map(|judge| &judge.models)
        .collect();
    let method = match words::run::model_source(summary) {
        Some((_, statement)) => statement,
        None if suites().any(|it| it.role == ArmRole::Simulated) => {
            "the real agent, beside simulated selection"
        }
        None => "the real agent, in a fresh workspace for each trial",
    };
    let spend = format!(
        "{}, {} tokens, {}",
        count(summary.spend.requests as usize, "request"),
        number::tokens(summary.spend.tokens.total() as f64),
        number::cost(summary.spend.cost)
    );
    let facts = [
        ("Agent", Some(words::list(agents, 8))),
        ("Model", Some(words::list(models, 8))),
        ("Judge", Some(words::list(judges, 8))),
        ("Method", Some(sentence(method))),
        ("Isolation", Some(manifest.plan.isolation.to_string())),
        (
            "Rehearsal",
            words::run::rehearsal(summary).map(|(_, text)| text),
        ),
        (
            "Took",
            manifest
                .outcome
                .duration_ms
                .map(|ms| number::seconds(ms as f64 / 1000.0)),
        ),
        (
            "Spent",
            (manifest.plan.model_source == ModelSource::Model).then_some(spend),
        ),
        ("Run", Some(manifest.plan.id.clone())),
    ];
    html! {
        section {
            h2 { "How it was run" }
            dl.card.facts.paired {
                dt { "Started" } dd { (parts::time(&manifest.plan.started_at)) }
                @for (name, fact) in facts {
                    @if let Some(fact) = fact.filter(|fact| !fact.is_empty()) { dt { (name) } dd { (fact) } }
                }
            }
        }
    }
}
