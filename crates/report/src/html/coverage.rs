//! The result of `ablate`: the skill's outline, with each part's verdict.

use maud::{Markup, html};
use skilltrial_ablation::{Coverage, PartResult};

use super::parts::{self, prose, sentence};
use crate::words::{coverage as words, number};

pub fn section(coverage: &Coverage) -> Markup {
    html! {
        section {
            h2 { "Parts of " (coverage.skill) " " small { (parts::time(&coverage.measured_at)) } }
            div.card {
                p { strong { (sentence(&words::headline(coverage))) } }
                p.faint { (words::setting(coverage)) }
                @for warning in words::warnings(coverage) {
                    p { span.tag.open { "note" } " " (sentence(&warning)) }
                }
                div.scroll {
                    table.rows {
                        thead {
                            tr {
                                th { "Verdict" } th { "Part" }
                                th.number.wide { "Lines" } th.number { "Tokens" }
                            }
                        }
                        tbody { @for part in &coverage.parts { (row(part)) } }
                    }
                }
                ul.notes { @for note in words::notes(coverage) { li { (prose(&note)) } } }
            }
        }
    }
}

pub fn verdict(part: &PartResult) -> Markup {
    html! { span.tag.(parts::tone(words::status(part.verdict))) { (part.verdict.label()) } }
}

fn row(part: &PartResult) -> Markup {
    html! {
        tr {
            td { (verdict(part)) }
            td {
                (parts::text(&part.title))
                @if let Some(remark) = words::remark(part) { div.faint.small { (sentence(&remark)) } }
                @for check in &part.checks {
                    div.evidence {
                        (parts::text(&words::affected_check(check)))
                        @if let Some(trial) = &check.trial {
                            div.faint.small { (prose(&sentence(&words::example(trial)))) }
                        }
                    }
                }
            }
            td.number.wide.faint { (words::place(part)) }
            td.number { (number::tokens(part.tokens as f64)) }
        }
    }
}
