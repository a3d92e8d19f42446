//! An audit: one row for each skill, with its advice and the evidence for it.

use maud::{Markup, html};
use skilltrial_audit::{Audit, Row};

use super::parts::{self, sentence};
use crate::words::audit as words;

pub(super) fn section(audit: &Audit) -> Markup {
    let columns = words::columns(audit);
    html! {
        section {
            h2 { "Audit of skills" }
            div.card {
                p { strong { (words::headline(audit)) } }
                @for line in words::crowding(audit) { p { span.tag.open { "listing" } " " (line) } }
                @if let Some((heading, lines)) = words::model_change(audit, usize::MAX) {
                    h3 { (heading) }
                    ul { @for line in lines { li { (line) } } }
                }
                (parts::problems(&audit.problems))
                div.scroll {
                    table.rows {
                        thead {
                            tr {
                                th { "advice" } th { "skill" }
                                @for column in &columns { th.number.wide { (column.heading) } }
                            }
                        }
                        tbody {
                            @for (position, skill) in audit.rows.iter().enumerate() {
                                tr {
                                    (advice_and_name(skill, audit))
                                    @for column in &columns {
                                        td.number.wide { (column.cells[position]) }
                                    }
                                }
                            }
                        }
                    }
                }
                ul.notes { @for note in words::notes(audit) { li { (note) } } }
            }
        }
    }
}

fn advice_and_name(row: &Row, audit: &Audit) -> Markup {
    let advice = row.reason.advice();
    html! {
        td { span.tag.(parts::tone(words::status(advice))) { (words::label(advice)) } }
        td {
            details {
                summary { (parts::text(row.label())) }
                div.small { (sentence(&words::evidence(row, &audit.choice))) }
                @if let Some(command) = words::next_command(row, &audit.choice) {
                    div.small { code { (command) } }
                }
            }
        }
    }
}
