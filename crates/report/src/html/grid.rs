//! Every check of every case against every trial. What failed comes first.

use std::cmp::Reverse;

use maud::{Markup, html};
use skilltrial_core::SuiteKind;
use skilltrial_core::text::{one_line, shorten};
use skilltrial_summary::trials::{CaseTrials, Mark, MarkedTrial};
use skilltrial_summary::{CaseSummary, Status};

use super::parts::{self, linked_mark};
use super::{PageLinks, RepeatPosition, SuiteView};
use crate::words;

const MOST_CASES: usize = 100;
const MOST_MARKS: usize = 3000;

pub fn grid(suite: SuiteView, links: &dyn PageLinks, page: usize) -> Markup {
    let Some((candidate, summary)) = suite.candidate() else {
        return html! {};
    };
    let is_task = suite.planned.kind == SuiteKind::Task;
    let mut cases: Vec<_> = candidate
        .cases
        .iter()
        .zip(&summary.cases)
        .enumerate()
        .collect();
    cases.sort_by_cached_key(|(_, (case, _))| Reverse(case.status()));
    let trials: usize = suite.arms.iter().map(|arm| arm.arm.repeats as usize).sum();
    let checks = suite
        .planned
        .cases
        .iter()
        .map(|case| case.checks.len())
        .max()
        .unwrap_or(0);
    let size = (MOST_MARKS / (trials * (checks + 1)).max(1)).clamp(1, MOST_CASES);
    html! {
        div.card.flush.scroll {
            table.grid {
                thead { tr {
                    th { @if is_task { "Task and its checks" } @else { "Request" } }
                    @for arm in suite.arms { th { @if suite.arms.len() > 1 { (arm.arm.id.name()) } @else { "Trials" } } }
                } }
                @for (position, (case, summary)) in cases.iter().skip(page.saturating_mul(size)).take(size) {
                    tbody {
                        tr {
                            th scope="row" {
                                @if let Some(fires) = case.should_trigger().filter(|_| !is_task) {
                                    span.tag.label.none { (words::hint::label(fires)) }
                                }
                                a.prompt dir="auto" href=[links.trial(RepeatPosition { suite: suite.position, case: *position, repeat: parts::telling_repeat(case) })] {
                                    (shorten(&one_line(if summary.prompt.is_empty() { &summary.id } else { &summary.prompt }), 220))
                                }
                                @if !is_task { (fired_instead(summary)) }
                            }
                            (marks(suite, *position, Some(links), |trial| trial.status()))
                        }
                        @if is_task || case.case.checks.len() > 1 { (check_rows(suite, *position, case)) }
                    }
                }
            }
        }
        (parts::pager(page, size, cases.len(), |page| links.suite(suite.position, page)))
    }
}

fn fired_instead(case: &CaseSummary) -> Markup {
    let others: Vec<_> = case
        .failures
        .iter()
        .flat_map(|failure| &failure.fired_instead)
        .collect();
    html! { @if !others.is_empty() { " " small { "→ " (words::list(others, 3)) " fired instead" } } }
}

fn check_rows(suite: SuiteView, position: usize, case: &CaseTrials) -> Markup {
    html! {
        @for (number, check) in case.case.checks.iter().enumerate() {
            tr.check {
                th scope="row" {
                    (parts::text(&shorten(&check.description, 300)))
                    @if check.weight == 0.0 { " " small { "not counted" } }
                    (evidence(case, number))
                }
                (marks(suite, position, None, |trial| trial.check_status(number)))
            }
        }
    }
}

/// Why the check at this position failed, the first time that it did.
pub fn evidence(case: &CaseTrials, check: usize) -> Markup {
    let failure = case
        .trials
        .iter()
        .find_map(|trial| match trial.marks.get(check)?.1 {
            Mark::Scored {
                held: false,
                evidence,
                ..
            } if !evidence.trim().is_empty() => Some(evidence.trim()),
            _ => None,
        });
    html! { @if let Some(evidence) = failure { div.evidence { (parts::text(&shorten(evidence, 300))) } } }
}

fn marks(
    suite: SuiteView,
    case: usize,
    links: Option<&dyn PageLinks>,
    status: impl Fn(&MarkedTrial) -> Status,
) -> Markup {
    html! {
        @for arm in suite.arms {
            td.marks {
                @for trial in arm.cases.get(case).iter().flat_map(|case| &case.trials) {
                    @let spot = RepeatPosition { suite: suite.position, case, repeat: trial.repeat };
                    @let outcome = if trial.result.is_some() { words::gate::status(status(trial)) } else { "not run" };
                    @let href = links.filter(|_| trial.result.is_some()).and_then(|links| links.trial(spot));
                    (linked_mark(status(trial), &format!("trial {}: {outcome}", trial.repeat + 1), href.as_deref()))
                }
            }
        }
    }
}
