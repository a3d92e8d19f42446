//! Two runs side by side, with the tests that were fixed and broken.

use maud::{Markup, html};
use skilltrial_summary::{CaseChange, RunComparison, Status, SuiteChange};

use super::comparison::change_in_pass_rate;
use super::parts::{self, mark, sentence};
use crate::words::{self, list, run_comparison as of_runs};

const MOST_CASES: usize = 50;

pub fn run_comparison(runs: &RunComparison) -> Markup {
    let conclusion = runs.conclusion();
    let differences = of_runs::differences(runs);
    html! {
        section.card.verdict.(parts::tone(of_runs::status(conclusion))) {
            div.title { h1 { (of_runs::verdict(conclusion)) } span.faint { (of_runs::totals(runs)) } }
            @if differences.is_empty() {
                p.faint { "The skill, the tests, the model and the agent were the same." }
            } @else {
                p { "What differed: " (list(differences, 8)) "." }
            }
            @for (label, caveat) in runs.model_source.iter().filter_map(|it| words::run::model_caveat(*it)).take(1) {
                p { span.tag.open { (label) } " " (sentence(caveat)) }
            }
        }
        @for pool in &runs.pooled {
            section { h2 { (pool.suite) } div.card { (change_in_pass_rate(pool)) } }
        }
        @for suite in &runs.suites { (suite_change(suite)) }
    }
}

fn suite_change(suite: &SuiteChange) -> Markup {
    html! {
        section {
            h2 { (words::run::kind(suite.kind)) " " small { (suite.id) } }
            div.card {
                p { (sentence(&words::comparison::verdict(&suite.comparison))) }
                (change_in_pass_rate(&suite.comparison))
                (cases("Broken", Status::Fail, &suite.regressed))
                (cases("Fixed", Status::Pass, &suite.improved))
                ul.notes {
                    li { "One test’s change may be chance." }
                    @if !suite.unmatched_cases.is_empty() {
                        li { "Left out, as added, removed or edited: " (list(&suite.unmatched_cases, 8)) "." }
                    }
                }
            }
        }
    }
}

fn cases(heading: &str, status: Status, changes: &[CaseChange]) -> Markup {
    html! {
        @if !changes.is_empty() {
            h3 { (heading) " " small { (changes.len()) } }
            ul.checks.(heading.to_lowercase()) {
                @for CaseChange { prompt, passed, measured, .. } in changes.iter().take(MOST_CASES) {
                    li {
                        (mark(status))
                        div {
                            (parts::text(prompt))
                            div.faint.small {
                                "Passed " (passed.older) " of " (measured.older)
                                ", now " (passed.newer) " of " (measured.newer)
                            }
                        }
                    }
                }
            }
        }
    }
}
