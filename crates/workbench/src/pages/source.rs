//! Any of a skill's files as text, for what the forms do not cover: frontmatter, YAML, CSV, a broken file.

use std::path::Path;

use maud::{Markup, html};
use skilltrial_core::Problem;
use skilltrial_formats::edit::TextFile;
use skilltrial_report::html::parts;

use crate::app::{App, lock};
use crate::layout;
use crate::served_skill::ServedSkill;
use crate::web::{PageError, PageRequest, PageResult, hidden_fields, redirect, url};

pub fn href(app: &App, subject: &ServedSkill, file: &Path) -> String {
    url(
        "/source",
        &[("path", &subject.path), ("file", &app.relative(file))],
    )
}

pub fn link(app: &App, subject: &ServedSkill, file: &Path) -> Markup {
    let inner = subject
        .skill
        .source
        .file
        .parent()
        .and_then(|folder| file.strip_prefix(folder).ok());
    html! { a href=(href(app, subject, file)) { (app.relative(inner.unwrap_or(file))) } }
}

pub fn findings(app: &App, problems: Vec<Problem>) -> Markup {
    html! { @if problems.is_empty() { p.faint.small { "✓ Lint finds nothing." } } @else { (parts::problems(&app.tidy(problems))) } }
}

pub fn page(app: &App, ask: &PageRequest) -> PageResult {
    let (subject, name) = (ServedSkill::find(app, ask)?, ask.field("file"));
    let file = TextFile::open(&subject.file(app, name)?)?;
    let mut problems = subject.lint();
    problems.retain(|problem| problem.file.as_deref() == Some(file.path()));
    let main = html! {
        (layout::crumbs(&[("Skills", "/"), (&subject.skill.name, &subject.href())]))
        div.head { h1 { (name) } }
        form #source .card.editor method="post" action="/source" data-lint {
            (hidden_fields(&[("path", &subject.path), ("file", name), ("revision", &file.revision())]))
            div.code { (layout::text_area("text", name, "", &file.text())) }
            div.feedback aria-live="polite" { (findings(app, problems)) }
            div.actions { button.primary { "Save " kbd { "Ctrl S" } } span.unsaved { "Not saved yet" } }
        }
    };
    layout::page(app, name, main)
}

pub fn save(app: &App, ask: &PageRequest) -> PageResult {
    let subject = ServedSkill::find(app, ask)?;
    let _writing = lock(&app.writing);
    let file = TextFile::open(&subject.file(app, ask.field("file"))?)?;
    write(app, ask, &subject, file, ask.field("text"), &subject.href())
}

/// Lints the text or saves it, as the form asks. On a conflict the author sees both, and may insist.
pub fn write(
    app: &App,
    ask: &PageRequest,
    subject: &ServedSkill,
    mut file: TextFile,
    text: &str,
    then: &str,
) -> PageResult {
    if ask.field("intent") == "lint" {
        return layout::notice(findings(app, subject.lint_unsaved(app, file.path(), text)));
    }
    if let Err(conflict) = file.expect(ask.field("revision")) {
        let on_disk = file.text();
        let diff = similar::TextDiff::configure()
            .timeout(std::time::Duration::from_secs(1))
            .diff_lines(on_disk.as_str(), text);
        let more = html! {
            (parts::diff(&diff.unified_diff().header("on the disk", "yours").to_string()))
            div.actions {
                button name="revision" value=(file.revision()) { "Replace it with mine" }
                a.button href="" data-discard { "Discard mine" }
            }
        };
        return Err(PageError {
            more,
            ..conflict.into()
        });
    }
    file.save(text)?;
    redirect(then)
}
