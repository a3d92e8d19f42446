//! A skill's page: its newest results, its description and body, its tests and its history.

use std::collections::HashSet;
use std::panic::resume_unwind;

use maud::{Markup, html};
use skilltrial_core::{Form, Problem, SuiteKind};
use skilltrial_engine::test_hashes;
use skilltrial_history::{LatestResult, SkillHistory};
use skilltrial_html_report::{describe_tested_on, history_entries};
use skilltrial_report::html::{self as views, parts};
use skilltrial_report::words;

use super::run_links::RunLinks;
use super::test_list::Tests;
use super::{draft, reported, skill_editor, source};
use crate::app::App;
use crate::layout;
use crate::served_skill::ServedSkill;
use crate::web::{PageRequest, PageResult, url};

const MOST_FILE_LINKS: usize = 20;

pub fn page(app: &App, request: &PageRequest) -> PageResult {
    let served = ServedSkill::find(app, request)?;
    let history = SkillHistory::new(&app.runs.cache, &served.tested);
    let runs: Vec<_> = app.runs.cache.newest_first().collect();
    let open_tests = |kind| {
        let tests = Tests::open(
            app,
            &served,
            kind,
            history.latest_result(Some(kind), runs.iter().cloned()),
        );
        let card = tests.latest().map(|it| result_card(app, &served, kind, it));
        (tests, card)
    };
    // With thousands of tests, linting them takes as long as all the rest.
    let (linted, tests) = std::thread::scope(|scope| {
        let linting = scope.spawn(|| lint_tests_and_skill(&served));
        let tests = [SuiteKind::Trigger, SuiteKind::Task].map(open_tests);
        (linting.join(), tests)
    });
    let (mut test_problems, skill_problems) = linted.unwrap_or_else(|panic| resume_unwind(panic));

    let mut result_cards = Vec::new();
    let mut test_lists = Vec::new();
    for (tests, card) in tests {
        result_cards.extend(card);
        test_lists.push(tests.section(app, request, &served, &mut test_problems));
    }
    let run_href = |id: &str| Some(RunLinks(id).overview());
    let past_runs = history_entries(&history.timeline(runs), None, &run_href);

    let main = html! {
        (layout::crumbs(&[("Skills", "/")]))
        div.head { (title(&served)) (actions(&served)) }
        div.sides { @for card in result_cards { (card) } }
        div.columns {
            div {
                (skill_editor::section(app, &served, skill_problems))
                (draft::list(app, &served))
                @if !test_problems.is_empty() {
                    section {
                        h2 { "Lint of the tests" }
                        div.card { (layout::problems(app, test_problems)) }
                    }
                }
            }
            div {
                @for list in test_lists { (list) }
                (test_file_links(app, &served))
            }
        }
        (reported::section(&served.tested))
        (views::history(&past_runs))
    };
    layout::page(app, served.name(), main)
}

/// Lint's problems in the test files, and all its other problems.
fn lint_tests_and_skill(served: &ServedSkill) -> (Vec<Problem>, Vec<Problem>) {
    let test_files = served.tested.test_files();
    served.tested.lint().into_iter().partition(|problem| {
        let file = problem.file.as_deref();
        file.is_some_and(|file| test_files.contains(file))
    })
}

fn title(served: &ServedSkill) -> Markup {
    html! {
        h1 {
            (served.name()) " "
            @if served.skill().form == Form::Subagent { span.tag.none { "sub-agent" } " " }
            @if served.path != served.name() { small { (served.path) } }
        }
    }
}

/// The first step is to get tests, and from then on it is to run them.
fn actions(served: &ServedSkill) -> Markup {
    let href = |page| url(page, &[("path", &served.path)]);
    let tests = served.tested.counts();
    let has_tests = !served.suites().is_empty();
    let improving = html! {
        a href=(served.draft_href("design")) { "Draft more tests…" }
        @if tests.triggers > 0 { a href=(served.draft_href("optimize")) { "Optimise the description…" } }
        @if tests.tasks > 0 {
            a href=(served.draft_href("improve")) { "Improve the body…" }
            a href=(href("/parts")) { "See which parts matter, and trim" }
        }
    };
    let more = html! {
        a href=(href("/inbox")) { "Real requests" }
        @if has_tests { a href=(href("/floors")) { "Floors" } }
        a href=(href("/versions")) { "Versions" }
        a href=(href("/export")) { "Export" }
    };
    html! {
        div.actions {
            div #more { (layout::menu("More", more)) }
            @if has_tests {
                div #improve { (layout::menu("Improve", improving)) }
                a.button.primary href=(href("/plan")) data-key="r" { "Run tests… " kbd { "r" } }
            } @else {
                a.button.primary href=(served.draft_href("design")) { "Draft tests…" }
            }
        }
    }
}

/// Whether the tests of this kind are no longer those that the result is about.
fn have_tests_changed(
    app: &App,
    served: &ServedSkill,
    kind: SuiteKind,
    latest: &LatestResult,
) -> bool {
    let Ok(run) = app.runs.cache.load(&latest.run) else {
        return false;
    };
    let suites = served.suites().iter().filter(|suite| suite.kind == kind);
    let now: HashSet<_> = suites
        .flat_map(|it| test_hashes(it, &app.environment.cwd))
        .collect();
    let planned = &run.stored.manifest.plan.suites;
    let mut cases = latest
        .suites
        .iter()
        .filter_map(|&it| planned.get(it))
        .flat_map(|it| &it.cases);
    cases.any(|case| !now.contains(&case.hash))
}

fn result_card(app: &App, served: &ServedSkill, kind: SuiteKind, latest: &LatestResult) -> Markup {
    let mut changed = latest.changed_files.clone();
    if have_tests_changed(app, served, kind, latest) {
        changed.push("the tests".to_owned());
    }
    let is_out_of_date = latest.is_out_of_date();
    let plan = &latest.run.plan;
    html! {
        div.card.latest.alert[is_out_of_date].open[is_out_of_date] {
            div.title {
                h3 { (parts::mark(latest.status)) " " (words::run::kind(kind)) ": " (latest.tally) }
                @if is_out_of_date { span.tag.open { "out of date" } }
            }
            div.faint.small {
                a href=(RunLinks(&plan.id).overview()) { (parts::time(&plan.started_at)) }
                " · " (describe_tested_on(&latest.tested_on))
                @if !changed.is_empty() {
                    " · " (words::list(&changed, 3)) " changed since"
                }
            }
        }
    }
}

fn test_file_links(app: &App, served: &ServedSkill) -> Markup {
    let files = served.tested.test_files();
    html! {
        @if !files.is_empty() {
            p.faint.small.files {
                "Edit as text: "
                @for file in files.iter().take(MOST_FILE_LINKS) {
                    (source::link(app, served, file)) " "
                }
            }
        }
    }
}
