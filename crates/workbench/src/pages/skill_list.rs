//! The project's skills and sub-agents, each with its tests and newest results.

use std::collections::HashMap;

use maud::{Markup, html};
use skilltrial_core::text::{count, one_line, shorten};
use skilltrial_core::{Form, Problem, Suite, SuiteKind};
use skilltrial_report::html::parts;
use skilltrial_report::words;

use crate::app::App;
use crate::layout;
use crate::runs::{LatestResult, Owner};
use crate::web::{PageResult, url};

pub fn page(app: &App) -> PageResult {
    let (project, runs) = (app.project(), Vec::from_iter(app.runs.newest_first()));
    let (mut suites, mut names) = (HashMap::<_, Vec<&Suite>>::new(), HashMap::<_, usize>::new());
    for suite in &project.suites {
        suites
            .entry(suite.skill.as_ref().map(|skill| &skill.dir))
            .or_default()
            .push(suite);
    }
    let mut skills: Vec<_> = project.skills.iter().collect();
    skills.sort_by_key(|skill| &skill.name);
    skills
        .iter()
        .for_each(|skill| *names.entry(&skill.name).or_default() += 1);
    let rows: Vec<_> = (skills.iter())
        .map(|skill| {
            let suites = suites.remove(&Some(&skill.dir)).unwrap_or_default();
            let owner = Owner {
                skill,
                suites,
                has_namesake: names.get(&skill.name) > Some(&1),
            };
            row(
                app,
                &owner,
                &[SuiteKind::Trigger, SuiteKind::Task]
                    .map(|kind| (kind, app.runs.standing(&owner, kind, &runs))),
            )
        })
        .collect();
    let shared = suites.remove(&None).unwrap_or_default();
    let errors: Vec<Problem> = project
        .problems
        .iter()
        .filter(|problem| problem.is_error())
        .cloned()
        .collect();
    let main = html! {
        div.head {
            h1 { "Skills " small { (skills.len()) } }
            div.actions {
                @if skills.len() > 5 {
                    input type="search" placeholder="Filter  /" aria-label="Filter the skills" data-filter data-key="/";
                }
                a.button href="/import" { "Import" }
                @if !project.suites.is_empty() { a.button.primary href="/plan" { "Run all tests…" } }
            }
        }
        @if !errors.is_empty() {
            details.card.alert.fail open[errors.len() <= 3] {
                summary { (count(errors.len(), "error")) " in the project's files" }
                (parts::problems(&app.tidy(errors)))
            }
        }
        @if skills.is_empty() {
            div.card.empty {
                p { "No skill is here yet." }
                p.faint { "Start the workbench in a folder that holds a " code { "SKILL.md" } ", or get an example with " code { "skilltrial demo" } "." }
            }
        } @else {
            div.card.flush {
                table.rows.skills {
                    thead { tr { th { "Skill" } th { "Triggers" } th { "Tasks" } th.wide { "Newest run" } } }
                    tbody { @for row in rows { (row) } }
                }
            }
        }
        @if !shared.is_empty() {
            p.faint { "Running all tests also runs those that belong to no one skill: " (words::list(shared.iter().map(|it| &it.id), 8)) "." }
        }
    };
    layout::page(app, "Skills", main)
}

fn row(app: &App, owner: &Owner, standings: &[(SuiteKind, Option<LatestResult>); 2]) -> Markup {
    let (skill, path) = (owner.skill, app.relative(&owner.skill.dir));
    let known = || {
        standings
            .iter()
            .filter_map(|(_, standing)| standing.as_ref())
    };
    html! {
        tr data-item {
            td {
                a href=(url("/skill", &[("path", &path)])) { strong { (skill.name) } }
                @if skill.form == Form::Subagent { " " span.tag.none { "sub-agent" } }
                @if owner.has_namesake { " " small { (path) } }
                @if known().any(|standing| !standing.changed.is_empty()) { " " span.tag.open { "out of date" } }
                div.faint.small.clipped dir="auto" { (shorten(&one_line(&skill.description), 160)) }
            }
            @for (kind, standing) in standings {
                @let tests: usize = owner.suites.iter().filter(|it| it.kind == *kind).map(|it| it.cases.len()).sum();
                td {
                    @match standing {
                        Some(standing) => {
                            div.stale[!standing.changed.is_empty()] { (parts::mark(standing.status)) " " (standing.tally.words()) }
                            @if tests != standing.tally.tests { small { (count(tests, "test")) " now" } }
                        }
                        None if tests > 0 => { (count(tests, "test")) " " small { "not run" } }
                        None => span.faint { "none" },
                    }
                }
            }
            td.wide {
                @if let Some(newest) = known().max_by_key(|standing| &standing.run.id) {
                    a href=(newest.run.href()) { (parts::time(&newest.run.head.started_at)) }
                    div.faint.small { (newest.setting) }
                }
            }
        }
    }
}
