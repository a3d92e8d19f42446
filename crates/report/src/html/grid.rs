//! Every check of every case against every trial. The cases that failed come first.

use std::cmp::Reverse;

use maud::{Markup, html};
use skilltrial_core::SuiteKind;
use skilltrial_core::text::{check_in_words, one_line, shorten};
use skilltrial_summary::trials::{CaseTrials, Mark, MarkedTrial};
use skilltrial_summary::{CaseSummary, Status};

use super::parts::{self, linked_mark};
use super::{PageLinks, SuiteView};
use crate::words;

const MOST_CASES_PER_PAGE: usize = 100;
const MOST_MARKS_PER_PAGE: usize = 3000;
const LONGEST_PROMPT: usize = 220;
/// A check and its evidence are cut to this many characters each.
const LONGEST_TEXT: usize = 300;

/// One page of a suite's grid. Pages count from 0.
pub fn grid(suite: SuiteView, links: &dyn PageLinks, page: usize) -> Markup {
    let Some((candidate, summary)) = suite.candidate() else {
        return html! {};
    };
    let mut cases = Vec::new();
    for (position, (trials, summary)) in candidate.cases.iter().zip(&summary.cases).enumerate() {
        cases.push(GridCase {
            suite,
            position,
            trials,
            summary,
        });
    }
    cases.sort_by_cached_key(|case| Reverse(case.trials.status()));
    let size = cases_per_page(suite);
    html! {
        div.card.flush.scroll {
            table.grid {
                (header(suite))
                @for case in cases.iter().skip(page.saturating_mul(size)).take(size) {
                    tbody { (case.rows(links)) }
                }
            }
        }
        (parts::pager(page, size, cases.len(), |page| links.suite(suite.position, page)))
    }
}

fn cases_per_page(suite: SuiteView) -> usize {
    let trials: usize = suite.arms.iter().map(|arm| arm.arm.repeats as usize).sum();
    let check_counts = suite.planned.cases.iter().map(|case| case.checks.len());
    let rows = 1 + check_counts.max().unwrap_or(0);
    (MOST_MARKS_PER_PAGE / (trials * rows).max(1)).clamp(1, MOST_CASES_PER_PAGE)
}

fn header(suite: SuiteView) -> Markup {
    let title = match suite.planned.kind {
        SuiteKind::Task => "Task and its checks",
        SuiteKind::Trigger => "Request",
    };
    html! {
        thead {
            tr {
                th { (title) }
                @for arm in suite.arms {
                    th { @if suite.arms.len() > 1 { (arm.arm.id.name()) } @else { "Trials" } }
                }
            }
        }
    }
}

/// One case of the grid, with its trials on the arm under test.
struct GridCase<'a> {
    suite: SuiteView<'a>,
    /// The position of the case in its suite.
    position: usize,
    trials: &'a CaseTrials<'a>,
    summary: &'a CaseSummary,
}

impl GridCase<'_> {
    fn rows(&self, links: &dyn PageLinks) -> Markup {
        let is_task = self.suite.planned.kind == SuiteKind::Task;
        html! {
            tr {
                th scope="row" {
                    @if is_task {
                        (self.prompt(links))
                    } @else {
                        (self.label()) (self.prompt(links)) (self.fired_instead())
                    }
                }
                (self.marks(Some(links), |trial| trial.status()))
            }
            @if is_task || self.trials.case.checks.len() > 1 { (self.check_rows()) }
        }
    }

    fn label(&self) -> Markup {
        html! {
            @if let Some(should_fire) = self.trials.should_trigger() {
                span.tag.label.none { (words::hint::label(should_fire)) }
            }
        }
    }

    /// The prompt, as a link to the worst trial.
    fn prompt(&self, links: &dyn PageLinks) -> Markup {
        let CaseSummary { id, prompt, .. } = self.summary;
        let text = if prompt.is_empty() { id } else { prompt };
        let worst = parts::worst_repeat(self.trials);
        let href = links.trial(self.suite.repeat_at(self.position, worst));
        html! { a.prompt dir="auto" href=[href] { (shorten(&one_line(text), LONGEST_PROMPT)) } }
    }

    fn fired_instead(&self) -> Markup {
        let failures = self.summary.failures.iter();
        let others: Vec<_> = failures
            .flat_map(|failure| &failure.fired_instead)
            .collect();
        html! {
            @if !others.is_empty() { " " small { "→ " (words::list(others, 3)) " fired instead" } }
        }
    }

    fn check_rows(&self) -> Markup {
        html! {
            @for (position, check) in self.trials.case.checks.iter().enumerate() {
                tr.check {
                    th scope="row" {
                        (parts::text(&shorten(&check_in_words(&check.description), LONGEST_TEXT)))
                        @if check.weight == 0.0 { " " small { "not counted" } }
                        (evidence(self.trials, position))
                    }
                    (self.marks(None, |trial| trial.check_status(position)))
                }
            }
        }
    }

    /// A cell for each arm, with a mark for each of its trials.
    fn marks(
        &self,
        links: Option<&dyn PageLinks>,
        status_of: impl Fn(&MarkedTrial) -> Status,
    ) -> Markup {
        html! {
            @for arm in self.suite.arms {
                td.marks {
                    @if let Some(case) = arm.cases.get(self.position) {
                        @for trial in &case.trials { (self.mark(trial, status_of(trial), links)) }
                    }
                }
            }
        }
    }

    fn mark(&self, trial: &MarkedTrial, status: Status, links: Option<&dyn PageLinks>) -> Markup {
        let number = trial.repeat + 1;
        if trial.result.is_none() {
            return linked_mark(status, &format!("trial {number}: not run"), None);
        }
        let label = format!("trial {number}: {}", words::gate::status(status));
        let position = self.suite.repeat_at(self.position, trial.repeat);
        let href = links.and_then(|links| links.trial(position));
        linked_mark(status, &label, href.as_deref())
    }
}

/// Why the check at this position failed, the first time that it did.
pub fn evidence(case: &CaseTrials, check: usize) -> Markup {
    for trial in &case.trials {
        if let Some((_, Mark::Scored { held, evidence, .. })) = trial.marks.get(check)
            && !held
            && !evidence.trim().is_empty()
        {
            let text = shorten(evidence.trim(), LONGEST_TEXT);
            return html! { div.evidence { (parts::text(&text)) } };
        }
    }
    html! {}
}
