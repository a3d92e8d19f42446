//! The forms of a trigger test and of a task. `test_edit` handles what they send.

use maud::{Markup, html};
use skilltrial_core::Problem;
use skilltrial_formats::edit::{EditableCheck, EditableTest, TestList};
use skilltrial_report::html::parts;
use skilltrial_report::words::hint;

use super::check_form;
use crate::layout::text_area;
use crate::web::{fingerprint, hidden_fields};

/// The form that edits one test, or adds a new one.
pub struct TestForm<'a> {
    /// What URLs call the skill.
    pub skill_path: &'a str,
    /// The test file, relative to the project.
    pub file: String,
    /// The page to go to after saving.
    pub return_to: &'a str,
    /// The test and its position in the file. A form for a new test has none.
    pub saved: Option<(usize, &'a EditableTest)>,
    /// How many tests before it in the file are just like it. Each needs a form of its own.
    pub twins_before: usize,
}

impl TestForm<'_> {
    pub fn trigger(&self, feedback: Markup) -> Markup {
        let fields = match self.saved {
            Some((_, test)) => saved_trigger_fields(test),
            None => new_trigger_fields(),
        };
        self.form("trigger", fields, feedback)
    }

    pub fn task(&self) -> Markup {
        let blank = EditableTest::default();
        let test = self.saved.map_or(&blank, |(_, test)| test);
        let prompt_hint = "A realistic task, with the details that it needs";
        let expected_hint = "What a good result looks like";
        let fields = html! {
            label { "Request" (text_area("prompt", "Request", prompt_hint, &test.prompt)) }
            label {
                "Expected result"
                (text_area("expected", "Expected result", expected_hint, &test.expected_output))
            }
            label {
                "Files " small { "one path a line, from the skill's folder" }
                (text_area("files", "Files", "evals/files/input.pdf", &test.files.join("\n")))
            }
            label.upload { "Upload input files " input type="file" multiple; }
            fieldset {
                legend { "Checks " small { "empty one to remove it" } }
                @for check in &test.checks { (check_form::fields(check)) }
                (check_form::fields(&EditableCheck::default()))
            }
            div.actions {
                @if self.saved.is_some() {
                    button.primary { "Save" }
                    button name="intent" value="remove" data-confirm="Remove this task?" {
                        "Remove"
                    }
                } @else {
                    button.primary { "Add task" }
                }
                span.unsaved { "Not saved yet" }
            }
        };
        self.form("task", fields, html! {})
    }

    fn form(&self, kind: &str, fields: Markup, feedback: Markup) -> Markup {
        let (position, was) = match self.saved {
            Some((position, test)) => (position.to_string(), test_fingerprint(test)),
            None => (String::new(), String::new()),
        };
        let id = match self.saved {
            Some(_) => fingerprint(&format!("{} {was} {}", self.file, self.twins_before)),
            None => "new".to_owned(),
        };
        let hidden = hidden_fields(&[
            ("path", self.skill_path),
            ("file", &self.file),
            ("then", self.return_to),
            ("kind", kind),
            ("position", &position),
            ("was", &was),
        ]);
        html! {
            form.(kind) id={ (kind) "-" (id) } method="post" action="/test" autocomplete="off" data-lint {
                (hidden)
                (fields)
                div.feedback aria-live="polite" { (feedback) }
            }
        }
    }
}

fn saved_trigger_fields(test: &EditableTest) -> Markup {
    html! {
        (text_area("prompt", "Request", "", &test.prompt))
        button.primary.unsaved { "Save" }
        select name="label" aria-label="What the skill should do" data-saves {
            @for (value, should_fire) in [("yes", true), ("no", false)] {
                option value=(value) selected[test.should_trigger == Some(should_fire)] {
                    (hint::label(should_fire))
                }
            }
        }
        button.quiet name="intent" value="remove" aria-label="Remove" title="Remove"
            data-confirm="Remove this test?" { "×" }
    }
}

fn new_trigger_fields() -> Markup {
    html! {
        (text_area("prompt", "New request", "A request, as a user would put it", ""))
        button name="label" value="yes" { "+ Should fire" }
        button name="label" value="no" { "+ Near-miss" }
    }
}

/// A form names its test by a hash of what it was, so that it still finds the test after edits to
/// other tests of the file.
pub fn test_fingerprint(test: &EditableTest) -> String {
    fingerprint(&format!("{test:?}"))
}

/// Leaves the text as it is if it differs only in line endings or in the space around it, since a
/// browser changes those.
pub fn update_text(text: &mut String, written: &str) {
    if text.replace("\r\n", "\n").trim() != written.trim() {
        *text = written.trim().to_owned();
    }
}

/// Whether the problem lies on lines that belong to the test at `position` and to no other.
pub fn is_about_test(problem: &Problem, list: &TestList, position: usize) -> bool {
    let start = list.line(position);
    let next_start = list.line(position + 1);
    let previous_start = position.checked_sub(1).and_then(|before| list.line(before));
    let starts_on_own_line = start > Some(1) && previous_start < start;
    let is_within = problem.line >= start && (next_start.is_none() || problem.line < next_start);
    problem.file.as_deref() == Some(list.file().path()) && starts_on_own_line && is_within
}

/// Lint's findings as they are shown beside their test, where they need no file and line.
pub fn lint_findings(mut problems: Vec<Problem>) -> Markup {
    for problem in &mut problems {
        problem.file = None;
    }
    parts::problems(&problems)
}
