//! Exports a skill with its tests as a zip, a `.skill` file or a folder.

use axum::http::header;
use axum::response::IntoResponse;
use maud::{Markup, html};
use skilltrial_core::text::count;
use skilltrial_core::{Code, Form, Problem};
use skilltrial_packages::{Package, PackagedTests};
use skilltrial_project::SkillUnderTest;
use skilltrial_report::html::parts;

use crate::app::App;
use crate::layout;
use crate::served_skill::ServedSkill;
use crate::web::{PageError, PageRequest, PageResult, hidden_fields, url};

/// The values of the field `tests`, each with its label.
const TEST_OPTIONS: [(&str, &str); 3] = [
    ("", "With tests for skill-creator and Skill Builder"),
    ("as-written", "With tests as written"),
    ("none", "Without tests"),
];

pub fn page(app: &App, request: &PageRequest) -> PageResult {
    let served = ServedSkill::find(app, request)?;
    let package = build_package(app, &served, request)?;
    let tests = request.field("tests");
    let is_skill = package.form == Form::Skill;
    let download_href = |extension| {
        let fields = [("path", &*served.path), ("tests", tests), ("as", extension)];
        url("/export/file", &fields)
    };
    let main = html! {
        (served.crumbs())
        div.head {
            h1 { "Export" }
            @if is_skill && !served.suites().is_empty() { (test_options(&served, tests)) }
        }
        div.card {
            details {
                summary {
                    (package.name) ": " (count(package.file_count(), "file")) ", " (package.tests)
                }
                (parts::block(&Vec::from_iter(package.paths()).join("\n")))
            }
            (layout::problems(app, package.problems.clone()))
            div.actions {
                a.button.primary href=(download_href("zip")) download { "Download .zip" }
                @if is_skill {
                    a.button href=(download_href("skill")) download { "Download .skill" }
                }
            }
        }
        (folder_form(&served, tests))
    };
    layout::page(app, &format!("Export {}", served.name()), main)
}

fn test_options(served: &ServedSkill, chosen: &str) -> Markup {
    html! {
        nav.actions aria-label="Tests in the package" {
            @for (value, label) in TEST_OPTIONS {
                a.button href=(url("/export", &[("path", &served.path), ("tests", value)]))
                    aria-current=[(value == chosen).then_some("true")] { (label) }
            }
        }
    }
}

fn folder_form(served: &ServedSkill, tests: &str) -> Markup {
    html! {
        section {
            h2 { "As a folder" }
            form.card method="post" action="/export" {
                (hidden_fields(&[("path", &served.path), ("tests", tests)]))
                label {
                    "The folder on this machine to put it in " small { "nothing is overwritten" }
                    input name="folder" placeholder="../published" required;
                }
                div.feedback aria-live="polite" {}
                div.actions { button { "Write the folder" } }
            }
        }
    }
}

pub fn download(app: &App, request: &PageRequest) -> PageResult {
    let served = ServedSkill::find(app, request)?;
    let package = build_package(app, &served, request)?;
    let is_unsafe = |letter: char| !letter.is_ascii_alphanumeric() && !"-_.".contains(letter);
    let name = package.stem().replace(is_unsafe, "_");
    let extension = match request.field("as") {
        "skill" => "skill",
        _ => "zip",
    };
    let disposition = format!("attachment; filename=\"{name}.{extension}\"");
    let headers = [
        (header::CONTENT_TYPE, "application/zip".to_owned()),
        (header::CONTENT_DISPOSITION, disposition),
    ];
    Ok((headers, package.zip()?).into_response())
}

pub fn write_folder(app: &App, request: &PageRequest) -> PageResult {
    let folder = request.field("folder").trim();
    if folder.is_empty() || folder.starts_with('~') {
        let problem = Problem::error(Code::BadValue, "this names no folder")
            .remedy("give a path from the project, or a full one");
        return Err(problem.into());
    }
    let served = ServedSkill::find(app, request)?;
    let package = build_package(app, &served, request)?;
    let written = package.write_into(&app.environment.cwd.join(folder))?;
    layout::notice(html! { p { "Wrote " code { (app.relative(&written)) } "." } })
}

fn build_package(
    app: &App,
    served: &ServedSkill,
    request: &PageRequest,
) -> Result<Package, PageError> {
    let tests = match request.field("tests") {
        "as-written" => PackagedTests::AsWritten,
        "none" => PackagedTests::LeftOut,
        _ => PackagedTests::Converted,
    };
    // The skill is read as `export` reads it, whatever part of the project is being served.
    let skill = SkillUnderTest::find(&served.path, &app.environment)?;
    Ok(Package::of(&skill, tests)?)
}
