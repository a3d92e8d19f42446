//! A skill's saved versions: save one, see what changed, put one back.

use maud::{Markup, html};
use skilltrial_core::text::{count, one_line};
use skilltrial_packages::{Change, History, Version};
use skilltrial_report::html::parts;

use crate::app::{App, lock};
use crate::layout;
use crate::served_skill::ServedSkill;
use crate::web::{PageError, PageRequest, PageResult, hidden_fields, redirect, url};

fn find(app: &App, ask: &PageRequest) -> Result<(ServedSkill, History), PageError> {
    let subject = ServedSkill::find(app, ask)?;
    let history = History::find(&app.context(), &subject.path)?;
    Ok((subject, history))
}

pub fn page(app: &App, ask: &PageRequest) -> PageResult {
    let (subject, history) = find(app, ask)?;
    let ((versions, damaged), current) = (history.versions(), history.current()?);
    let main = html! {
        (layout::crumbs(&[("Skills", "/"), (&subject.skill.name, &subject.href())]))
        div.head { h1 { "Versions " small { "of the skill with its tests" } } }
        @if let Some(restored) = ask.number::<u32>("restored").filter(|number| current == Some(*number)) {
            p.card.alert.pass role="status" {
                "Version " (restored) " is restored."
                @if let Some(kept) = ask.number::<u32>("kept") { " What was there is version " (kept) "." }
            }
        }
        form.card method="post" action="/versions" {
            (hidden_fields(&[("path", &subject.path)]))
            label {
                @match current {
                    Some(number) => { "The files are as in version " (number) "." }
                    None if versions.is_empty() => "No version is saved yet.",
                    None => "The files have changes that no version holds.",
                }
                input name="message" placeholder="What changed (optional)" autocomplete="off" dir="auto";
            }
            div.feedback aria-live="polite" {}
            div.actions { button.primary { "Save a version" } }
        }
        (parts::problems(&app.tidy(damaged)))
        @if !versions.is_empty() {
            section {
                h2 { "Saved " small { "a restore first saves what is there" } }
                div.card.flush {
                    table.rows {
                        thead { tr { th { "Version" } th.wide { "When" } th.wide { "Holds" } th { "Changes" } th {} } }
                        tbody {
                            @for (position, version) in versions.iter().enumerate() {
                                (row(&subject, version, versions.get(position + 1), current == Some(version.number)))
                            }
                        }
                    }
                }
            }
        }
    };
    layout::page(app, &format!("Versions of {}", subject.skill.name), main)
}

fn row(
    subject: &ServedSkill,
    version: &Version,
    previous: Option<&Version>,
    is_current: bool,
) -> Markup {
    let number = version.number.to_string();
    let diff = |from: &str, to: &str| {
        url(
            "/versions/diff",
            &[("path", &subject.path), ("from", from), ("to", to)],
        )
    };
    html! {
        tr id={ "version-" (number) } {
            td {
                strong { (number) } " " span dir="auto" { (version.message) }
                @if is_current { " " span.tag.pass { "current" } }
            }
            td.wide { (parts::time(&version.saved_at)) }
            td.wide.faint { (count(version.file_count(), "file")) ", " (version.tests) }
            td {
                @if let Some(previous) = previous {
                    div { a href=(diff(&previous.number.to_string(), &number)) { "from version " (previous.number) } }
                }
                @if !is_current { div { a href=(diff(&number, "")) { "since then" } } }
            }
            td { @if !is_current { (restore_form(subject, &number)) } }
        }
    }
}

fn restore_form(subject: &ServedSkill, number: &str) -> Markup {
    html! {
        form method="post" action="/versions/restore" {
            (hidden_fields(&[("path", &subject.path), ("version", number)]))
            button title="What is there now is saved first" aria-label={ "Restore version " (number) } { "Restore" }
            div.feedback aria-live="polite" {}
        }
    }
}

pub fn diff(app: &App, ask: &PageRequest) -> PageResult {
    let (subject, history) = find(app, ask)?;
    let older = history.version(ask.field("from"))?;
    let newer = Some(ask.field("to"))
        .filter(|to| !to.is_empty())
        .map(|to| history.version(to))
        .transpose()?;
    let changes = history.diff(&older, newer.as_ref())?;
    let to = newer.as_ref().map_or("now".to_owned(), |version| {
        format!("version {}", version.number)
    });
    let title = format!("From version {} to {to}", older.number);
    let back = url("/versions", &[("path", &subject.path)]);
    let main = html! {
        (layout::crumbs(&[("Skills", "/"), (&subject.skill.name, &subject.href()), ("Versions", &back)]))
        div.head {
            h1 { (title) " " small { (count(changes.len(), "file")) " changed" } }
            @if newer.is_none() && !changes.is_empty() { (restore_form(&subject, &older.number.to_string())) }
        }
        @for Change { path, kind, diff, .. } in &changes {
            section { h2 { (path) " " small { (kind) } } div.card { (parts::diff(diff)) } }
        }
    };
    layout::page(app, &title, main)
}

pub fn save(app: &App, ask: &PageRequest) -> PageResult {
    let (subject, history) = find(app, ask)?;
    let saved = history.save(&one_line(ask.field("message")))?;
    let href = url("/versions", &[("path", &subject.path)]);
    if saved.is_new && saved.problems.is_empty() {
        return redirect(&href);
    }
    layout::notice(html! {
        p {
            @if saved.is_new { "Saved as " } @else { "Nothing has changed since " }
            a href=(href) { "version " (saved.version.number) } "."
        }
        (parts::problems(&app.tidy(saved.problems)))
    })
}

pub fn restore(app: &App, ask: &PageRequest) -> PageResult {
    let _writing = lock(&app.writing);
    let (subject, history) = find(app, ask)?;
    let version = history.version(ask.field("version"))?;
    let restored = history.restore(&version)?;
    let kept = restored
        .before
        .map(|saved| saved.version.number.to_string())
        .unwrap_or_default();
    if restored.problems.is_empty() {
        let number = version.number.to_string();
        return redirect(&url(
            "/versions",
            &[
                ("path", &subject.path),
                ("restored", &number),
                ("kept", &kept),
            ],
        ));
    }
    layout::notice(html! {
        p { "Restored, but for these files." @if !kept.is_empty() { " What was there is version " (kept) "." } }
        (parts::problems(&app.tidy(restored.problems)))
    })
}
