//! A skill's body with each part's verdict in the margin, like a coverage report.

use maud::{Markup, html};
use skilltrial_ablation::{Coverage, PartResult, PartVerdict};
use skilltrial_history::coverage;
use skilltrial_report::html::coverage::{section, verdict};
use skilltrial_report::html::parts::{self, sentence};
use skilltrial_report::words::{coverage as words, number};

use crate::app::App;
use crate::layout;
use crate::served_skill::ServedSkill;
use crate::web::{PageRequest, PageResult};

pub fn page(app: &App, request: &PageRequest) -> PageResult {
    let served = ServedSkill::find(app, request)?;
    let stored = coverage::read(&served.tested)?;
    let current = stored.as_ref().filter(|it| it.is_current());
    let has_untested =
        current.is_some_and(|it| it.parts_with(PartVerdict::Untested).next().is_some());
    let main = html! {
        (served.crumbs())
        div.head {
            h1 { "Which parts matter" }
            div.actions {
                a.button.primary[current.is_none()] #measure href=(served.draft_href("ablate")) { "Measure the parts…" }
                @if has_untested {
                    a.button href=(served.draft_href("untested")) { "Draft tests for the untested…" }
                }
                @if current.is_some() { a.button.primary #trim href=(served.draft_href("trim")) { "Trim…" } }
            }
        }
        @match &stored {
            None => div.card.empty {
                p { "The parts have not been measured." }
                p.faint { "The tasks are run with parts of the skill left out, to see which they need." }
            },
            // The lines have moved, so only the outline can be shown.
            Some(coverage) if !coverage.changed.is_empty() => (section(coverage)),
            Some(coverage) => (annotated(coverage, &served.skill().text)),
        }
    };
    layout::page(app, &format!("Parts of {}", served.name()), main)
}

fn annotated(coverage: &Coverage, skill_text: &str) -> Markup {
    let lines = Vec::from_iter(skill_text.lines());
    html! {
        div.card {
            p { strong { (sentence(&words::headline(coverage))) } }
            p.faint { (words::setting(coverage)) }
            @for warning in words::warnings(coverage) {
                p { span.tag.open { "note" } " " (sentence(&warning)) }
            }
        }
        ol.card.flush.margins { @for part in &coverage.parts { (row(part, &lines)) } }
    }
}

fn row(part: &PartResult, lines: &[&str]) -> Markup {
    let own_lines = lines.get(part.first_line.saturating_sub(1)..part.last_line);
    let text = own_lines.filter(|_| !part.is_file).map(|it| it.join("\n"));
    html! {
        li.(parts::tone(words::status(part.verdict))) {
            div {
                (verdict(part)) " " small { (number::tokens(part.tokens as f64)) " tokens" }
                @if let Some(remark) = words::remark(part) { div.faint.small { (sentence(&remark)) } }
                @for check in part.checks.iter().filter(|check| check.confirmed) {
                    div.evidence { (parts::text(&words::affected_check(check))) }
                }
            }
            (parts::block(text.as_deref().unwrap_or(&part.title).trim_end()))
        }
    }
}
