//! The first page: the audit of the project's skills and sub-agents, the most pressing first.

use maud::{Markup, html};
use skilltrial_core::text::count;
use skilltrial_project::Project;
use skilltrial_report::words;

use super::{audit_table, versions};
use crate::app::App;
use crate::layout;
use crate::web::{PageRequest, PageResult, url};

/// With more skills than this, the page offers a field to filter them.
const MOST_SKILLS_WITHOUT_FILTER: usize = 5;
/// With more errors than this, their list starts out closed.
const MOST_ERRORS_SHOWN_OPEN: usize = 3;

pub fn page(app: &App, _: &PageRequest) -> PageResult {
    let project = app.project();
    let skill_count = project.skills().len();
    let main = html! {
        div.head {
            h1 { "Skills " small { (skill_count) } }
            div.actions {
                @if skill_count > MOST_SKILLS_WITHOUT_FILTER {
                    input type="search" placeholder="Filter  /" aria-label="Filter the skills"
                        data-filter data-key="/";
                }
                a.button href="/import" { "Import" }
                @if !project.suites().is_empty() {
                    a.button.primary href="/plan" { "Run all tests…" }
                }
            }
        }
        (errors(app, &project))
        @if skill_count == 0 { (no_skills()) } @else { (audit_table::section(app, &project)) }
        (suites_without_skill(&project))
        (deleted_skills(app))
    };
    layout::page(app, "Skills", main)
}

fn errors(app: &App, project: &Project) -> Markup {
    let problems = project.problems().iter();
    let errors: Vec<_> = problems
        .filter(|problem| problem.is_error())
        .cloned()
        .collect();
    html! {
        @if !errors.is_empty() {
            details.card.alert.fail open[errors.len() <= MOST_ERRORS_SHOWN_OPEN] {
                summary { (count(errors.len(), "error")) " in the project's files" }
                (layout::problems(app, errors))
            }
        }
    }
}

fn no_skills() -> Markup {
    html! {
        div.card.empty {
            p { "No skill is here yet." }
            p.faint {
                a href="/import" { "Import one" } ", or put a folder with a " code { "SKILL.md" } " here."
            }
        }
    }
}

fn deleted_skills(app: &App) -> Markup {
    let deleted = versions::of_deleted_skills(app);
    html! {
        @if !deleted.is_empty() {
            p.faint.files #deleted {
                "Deleted, with versions to restore: "
                @for version in &deleted {
                    a href=(url("/versions", &[("path", &version.path)])) { (version.skill) } " "
                }
            }
        }
    }
}

fn suites_without_skill(project: &Project) -> Markup {
    let suites = project.suites().iter();
    let ids: Vec<_> = suites
        .filter(|suite| suite.skill.is_none())
        .map(|suite| &suite.id)
        .collect();
    html! {
        @if !ids.is_empty() {
            p.faint {
                "Running all tests also runs those that belong to no one skill: "
                (words::list(ids, 8)) "."
            }
        }
    }
}
