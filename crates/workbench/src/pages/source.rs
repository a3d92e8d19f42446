//! Edits any of a skill's files as text. It serves for what the forms do not cover: frontmatter,
//! YAML, CSV, or a file that does not parse.

use std::path::Path;
use std::time::Duration;

use maud::{Markup, html};
use skilltrial_core::Problem;
use skilltrial_formats::edit::TextFile;
use skilltrial_report::html::parts;

use crate::app::App;
use crate::layout;
use crate::served_skill::ServedSkill;
use crate::web::{PageError, PageRequest, PageResult, hidden_fields, redirect, url};

const DIFF_TIMEOUT: Duration = Duration::from_secs(1);

pub fn page(app: &App, request: &PageRequest) -> PageResult {
    let served = ServedSkill::find(app, request)?;
    let name = request.field("file");
    let file = TextFile::open(&served.editable_file(app, name)?)?;
    let mut problems = served.tested.lint();
    problems.retain(|problem| problem.file.as_deref() == Some(file.path()));
    let fields = [
        ("path", &*served.path),
        ("file", name),
        ("revision", &file.revision()),
    ];
    let main = html! {
        (served.crumbs())
        div.head { h1 { (name) } }
        form #source .card.editor method="post" action="/source" autocomplete="off" data-lint {
            (hidden_fields(&fields))
            div.code { (layout::text_area("text", name, "", &file.text())) }
            div.feedback aria-live="polite" { (lint_findings(app, problems)) }
            (layout::save_button())
        }
    };
    layout::page(app, name, main)
}

pub fn save(app: &App, request: &PageRequest) -> PageResult {
    let served = ServedSkill::find(app, request)?;
    let _writing = app.writing.lock();
    let file = TextFile::open(&served.editable_file(app, request.field("file"))?)?;
    lint_or_save(app, request, &served, file, request.field("text"), false)
}

/// Lints the text or saves it, as the form asks. If the file was edited elsewhere and `text` is not
/// merged with that edit, the author sees both texts and chooses one.
pub fn lint_or_save(
    app: &App,
    request: &PageRequest,
    served: &ServedSkill,
    mut file: TextFile,
    text: &str,
    is_merged: bool,
) -> PageResult {
    if request.field("intent") == "lint" {
        let problems = served.tested.lint_unsaved(file.path(), text);
        return layout::notice(lint_findings(app, problems));
    }
    if !is_merged && let Err(conflict) = file.expect(request.field("revision")) {
        let choices = conflict_choices(&file, text);
        return Err(PageError::with_details(conflict, choices));
    }
    file.save(text)?;
    redirect(&served.href())
}

fn conflict_choices(file: &TextFile, text: &str) -> Markup {
    let on_disk = file.text();
    let diff = similar::TextDiff::configure()
        .timeout(DIFF_TIMEOUT)
        .diff_lines(on_disk.as_str(), text);
    html! {
        (parts::diff(&diff.unified_diff().header("on the disk", "yours").to_string()))
        div.actions {
            button name="revision" value=(file.revision()) { "Replace it with mine" }
            a.button href="" data-discard { "Discard mine" }
        }
    }
}

/// A link to this page for `file`. It is labelled with the file's path in the skill, if it has one.
pub fn link(app: &App, served: &ServedSkill, file: &Path) -> Markup {
    let skill_folder = served.skill().source.file.parent();
    let in_skill = skill_folder.and_then(|folder| file.strip_prefix(folder).ok());
    let fields = [("path", &*served.path), ("file", &app.relative(file))];
    html! { a href=(url("/source", &fields)) { (app.relative(in_skill.unwrap_or(file))) } }
}

pub fn lint_findings(app: &App, problems: Vec<Problem>) -> Markup {
    if problems.is_empty() {
        html! { p.faint.small { "✓ Lint finds nothing." } }
    } else {
        layout::problems(app, problems)
    }
}
