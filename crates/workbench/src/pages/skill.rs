//! A skill's page: its newest results, its description and body, its tests and its history.

use maud::{Markup, html};
use skilltrial_core::{Form, Problem, SuiteKind};
use skilltrial_history::{LatestResult, SkillHistory};
use skilltrial_html_report::{describe_tested_on, history_entries};
use skilltrial_report::html::{self as views, parts};
use skilltrial_report::words;

use super::run_links::RunLinks;
use super::{reported, skill_editor, source, test_list};
use crate::app::App;
use crate::layout;
use crate::served_skill::ServedSkill;
use crate::web::{PageRequest, PageResult, url};

const MOST_FILE_LINKS: usize = 20;

pub fn page(app: &App, request: &PageRequest) -> PageResult {
    let served = ServedSkill::find(app, request)?;
    let history = SkillHistory::new(&app.runs.cache, &served.tested);
    let runs: Vec<_> = app.runs.cache.newest_first().collect();
    let (mut test_problems, skill_problems) = lint_tests_and_skill(&served);

    let mut result_cards = Vec::new();
    let mut test_lists = Vec::new();
    for kind in [SuiteKind::Trigger, SuiteKind::Task] {
        let latest = history.latest_result(Some(kind), runs.iter().cloned());
        let latest = latest.as_ref();
        if let Some(latest) = latest {
            result_cards.push(result_card(kind, latest));
        }
        let list = test_list::section(app, request, &served, kind, latest, &mut test_problems);
        test_lists.push(list);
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

fn actions(served: &ServedSkill) -> Markup {
    let href = |page| url(page, &[("path", &served.path)]);
    let draft_href = |work| url("/drafts", &[("path", &served.path), ("work", work)]);
    let suites = served.suites();
    let has_triggers = suites.iter().any(|suite| suite.kind == SuiteKind::Trigger);
    html! {
        div.actions {
            a.button href=(href("/versions")) { "Versions" }
            a.button href=(href("/export")) { "Export" }
            a.button href=(draft_href("design")) { "Draft tests…" }
            @if has_triggers { a.button href=(draft_href("optimize")) { "Optimise description…" } }
            @if !suites.is_empty() {
                a.button.primary href=(href("/plan")) data-key="r" { "Run tests… " kbd { "r" } }
            }
        }
    }
}

fn result_card(kind: SuiteKind, latest: &LatestResult) -> Markup {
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
                @if is_out_of_date {
                    " · " (words::list(&latest.changed_files, 3)) " changed since"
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
