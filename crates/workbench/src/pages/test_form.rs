//! The forms of a trigger test and of a task, and what saving them does.

use maud::{Markup, html};
use skilltrial_core::{Code, Problem, Source, SuiteKind};
use skilltrial_formats::edit::{EDITED_ELSEWHERE, Statement, Test, TestList};
use skilltrial_report::html::parts;
use skilltrial_report::words::hint;

use crate::app::{App, lock};
use crate::layout::{self, text_area};
use crate::served_skill::ServedSkill;
use crate::web::{PageError, PageRequest, PageResult, hidden_fields, redirect};

/// The place of a test, or of a new one.
pub struct TestForm<'a> {
    pub subject: &'a ServedSkill,
    pub file: String,
    /// Where to go after saving.
    pub then: &'a str,
    pub saved: Option<(usize, &'a Test)>,
}

/// A form names its test by what it was, so that edits to other tests of the file do not get in its way.
fn fingerprint(test: &Test) -> String {
    blake3::hash(format!("{test:?}").as_bytes())
        .to_hex()
        .chars()
        .take(16)
        .collect()
}

impl TestForm<'_> {
    fn form(&self, kind: &str, fields: Markup, feedback: Markup) -> Markup {
        let (position, was) = self
            .saved
            .map(|(at, test)| (at.to_string(), fingerprint(test)))
            .unwrap_or_default();
        html! {
            form.(kind) id={ (kind) "-" (if was.is_empty() { "new" } else { &was }) } method="post" action="/test" data-lint {
                (hidden_fields(&[("path", &self.subject.path), ("file", &self.file), ("then", self.then), ("kind", kind)]))
                (hidden_fields(&[("position", &position), ("was", &was)]))
                (fields)
                div.feedback aria-live="polite" { (feedback) }
            }
        }
    }

    pub fn trigger(&self, feedback: Markup) -> Markup {
        let fields = html! {
            @if let Some((_, test)) = self.saved {
                (text_area("prompt", "Request", "", &test.prompt))
                button.primary.unsaved { "Save" }
                select name="label" aria-label="What the skill should do" data-saves {
                    @for (value, fires) in [("yes", true), ("no", false)] {
                        option value=(value) selected[test.should_trigger == Some(fires)] { (hint::label(fires)) }
                    }
                }
                button.quiet name="intent" value="remove" aria-label="Remove" title="Remove" data-confirm="Remove this test?" { "×" }
            } @else {
                (text_area("prompt", "New request", "A request, as a user would put it", ""))
                button name="label" value="yes" { "+ Should fire" }
                button name="label" value="no" { "+ Near-miss" }
            }
        };
        self.form("trigger", fields, feedback)
    }

    pub fn task(&self) -> Markup {
        let (blank, new_check) = (Test::default(), Statement::default());
        let test = self.saved.map_or(&blank, |(_, test)| test);
        let fields = html! {
            label { "Request" (text_area("prompt", "Request", "A realistic task, with the details that it needs", &test.prompt)) }
            label { "Expected result" (text_area("expected", "Expected result", "What a good result looks like", &test.expected_output)) }
            label {
                "Files " small { "one path a line, from the skill's folder" }
                (text_area("files", "Files", "evals/files/input.pdf", &test.files.join("\n")))
            }
            fieldset {
                legend { "Checks " small { "empty one to remove it" } }
                @for check in test.checks.iter().chain([&new_check]) {
                    div.check {
                        (hidden_fields(&[("check-was", &check.was.map(|was| was.to_string()).unwrap_or_default())]))
                        @if let Some(list) = &check.list { span.tag.none { (list) } }
                        (text_area("check", "Check", "Something that anyone could verify", &check.text))
                        label title="Only a person can judge it. It stays pending until you do." {
                            input type="checkbox" name="check-by-person" checked[check.by_person]; " person"
                        }
                    }
                }
            }
            div.actions {
                button.primary { @if self.saved.is_some() { "Save" } @else { "Add task" } }
                @if self.saved.is_some() { button name="intent" value="remove" data-confirm="Remove this task?" { "Remove" } }
                span.unsaved { "Not saved yet" }
            }
        };
        self.form("task", fields, html! {})
    }
}

/// Whether it lies on lines that are this test's alone.
pub fn is_about(problem: &Problem, list: &TestList, position: usize) -> bool {
    let (start, next) = (list.line(position), list.line(position + 1));
    let is_apart = start > Some(1)
        && position
            .checked_sub(1)
            .is_none_or(|before| list.line(before) < start);
    let is_within = problem.line >= start && (next.is_none() || problem.line < next);
    problem.file.as_deref() == Some(list.file().path()) && is_apart && is_within
}

/// Beside their test, they need no file and line.
pub fn findings(problems: Vec<Problem>) -> Markup {
    parts::problems(&Vec::from_iter(problems.into_iter().map(|problem| {
        Problem {
            file: None,
            ..problem
        }
    })))
}

pub fn save(app: &App, ask: &PageRequest) -> PageResult {
    let subject = ServedSkill::find(app, ask)?;
    let _writing = lock(&app.writing);
    let mut list = TestList::open(&subject.file(app, ask.field("file"))?, &subject.skill)?;
    let position = Some(ask.field("was"))
        .filter(|was| !was.is_empty())
        .map(|was| find(&list, was, ask))
        .transpose()?;
    let test = edited(
        ask,
        position
            .and_then(|position| list.tests().get(position))
            .cloned()
            .unwrap_or_default(),
    );
    let (is_lint, is_removal) = (
        ask.field("intent") == "lint",
        ask.field("intent") == "remove",
    );
    if is_lint && test.prompt.trim().is_empty() {
        return layout::notice(html! {});
    }
    match position {
        Some(position) if is_removal => list.remove(position)?,
        Some(position) => list.change(position, &test)?,
        None => list.add(&test)?,
    }
    if is_lint {
        return layout::notice(findings(lint(app, &subject, &list, &test)));
    }
    let is_unchecked =
        test.should_trigger.is_none() && test.checks.is_empty() && test.expected_output.is_empty();
    if position.is_none() && is_unchecked {
        return Err(Problem::error(Code::NoChecks, "the task checks nothing")
            .remedy("give it a check or an expected result")
            .into());
    }
    list.save()?;
    let is_own = |then: &&str| {
        then.starts_with("/skill?") && then.bytes().all(|byte| byte.is_ascii_graphic())
    };
    redirect(
        Some(ask.field("then"))
            .filter(is_own)
            .unwrap_or(&subject.href()),
    )
}

fn find(list: &TestList, was: &str, ask: &PageRequest) -> Result<usize, PageError> {
    let is_it = |position: &usize| {
        list.tests()
            .get(*position)
            .is_some_and(|test| fingerprint(test) == was)
    };
    ask.number("position")
        .into_iter()
        .chain(0..list.tests().len())
        .find(is_it)
        .ok_or_else(|| {
            // A task's form does not hold all of it, such as which checks are negated, so it cannot stand for a new one.
            let is_whole = ask.field("kind") == "trigger";
            let keep = if is_whole {
                "keep yours as a test of its own, or"
            } else {
                "copy what you need of yours, then"
            };
            let problem = Problem::error(
                EDITED_ELSEWHERE,
                "this test was changed or removed elsewhere, so nothing was saved",
            )
            .at(&Source::file(list.file().path()))
            .remedy(format!("{keep} discard it and see the file as it is now"));
            let more = html! {
                div.actions {
                    @if is_whole { button name="was" value="" { "Add mine as a new test" } }
                    a.button href="" data-discard { "Discard mine" }
                }
            };
            PageError {
                more,
                ..problem.into()
            }
        })
}

/// Text that differs only in what a browser does to it stays as it was.
fn take(field: &mut String, written: &str) {
    if field.replace("\r\n", "\n").trim() != written.trim() {
        *field = written.trim().to_owned();
    }
}

fn edited(ask: &PageRequest, mut test: Test) -> Test {
    take(&mut test.prompt, ask.field("prompt"));
    if ask.field("kind") == "trigger" {
        return Test {
            should_trigger: Some(ask.field("label") != "no"),
            ..test
        };
    }
    take(&mut test.expected_output, ask.field("expected"));
    test.files = ask
        .field("files")
        .lines()
        .map(str::trim)
        .filter(|it| !it.is_empty())
        .map(str::to_owned)
        .collect();
    let old = std::mem::take(&mut test.checks);
    for (name, value) in &ask.fields {
        match (name.as_str(), test.checks.last_mut()) {
            ("check-was", _) => {
                let check = value
                    .parse()
                    .ok()
                    .and_then(|was: usize| old.get(was))
                    .cloned()
                    .unwrap_or_default();
                test.checks.push(Statement {
                    by_person: false,
                    ..check
                });
            }
            ("check", Some(check)) => take(&mut check.text, value),
            ("check-by-person", Some(check)) => check.by_person = true,
            _ => {}
        }
    }
    test.checks.retain(|check| !check.text.trim().is_empty());
    test
}

/// What lint would say of this test, and whatever else the edit would bring about.
fn lint(app: &App, subject: &ServedSkill, list: &TestList, test: &Test) -> Vec<Problem> {
    let is_task = !test.checks.is_empty() || test.should_trigger.is_none();
    let is_it = |(at, other): &(usize, &Test)| {
        other.prompt == test.prompt && (list.kind(*at) == SuiteKind::Task) == is_task
    };
    let position = list
        .tests()
        .iter()
        .enumerate()
        .rfind(is_it)
        .map(|(position, _)| position);
    let before = subject.lint();
    let mut problems = subject.lint_unsaved(app, list.file().path(), list.text());
    problems.retain(|problem| {
        position.is_some_and(|position| is_about(problem, list, position))
            || before.iter().all(|old| old.code != problem.code)
    });
    problems
}
