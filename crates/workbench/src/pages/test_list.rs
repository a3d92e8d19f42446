//! A skill's tests of one kind, each with its newest result and its form.

use std::collections::BTreeSet;
use std::path::Path;

use maud::{Markup, html};
use skilltrial_core::text::count;
use skilltrial_core::{Case, Problem, SuiteKind};
use skilltrial_formats::edit::TestList;
use skilltrial_report::html::parts;
use skilltrial_report::words;

use super::source;
use super::test_form::{self, TestForm};
use super::test_result::Results;
use crate::app::App;
use crate::runs::LatestResult;
use crate::served_skill::ServedSkill;
use crate::web::{PageRequest, url};

const PAGE_SIZE: usize = 50;

enum TestRow<'a> {
    Editable(&'a TestList, usize),
    /// Of a format that is edited as text.
    Fixed(&'a Case, &'a Path),
}

/// Takes out of `problems` those that it shows beside a test.
pub fn section(
    app: &App,
    ask: &PageRequest,
    subject: &ServedSkill,
    kind: SuiteKind,
    standing: Option<&LatestResult>,
    problems: &mut Vec<Problem>,
) -> Markup {
    let suites: Vec<_> = subject
        .suites
        .iter()
        .filter(|suite| suite.kind == kind)
        .collect();
    let files: BTreeSet<_> = suites
        .iter()
        .filter(|it| TestList::can_edit(it))
        .map(|it| &*it.source.file)
        .collect();
    let open = |file| {
        TestList::open(
            &subject.file(app, &app.relative(file)).ok()?,
            &subject.skill,
        )
        .ok()
    };
    let lists: Vec<_> = files.into_iter().filter_map(open).collect();
    let mut rows = Vec::new();
    for list in &lists {
        rows.extend(
            (0..list.tests().len())
                .filter(|at| list.kind(*at) == kind)
                .map(|at| TestRow::Editable(list, at)),
        );
    }
    for suite in suites.iter().filter(|suite| {
        lists
            .iter()
            .all(|list| *list.file().path() != *suite.source.file)
    }) {
        rows.extend(
            suite
                .cases
                .iter()
                .map(|case| TestRow::Fixed(case, &suite.source.file)),
        );
    }
    let cases = || suites.iter().flat_map(|suite| &suite.cases);
    let loaded = standing.and_then(|standing| app.runs.load(&standing.run).ok());
    let view = loaded.as_ref().map(|loaded| loaded.view());
    let results = Results::new(standing.zip(view.as_ref()));

    let (name, is_task) = (words::run::kind(kind), kind == SuiteKind::Task);
    let field = name.to_lowercase();
    let page = ask
        .number(&field)
        .unwrap_or(0_usize)
        .min(rows.len().saturating_sub(1) / PAGE_SIZE);
    let page_href = |page: usize| {
        url(
            "/skill",
            &[("path", &subject.path), (&field, &page.to_string())],
        )
    };
    let then = page_href(page);
    let new_file = TestList::path_for(kind, &subject.skill, &subject.suites);
    let positives = cases()
        .filter(|case| case.should_trigger() == Some(true))
        .count();
    let mut row = |row: &TestRow| match *row {
        TestRow::Editable(list, position) => {
            let Some(test) = list.tests().get(position) else {
                return html! {};
            };
            let is_it = |case: &&Case| {
                case.prompt == test.prompt && case.source.line == list.line(position)
            };
            let result = results.of(cases().find(is_it));
            let own = problems
                .extract_if(.., |problem| test_form::is_about(problem, list, position))
                .collect();
            let slot = TestForm {
                subject,
                file: app.relative(list.file().path()),
                then: &then,
                saved: Some((position, test)),
            };
            let feedback = test_form::findings(own);
            html! {
                @if is_task {
                    li { (result.mark()) div { (result.task(&test.prompt)) details { summary { "Edit" } (slot.task()) } (feedback) } }
                } @else {
                    li { (result.mark()) div { (slot.trigger(feedback)) (result.trigger()) } }
                }
            }
        }
        TestRow::Fixed(case, file) => {
            let result = results.of(Some(case));
            html! {
                li { (result.mark()) div {
                    @if is_task { (result.task(&case.prompt)) } @else {
                        div.fixed {
                            (parts::text(&case.prompt)) " " span.tag.none { (words::hint::label(case.should_trigger() == Some(true))) }
                        }
                        (result.trigger())
                    }
                    small { "In " (source::link(app, subject, file)) }
                } }
            }
        }
    };
    let last_page = page_href(rows.len() / PAGE_SIZE);
    let new = TestForm {
        subject,
        file: app.relative(&new_file),
        then: &last_page,
        saved: None,
    };
    html! {
        section id=(field) {
            h2 {
                (name) " "
                small {
                    @if is_task { "does it do the job? " (count(rows.len(), "task")) } @else {
                        "does it fire when it should? " (positives) " should, " (cases().count() - positives) " should not"
                    }
                }
            }
            ul.card.flush.tests {
                @for it in rows.iter().skip(page * PAGE_SIZE).take(PAGE_SIZE) { (row(it)) }
                li.new {
                    div {
                        @if rows.is_empty() { p.faint { (advice(kind)) } }
                        @if is_task { details { summary { "Add a task" } (new.task()) } } @else { (new.trigger(html! {})) }
                    }
                }
            }
            (parts::pager(page, PAGE_SIZE, rows.len(), |page| Some(format!("{}#{field}", page_href(page)))))
        }
    }
}

fn advice(kind: SuiteKind) -> &'static str {
    match kind {
        SuiteKind::Trigger => {
            "Start with about ten requests that the skill is for, in the words that people use, and ten \
             near-misses: requests that sound alike and need something else."
        }
        SuiteKind::Task => {
            "Start with a few realistic requests, each with checks that anyone could verify from the output."
        }
    }
}
