//! A skill's tests of one kind, each with its newest result and its form.

use std::collections::BTreeSet;
use std::path::Path;

use maud::{Markup, html};
use skilltrial_core::text::count;
use skilltrial_core::{Case, Problem, Suite, SuiteKind};
use skilltrial_formats::edit::TestList;
use skilltrial_history::LatestResult;
use skilltrial_html_report::run_view;
use skilltrial_report::html::parts;
use skilltrial_report::words;

use super::source;
use super::test_form::{self, TestForm};
use super::test_result::ResultsByPrompt;
use crate::app::App;
use crate::served_skill::ServedSkill;
use crate::web::{PageRequest, url};

const PAGE_SIZE: usize = 50;

/// A skill's tests of one kind.
pub struct Tests {
    kind: SuiteKind,
    /// The test files that forms can edit. The tests of one that cannot be opened are read-only.
    editable: Vec<TestList>,
    latest: Option<LatestResult>,
}

impl Tests {
    pub fn open(
        app: &App,
        served: &ServedSkill,
        kind: SuiteKind,
        latest: Option<LatestResult>,
    ) -> Self {
        let suites = || served.suites().iter().filter(|suite| suite.kind == kind);
        let editable = suites().filter(|suite| TestList::can_edit(suite));
        let files: BTreeSet<&Path> = editable.map(|suite| &*suite.source.file).collect();
        let open = |file| {
            let path = served.editable_file(app, &app.relative(file)).ok()?;
            TestList::open(&path, served.skill()).ok()
        };
        let has_tests = suites().any(|suite| !suite.cases.is_empty());
        Self {
            kind,
            editable: files.into_iter().filter_map(open).collect(),
            latest: if has_tests { latest } else { None },
        }
    }

    /// Their newest result. There is none once they are all removed.
    pub fn latest(&self) -> Option<&LatestResult> {
        self.latest.as_ref()
    }

    /// Their section of the skill's page. It takes out of `problems` those that it shows beside a test.
    pub fn section(
        &self,
        app: &App,
        request: &PageRequest,
        served: &ServedSkill,
        problems: &mut Vec<Problem>,
    ) -> Markup {
        let kind = self.kind;
        let run = self
            .latest()
            .and_then(|latest| app.runs.cache.load(&latest.run).ok());
        let view = run.as_deref().map(run_view);
        let results = match (self.latest(), &view) {
            (Some(latest), Some(view)) => ResultsByPrompt::new(latest, view),
            _ => ResultsByPrompt::default(),
        };
        let suites = served.suites().iter();
        let section = TestSection {
            app,
            served,
            kind,
            id: words::run::kind(kind).to_lowercase(),
            suites: suites.filter(|suite| suite.kind == kind).collect(),
            results,
        };
        let page = request.number(&section.id).unwrap_or(0);
        section.render(&self.editable, page, problems)
    }
}

struct TestSection<'a> {
    app: &'a App,
    served: &'a ServedSkill,
    kind: SuiteKind,
    /// The section's id in the HTML. It also names the field of the URL that holds its page number.
    id: String,
    suites: Vec<&'a Suite>,
    results: ResultsByPrompt<'a>,
}

enum TestRow<'a> {
    /// A test that has a form, by its position in its list.
    Editable(&'a TestList, usize),
    /// A test in a file whose format is only edited as text.
    ReadOnly(&'a Case, &'a Path),
}

impl<'a> TestSection<'a> {
    fn render(&self, lists: &[TestList], page: usize, problems: &mut Vec<Problem>) -> Markup {
        let rows = self.rows(lists);
        let page = page.min(rows.len().saturating_sub(1) / PAGE_SIZE);
        let this_page = self.page_href(page);
        let pager_href = |page| Some(format!("{}#{}", self.page_href(page), self.id));
        html! {
            section id=(self.id) {
                h2 { (words::run::kind(self.kind)) " " small { (self.subtitle(rows.len())) } }
                ul.card.flush.tests {
                    @for row in rows.iter().skip(page * PAGE_SIZE).take(PAGE_SIZE) {
                        @match *row {
                            TestRow::Editable(list, position) => {
                                (self.editable_row(list, position, &this_page, problems))
                            }
                            TestRow::ReadOnly(case, file) => (self.read_only_row(case, file)),
                        }
                    }
                    (self.new_test_row(rows.len()))
                }
                (parts::pager(page, PAGE_SIZE, rows.len(), pager_href))
            }
        }
    }

    fn rows<'r>(&'r self, lists: &'r [TestList]) -> Vec<TestRow<'r>> {
        let mut rows = Vec::new();
        for list in lists {
            for position in 0..list.tests().len() {
                if list.kind(position) == self.kind {
                    rows.push(TestRow::Editable(list, position));
                }
            }
        }
        for suite in &self.suites {
            let file = &*suite.source.file;
            if lists.iter().all(|list| list.file().path() != file) {
                rows.extend(suite.cases.iter().map(|case| TestRow::ReadOnly(case, file)));
            }
        }
        rows
    }

    fn subtitle(&self, row_count: usize) -> String {
        match self.kind {
            SuiteKind::Task => format!("does it do the job? {}", count(row_count, "task")),
            SuiteKind::Trigger => {
                let should_fire = |case: &&Case| case.should_trigger() == Some(true);
                let positives = self.cases().filter(should_fire).count();
                let negatives = self.cases().count() - positives;
                format!("does it fire when it should? {positives} should, {negatives} should not")
            }
        }
    }

    fn editable_row(
        &self,
        list: &TestList,
        position: usize,
        return_to: &str,
        problems: &mut Vec<Problem>,
    ) -> Markup {
        let Some(test) = list.tests().get(position) else {
            return html! {};
        };
        let case = self
            .cases()
            .find(|case| case.prompt == test.prompt && case.source.line == list.line(position));
        let result = self.results.of(case, &self.app.environment.cwd);
        let is_own = |problem: &mut Problem| test_form::is_about_test(problem, list, position);
        let feedback = test_form::lint_findings(problems.extract_if(.., is_own).collect());
        let form = TestForm {
            skill_path: &self.served.path,
            file: self.app.relative(list.file().path()),
            return_to,
            saved: Some((position, test)),
            twins_before: list.tests()[..position]
                .iter()
                .filter(|it| *it == test)
                .count(),
        };
        let content = match self.kind {
            SuiteKind::Trigger => html! { (form.trigger(feedback)) (result.trigger_evidence()) },
            SuiteKind::Task => html! {
                (result.task_with_checks(&test.prompt))
                details { summary { "Edit" } (form.task()) }
                (feedback)
            },
        };
        html! { li { (result.mark()) div { (content) } } }
    }

    fn read_only_row(&self, case: &Case, file: &Path) -> Markup {
        let result = self.results.of(Some(case), &self.app.environment.cwd);
        let content = match self.kind {
            SuiteKind::Trigger => {
                let label = words::hint::label(case.should_trigger() == Some(true));
                html! {
                    div.fixed { (parts::text(&case.prompt)) " " span.tag.none { (label) } }
                    (result.trigger_evidence())
                }
            }
            SuiteKind::Task => result.task_with_checks(&case.prompt),
        };
        html! {
            li {
                (result.mark())
                div { (content) small { "In " (source::link(self.app, self.served, file)) } }
            }
        }
    }

    fn new_test_row(&self, row_count: usize) -> Markup {
        let file = TestList::path_for(self.kind, self.served.skill(), self.served.suites());
        let form = TestForm {
            skill_path: &self.served.path,
            file: self.app.relative(&file),
            // The new test will be the last, so saving leads to the page that it will be on.
            return_to: &self.page_href(row_count / PAGE_SIZE),
            saved: None,
            twins_before: 0,
        };
        html! {
            li.new {
                div {
                    @if row_count == 0 { p.faint { (advice_on_first_tests(self.kind)) } }
                    @match self.kind {
                        SuiteKind::Trigger => (form.trigger(html! {})),
                        SuiteKind::Task => details { summary { "Add a task" } (form.task()) },
                    }
                }
            }
        }
    }

    fn cases(&self) -> impl Iterator<Item = &'a Case> {
        self.suites.iter().flat_map(|suite| &suite.cases)
    }

    fn page_href(&self, page: usize) -> String {
        let fields = [("path", &*self.served.path), (&self.id, &page.to_string())];
        url("/skill", &fields)
    }
}

fn advice_on_first_tests(kind: SuiteKind) -> &'static str {
    match kind {
        SuiteKind::Trigger => {
            "Start with about ten requests that the skill is for, in the words that people use, \
             and ten near-misses: requests that sound alike and need something else."
        }
        SuiteKind::Task => {
            "Start with a few realistic requests, each with checks that anyone could verify from \
             the output."
        }
    }
}
