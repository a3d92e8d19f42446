//! One row for each skill, with its figures, its advice and a button that follows that advice.

use std::collections::HashMap;

use maud::{Markup, html};
use skilltrial_audit::{Advice, Reason, Row};
use skilltrial_core::text::{one_line, shorten};
use skilltrial_core::{Form, Skill};
use skilltrial_project::Project;
use skilltrial_report::html::parts::{self, sentence};
use skilltrial_report::words::audit as words;

use crate::app::App;
use crate::layout;
use crate::served_skill::skill_href;
use crate::web::url;

const LONGEST_DESCRIPTION: usize = 160;

pub fn section(app: &App, project: &Project) -> Markup {
    let mut audit = app.audit(project);
    // The page has already shown the errors in the project's files.
    let is_shown = |message: &String| project.errors().any(|error| error.message == *message);
    audit.problems.retain(|problem| !is_shown(&problem.message));
    let skills = project.skills().iter();
    let skills: HashMap<_, _> = skills.map(|it| (app.relative(&it.dir), it)).collect();
    let has_results = audit.rows.iter().any(|row| row.runs().next().is_some());
    // Until something has run, figures would only stand between a newcomer and the first step.
    let columns = if has_results {
        words::columns(&audit)
    } else {
        Vec::new()
    };
    html! {
        (layout::problems(app, audit.problems.clone()))
        div.card.flush.scroll {
            table.rows.skills {
                thead {
                    tr {
                        th { "Skill" }
                        @for column in &columns { th.number.wide { (column.heading) } }
                        th { "Advice" }
                    }
                }
                tbody {
                    @for (position, row) in audit.rows.iter().enumerate() {
                        tr data-item {
                            td { @if let Some(skill) = skills.get(&row.path) { (name(row, skill)) } }
                            @for column in &columns { td.number.wide { (figure(&column.cells[position])) } }
                            td.advice {
                                // Without any test there is nothing to run, so this is the first step.
                                @let is_first_step = position == 0 && project.suites().is_empty();
                                (advice(row, &words::evidence(row, &audit.choice), is_first_step))
                            }
                        }
                    }
                }
            }
        }
        @if has_results {
            ul.notes { @for note in words::notes(&audit) { li { (note) } } }
        }
    }
}

fn name(row: &Row, skill: &Skill) -> Markup {
    html! {
        a href=(skill_href(&row.path)) { strong { (row.name) } }
        @if skill.form == Form::Subagent { " " span.tag.none { "sub-agent" } }
        @if row.label() != row.name { " " small { (row.path) } }
        @if row.out_of_date { " " span.tag.open { "out of date" } }
        div.faint.small.clipped dir="auto" {
            (shorten(&one_line(&skill.description), LONGEST_DESCRIPTION))
        }
    }
}

/// An interval goes below its value, which leaves room for the advice.
fn figure(cell: &str) -> Markup {
    let (value, interval) = cell.split_at(cell.find(" (").unwrap_or(cell.len()));
    html! { (value) div.faint.small { (interval) } }
}

fn advice(row: &Row, evidence: &str, is_first_step: bool) -> Markup {
    let advice = row.reason.advice();
    html! {
        div {
            div {
                span.tag.(parts::tone(words::status(advice))) { (words::label(advice)) }
                div.faint.small { (sentence(evidence)) }
            }
            @if let Some((label, href)) = next_step(row) {
                a.button.primary[is_first_step] href=(href) { (label) }
            }
        }
    }
}

/// The label and the address of the button that follows the row's advice.
fn next_step(row: &Row) -> Option<(&'static str, String)> {
    let draft = |work| url("/drafts", &[("path", &row.path), ("work", work)]);
    let run = |fresh| {
        let fields = [
            ("path", &*row.path),
            ("against", "without-skill"),
            ("fresh", fresh),
        ];
        url("/plan", &fields)
    };
    match (row.reason, row.reason.advice()) {
        (_, Advice::Keep) => None,
        (Reason::TooFewTasks | Reason::FiringInDoubt, _) | (_, Advice::WriteTests) => {
            Some(("Draft tests…", draft("design")))
        }
        (_, Advice::Retune) if row.tests.triggers == 0 => Some(("Draft tests…", draft("design"))),
        (_, Advice::Retune | Advice::Merge) => Some(("Optimise…", draft("optimize"))),
        (_, Advice::Revise) => Some(("Improve…", draft("improve"))),
        (_, Advice::Retire) => Some(("Measure the parts…", draft("ablate"))),
        (Reason::AddsNothingUnconfirmed, _) => Some(("Run afresh…", run("on"))),
        (Reason::TooFewTrials | Reason::BareModelCaughtUp, _) => {
            Some(("Run more trials…", run("") + "&only=tasks&repeats=10"))
        }
        (_, Advice::Measure) => Some(("Run tests…", run(""))),
    }
}
