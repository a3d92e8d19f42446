//! The first page: the project's skills and sub-agents, each with its newest results.

use std::sync::Arc;

use maud::{Markup, html};
use skilltrial_core::text::{count, one_line, shorten};
use skilltrial_core::{Form, Skill, Suite, SuiteKind, TestCounts};
use skilltrial_history::{CachedRun, LatestResult, SkillHistory};
use skilltrial_html_report::describe_tested_on;
use skilltrial_project::Project;
use skilltrial_report::html::parts;
use skilltrial_report::words;

use super::run_links::RunLinks;
use super::versions;
use crate::app::App;
use crate::layout;
use crate::served_skill::skill_href;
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
        @if skill_count == 0 { (no_skills()) } @else { (table(app, &project)) }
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

fn table(app: &App, project: &Project) -> Markup {
    let runs: Vec<_> = app.runs.cache.newest_first().collect();
    let mut skills = project.skills_with_suites();
    skills.sort_by_key(|(skill, _)| &skill.name);
    html! {
        div.card.flush {
            table.rows.skills {
                thead {
                    tr { th { "Skill" } th { "Triggers" } th { "Tasks" } th.wide { "Newest run" } }
                }
                tbody {
                    @for (skill, suites) in &skills { (row(app, project, skill, suites, &runs)) }
                }
            }
        }
    }
}

fn row(
    app: &App,
    project: &Project,
    skill: &Skill,
    suites: &[&Suite],
    runs: &[Arc<CachedRun>],
) -> Markup {
    let history = SkillHistory::in_project(&app.runs.cache, project, skill, suites);
    let triggers = history.latest_result(Some(SuiteKind::Trigger), runs.iter().cloned());
    let tasks = history.latest_result(Some(SuiteKind::Task), runs.iter().cloned());
    let results = || triggers.iter().chain(&tasks);
    let newest = results().max_by_key(|result| &result.run.plan.id);
    let counts = TestCounts::of(suites.iter().copied());
    let path = app.relative(&skill.dir);
    html! {
        tr data-item {
            td {
                a href=(skill_href(&path)) { strong { (skill.name) } }
                @if skill.form == Form::Subagent { " " span.tag.none { "sub-agent" } }
                @if project.has_namesake(skill) { " " small { (path) } }
                @if results().any(LatestResult::is_out_of_date) {
                    " " span.tag.open { "out of date" }
                }
                div.faint.small.clipped dir="auto" { (shorten(&one_line(&skill.description), 160)) }
            }
            td { (result_cell(triggers.as_ref(), counts.triggers)) }
            td { (result_cell(tasks.as_ref(), counts.tasks)) }
            td.wide { @if let Some(newest) = newest { (run_cell(newest)) } }
        }
    }
}

/// `test_count` is the number of such tests that the skill has now.
fn result_cell(latest: Option<&LatestResult>, test_count: usize) -> Markup {
    match latest {
        _ if test_count == 0 => html! { span.faint { "none" } },
        Some(latest) => html! {
            div.stale[latest.is_out_of_date()] { (parts::mark(latest.status)) " " (latest.tally) }
            @if test_count != latest.tally.tests { small { (count(test_count, "test")) " now" } }
        },
        None => html! { (count(test_count, "test")) " " small { "not run" } },
    }
}

fn run_cell(latest: &LatestResult) -> Markup {
    let plan = &latest.run.plan;
    html! {
        a href=(RunLinks(&plan.id).overview()) { (parts::time(&plan.started_at)) }
        div.faint.small { (describe_tested_on(&latest.tested_on)) }
    }
}
