//! A skill's saved versions: saving one, seeing what changed, and restoring one.

use maud::{Markup, html};
use skilltrial_core::text::{count, one_line};
use skilltrial_files::paths::absolute;
use skilltrial_packages::{SkillVersions, StoredVersion};
use skilltrial_report::html::parts;
use skilltrial_store::VersionStore;

use crate::app::App;
use crate::layout;
use crate::served_skill::{ServedSkill, skill_href};
use crate::web::{PageError, PageRequest, PageResult, hidden_fields, redirect, url};

/// A skill that has versions, which may be all that is left of it.
struct VersionedSkill {
    name: String,
    path: String,
    is_deleted: bool,
}

pub fn page(app: &App, request: &PageRequest) -> PageResult {
    let (skill, history) = find(app, request)?;
    let (versions, problems) = history.versions();
    let current = history.current()?;
    let main = html! {
        (layout::crumbs(&[("Skills", "/"), (&skill.name, &skill_href(&skill.path))]))
        div.head { h1 { "Versions " small { "of the skill with its tests" } } }
        @if let Some(restored) = request.number::<u32>("restored") {
            @if current == Some(restored) { (restored_notice(restored, request.number("kept"))) }
        }
        @if !skill.is_deleted { (save_form(&skill, current, versions.is_empty())) }
        (layout::problems(app, problems))
        @if !versions.is_empty() { (table(&skill, &versions, current)) }
    };
    layout::page(app, &format!("Versions of {}", skill.name), main)
}

/// `kept` is the version that holds the files as they were before the restore.
fn restored_notice(restored: u32, kept: Option<u32>) -> Markup {
    html! {
        p.card.alert.pass role="status" {
            "Version " (restored) " is restored."
            @if let Some(kept) = kept { " What was there is version " (kept) "." }
        }
    }
}

fn save_form(skill: &VersionedSkill, current: Option<u32>, has_no_versions: bool) -> Markup {
    html! {
        form.card method="post" action="/versions" {
            (hidden_fields(&[("path", &skill.path)]))
            label {
                @match current {
                    Some(number) => { "The files are as in version " (number) "." }
                    None if has_no_versions => "No version is saved yet.",
                    None => "The files have changes that no version holds.",
                }
                input name="message" placeholder="What changed (optional)" autocomplete="off"
                    dir="auto";
            }
            div.feedback aria-live="polite" {}
            div.actions { button.primary { "Save a version" } }
        }
    }
}

/// `versions` come newest first.
fn table(skill: &VersionedSkill, versions: &[StoredVersion], current: Option<u32>) -> Markup {
    html! {
        section {
            h2 { "Saved " small { "a restore first saves what is there" } }
            div.card.flush {
                table.rows {
                    thead {
                        tr {
                            th { "Version" }
                            th.wide { "When" }
                            th.wide { "Holds" }
                            th { "Changes" }
                            th {}
                        }
                    }
                    tbody {
                        @for (position, version) in versions.iter().enumerate() {
                            @let previous = versions.get(position + 1);
                            (row(skill, version, previous, current == Some(version.number)))
                        }
                    }
                }
            }
        }
    }
}

fn row(
    skill: &VersionedSkill,
    version: &StoredVersion,
    previous: Option<&StoredVersion>,
    is_current: bool,
) -> Markup {
    let number = version.number.to_string();
    let diff_href = |from: &str, to: &str| {
        let fields = [("path", &*skill.path), ("from", from), ("to", to)];
        url("/versions/diff", &fields)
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
                    @let from = previous.number.to_string();
                    div { a href=(diff_href(&from, &number)) { "from version " (from) } }
                }
                @if !is_current { div { a href=(diff_href(&number, "")) { "since then" } } }
            }
            td { @if !is_current { (restore_form(skill, version)) } }
        }
    }
}

fn restore_form(skill: &VersionedSkill, version: &StoredVersion) -> Markup {
    let number = version.number.to_string();
    html! {
        form method="post" action="/versions/restore" {
            (hidden_fields(&[("path", &skill.path), ("version", &number)]))
            button title="What is there now is saved first"
                aria-label={ "Restore version " (number) } { "Restore" }
            div.feedback aria-live="polite" {}
        }
    }
}

/// What changed from one version to another, or without `to`, to the files as they are now.
pub fn diff(app: &App, request: &PageRequest) -> PageResult {
    let (skill, history) = find(app, request)?;
    let older = history.version(request.field("from"))?;
    let newer = match request.field("to") {
        "" => None,
        number => Some(history.version(number)?),
    };
    let changes = history.diff(&older, newer.as_ref())?;
    let title = match &newer {
        Some(newer) => format!("From version {} to version {}", older.number, newer.number),
        None => format!("From version {} to now", older.number),
    };
    let crumbs = layout::crumbs(&[
        ("Skills", "/"),
        (&skill.name, &skill_href(&skill.path)),
        ("Versions", &list_href(&skill)),
    ]);
    let main = html! {
        (crumbs)
        div.head {
            h1 { (title) " " small { (count(changes.len(), "file")) " changed" } }
            @if newer.is_none() && !changes.is_empty() { (restore_form(&skill, &older)) }
        }
        @for change in &changes {
            section {
                h2 { (change.path) " " small { (change.kind) } }
                div.card { (parts::diff(&change.diff)) }
            }
        }
    };
    layout::page(app, &title, main)
}

pub fn save(app: &App, request: &PageRequest) -> PageResult {
    let (skill, history) = find(app, request)?;
    let saved = history.save(&one_line(request.field("message")))?;
    if saved.is_new && saved.problems.is_empty() {
        return redirect(&list_href(&skill));
    }
    layout::notice(html! {
        p {
            @if saved.is_new { "Saved as " } @else { "Nothing has changed since " }
            a href=(list_href(&skill)) { "version " (saved.version.number) } "."
        }
        (layout::problems(app, saved.problems))
    })
}

pub fn restore(app: &App, request: &PageRequest) -> PageResult {
    let _writing = app.writing.lock();
    let (skill, history) = find(app, request)?;
    let version = history.version(request.field("version"))?;
    let restored = history.restore(&version)?;
    let kept = match &restored.before {
        Some(saved) => saved.version.number.to_string(),
        None => String::new(),
    };
    if restored.not_restored == 0 {
        let fields = [
            ("path", &*skill.path),
            ("restored", &version.number.to_string()),
            ("kept", &kept),
        ];
        return redirect(&url("/versions", &fields));
    }
    layout::notice(html! {
        p {
            "Restored, but for these files."
            @if !kept.is_empty() { " What was there is version " (kept) "." }
        }
        (layout::problems(app, restored.problems))
    })
}

fn find(app: &App, request: &PageRequest) -> Result<(VersionedSkill, SkillVersions), PageError> {
    let wanted = request.field("path");
    let is_deleted = of_deleted_skills(app).iter().any(|it| it.path == wanted);
    let path = if is_deleted {
        wanted.to_owned()
    } else {
        ServedSkill::find(app, request)?.path
    };
    let history = SkillVersions::find(&path, &app.environment)?;
    let skill = VersionedSkill {
        name: history.name.clone(),
        path,
        is_deleted,
    };
    Ok((skill, history))
}

/// The newest version of each skill that lay under the served paths, and is there no longer.
pub fn of_deleted_skills(app: &App) -> Vec<StoredVersion> {
    let (cwd, served) = (&app.environment.cwd, &app.request.paths);
    let mut versions = VersionStore::newest_of_each_skill(cwd);
    versions.retain(|version| {
        let place = absolute(cwd, &version.path);
        let is_served =
            served.is_empty() || served.iter().any(|it| place.starts_with(absolute(cwd, it)));
        let is_there = place.is_file() || place.join("SKILL.md").exists();
        place.starts_with(cwd) && is_served && !is_there
    });
    versions
}

fn list_href(skill: &VersionedSkill) -> String {
    url("/versions", &[("path", &skill.path)])
}
