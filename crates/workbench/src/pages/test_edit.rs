//! Adds, changes, removes or lints a test, as its form asks.

use maud::html;
use skilltrial_core::{Code, Problem, Source, SuiteKind};
use skilltrial_formats::edit::{EditableTest, TestList};

use super::check_form;
use super::test_form::{is_about_test, lint_findings, test_fingerprint, update_text};
use crate::app::App;
use crate::layout;
use crate::served_skill::ServedSkill;
use crate::web::{PageError, PageRequest, PageResult, redirect};

pub fn save(app: &App, request: &PageRequest) -> PageResult {
    let served = ServedSkill::find(app, request)?;
    let _writing = app.writing.lock();
    let file = served.editable_file(app, request.field("file"))?;
    let mut list = TestList::open(&file, served.skill())?;
    let position = find_saved_test(&list, request)?;
    let saved = position.and_then(|position| list.tests().get(position));
    let test = apply_form(request, saved.cloned().unwrap_or_default())?;

    let intent = request.field("intent");
    if intent == "lint" && test.prompt.trim().is_empty() {
        return layout::notice(html! {});
    }
    match position {
        Some(position) if intent == "remove" => list.remove(position)?,
        Some(position) => list.change(position, &test)?,
        None => list.add(&test)?,
    }
    if intent == "lint" {
        return layout::notice(lint_findings(lint_edit(&served, &list, &test)));
    }

    let checks_nothing =
        test.should_trigger.is_none() && test.checks.is_empty() && test.expected_output.is_empty();
    if intent != "remove" && checks_nothing {
        let problem = Problem::error(Code::NoChecks, "the task checks nothing")
            .remedy("give it a check or an expected result");
        return Err(problem.into());
    }
    list.save()?;

    let return_to = request.field("then");
    if return_to.starts_with("/skill?") && return_to.bytes().all(|byte| byte.is_ascii_graphic()) {
        redirect(return_to)
    } else {
        redirect(&served.href())
    }
}

/// The position that the form's test has now. A form for a new test has none.
fn find_saved_test(list: &TestList, request: &PageRequest) -> Result<Option<usize>, PageError> {
    let wanted = request.field("was");
    if wanted.is_empty() {
        return Ok(None);
    }
    let is_wanted = |test: &EditableTest| test_fingerprint(test) == wanted;
    // The old position is tried first, since the file may hold the same test twice.
    if let Some(position) = request.number::<usize>("position")
        && list.tests().get(position).is_some_and(is_wanted)
    {
        return Ok(Some(position));
    }
    match list.tests().iter().position(is_wanted) {
        Some(position) => Ok(Some(position)),
        None => Err(edited_elsewhere(list, request)),
    }
}

fn edited_elsewhere(list: &TestList, request: &PageRequest) -> PageError {
    // A task's form does not hold the whole task, such as which checks are negated, so only a
    // trigger test can be added anew from its form.
    let can_be_added = request.field("kind") == "trigger";
    let keep = if can_be_added {
        "keep yours as a test of its own, or"
    } else {
        "copy what you need of yours, then"
    };
    let message = "this test was changed or removed elsewhere, so nothing was saved";
    let problem = Problem::error(Code::EditedElsewhere, message)
        .at(&Source::file(list.file().path()))
        .remedy(format!("{keep} discard it and see the file as it is now"));
    let choices = html! {
        div.actions {
            @if can_be_added { button name="was" value="" { "Add mine as a new test" } }
            a.button href="" data-discard { "Discard mine" }
        }
    };
    PageError::with_details(problem, choices)
}

/// The test with the form's fields laid over it.
fn apply_form(request: &PageRequest, mut test: EditableTest) -> Result<EditableTest, Problem> {
    update_text(&mut test.prompt, request.field("prompt"));
    if request.field("kind") == "trigger" {
        test.should_trigger = Some(request.field("label") != "no");
        return Ok(test);
    }
    update_text(&mut test.expected_output, request.field("expected"));
    test.files = request
        .field("files")
        .lines()
        .map(str::trim)
        .filter(|path| !path.is_empty())
        .map(str::to_owned)
        .collect();
    test.checks = check_form::read(request, &test.checks)?;
    Ok(test)
}

/// What lint would say of this test, and any new kind of problem that the edit would cause.
fn lint_edit(served: &ServedSkill, list: &TestList, test: &EditableTest) -> Vec<Problem> {
    let is_task = !test.checks.is_empty() || test.should_trigger.is_none();
    let position = list.tests().iter().enumerate().rposition(|(at, other)| {
        other.prompt == test.prompt && (list.kind(at) == SuiteKind::Task) == is_task
    });
    let before = served.tested.lint();
    let mut problems = served.tested.lint_unsaved(list.file().path(), list.text());
    problems.retain(|problem| {
        let is_new = before.iter().all(|old| old.code != problem.code);
        is_new || position.is_some_and(|position| is_about_test(problem, list, position))
    });
    problems
}
