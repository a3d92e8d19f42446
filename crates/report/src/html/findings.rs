//! What the analysis of a run found, with its advice.

use maud::{Markup, html};
use skilltrial_summary::Finding;

use super::RunView;
use super::parts::{prose, sentence};

/// This many findings are in view. The others are folded away.
const MOST_IN_VIEW: usize = 4;
const MOST_FOLDED: usize = 200;

/// All the findings of a run, each with the name of its suite.
pub fn of_run(run: &RunView) -> Markup {
    let item =
        |finding: &Finding| html! { (describe(run, finding)) small.wide { (finding.suite) } };
    section(run.summary.findings.iter().map(item))
}

pub fn of_suite(run: &RunView, suite_id: &str) -> Markup {
    let all = run.summary.findings.iter();
    section(
        all.filter(|finding| finding.suite == suite_id)
            .map(|finding| describe(run, finding)),
    )
}

fn describe(run: &RunView, finding: &Finding) -> Markup {
    html! {
        div { (prose(&sentence(&finding.message))) }
        div.faint { (prose(&sentence(&(run.reword)(&finding.advice)))) }
    }
}

fn section(items: impl Iterator<Item = Markup>) -> Markup {
    let items: Vec<_> = items.take(MOST_IN_VIEW + MOST_FOLDED).collect();
    let (in_view, folded) = items.split_at(items.len().min(MOST_IN_VIEW));
    let list = |items: &[Markup]| {
        html! { ul.findings.paired { @for item in items { li { (item) } } } }
    };
    html! {
        @if !in_view.is_empty() {
            section {
                h2 { "What to look at" }
                div.card {
                    (list(in_view))
                    @if !folded.is_empty() {
                        details { summary { (folded.len()) " more" } (list(folded)) }
                    }
                }
            }
        }
    }
}
