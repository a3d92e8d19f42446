//! Imports skills with their tests from an upload or a repository.

use maud::{Markup, html};
use skilltrial_packages::{ImportOptions, ImportSource};
use skilltrial_report::html::parts;

use super::upload::uploaded_files;
use crate::app::App;
use crate::layout;
use crate::served_skill::skill_href;
use crate::web::{PageRequest, PageResult};

pub fn page(app: &App, _: &PageRequest) -> PageResult {
    let upload_fields = html! {
        label {
            "A .zip or .skill file, or a sub-agent's .md"
            input #archive type="file" accept=".zip,.skill,.md";
        }
        label { "Or a skill's folder" input #folder type="file" webkitdirectory; }
        // The script puts each chosen file here, as the fields `file` and `content`.
        div.uploads hidden {}
    };
    let url_field = html! {
        label {
            "A GitHub page or a git URL"
            input name="url" required
                placeholder="https://github.com/owner/repo/tree/main/skills/name";
        }
    };
    let main = html! {
        (layout::crumbs(&[("Skills", "/")]))
        div.head {
            h1 { "Import" }
            p.faint {
                "The skill's tests come with it. Importing runs nothing. "
                "Read a stranger’s skill before you run its tests."
            }
        }
        div.sides { (form("upload", upload_fields)) (form("address", url_field)) }
    };
    layout::page(app, "Import", main)
}

fn form(id: &str, source_fields: Markup) -> Markup {
    html! {
        form.card.editor id=(id) method="post" action="/import" {
            (source_fields)
            label {
                "Which skills " small { "if it holds several" }
                input name="skills" placeholder="names, or * for all";
            }
            label {
                input type="checkbox" name="replace";
                " Replace one that is here " small { "it is saved first" }
            }
            div.feedback aria-live="polite" {}
            div.actions { button.primary { "Import" } }
        }
    }
}

pub fn import(app: &App, request: &PageRequest) -> PageResult {
    let source = match request.field("url") {
        "" => ImportSource::upload(uploaded_files(request)?, &app.environment)?,
        url => ImportSource::fetch(url, &app.environment, &app.cancel)?,
    };
    let _writing = app.writing.lock();
    let imported = source.install(&import_options(request), &app.environment)?;

    let project = app.project();
    let is_served = |path: &str| {
        let mut skills = project.skills().iter();
        skills.any(|skill| app.relative(&skill.dir) == path)
    };
    layout::notice(html! {
        @for skill in imported {
            p {
                (parts::sentence(&skill.to_string())) " "
                @if is_served(&skill.path) {
                    a href=(skill_href(&skill.path)) { "Open it" }
                } @else {
                    "It lies outside what this workbench was started on."
                }
            }
            (layout::problems(app, skill.problems))
        }
    })
}

fn import_options(request: &PageRequest) -> ImportOptions {
    let written = request.field("skills");
    let names = written
        .split([',', ' '])
        .filter(|name| !name.is_empty() && *name != "*");
    ImportOptions {
        skills: names.map(str::to_owned).collect(),
        all: written.trim() == "*",
        into: None,
        replace: !request.field("replace").is_empty(),
    }
}
