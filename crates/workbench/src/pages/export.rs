//! A skill with its tests as a zip, a `.skill` file or a folder.

use axum::http::header;
use axum::response::IntoResponse;
use maud::html;
use skilltrial_core::text::count;
use skilltrial_core::{Code, Form, Problem};
use skilltrial_packages::{Package, Tests};
use skilltrial_report::html::parts;

use crate::app::App;
use crate::layout;
use crate::served_skill::ServedSkill;
use crate::web::{PageError, PageRequest, PageResult, hidden_fields, url};

const CHOICES: [(&str, Tests, &str); 3] = [
    (
        "",
        Tests::Converted,
        "With tests for skill-creator and Skill Builder",
    ),
    ("as-written", Tests::AsWritten, "With tests as written"),
    ("none", Tests::LeftOut, "Without tests"),
];

fn package(app: &App, ask: &PageRequest) -> Result<(ServedSkill, Package), PageError> {
    let subject = ServedSkill::find(app, ask)?;
    let tests = CHOICES
        .iter()
        .find(|(name, ..)| *name == ask.field("tests"))
        .map_or(Tests::Converted, |it| it.1);
    let package = Package::of(
        &*skilltrial_packages::Subject::find(&app.context(), &subject.path)?,
        tests,
    )?;
    Ok((subject, package))
}

pub fn page(app: &App, ask: &PageRequest) -> PageResult {
    let ((subject, package), tests) = (package(app, ask)?, ask.field("tests"));
    let download = |ending| {
        url(
            "/export/file",
            &[("path", &subject.path), ("tests", tests), ("as", ending)],
        )
    };
    let main = html! {
        (layout::crumbs(&[("Skills", "/"), (&subject.skill.name, &subject.href())]))
        div.head {
            h1 { "Export" }
            @if package.form == Form::Skill && !subject.suites.is_empty() {
                nav.actions aria-label="Tests in the package" {
                    @for (name, _, label) in CHOICES {
                        @if name == tests { strong { (label) } } @else {
                            a href=(url("/export", &[("path", &subject.path), ("tests", name)])) { (label) }
                        }
                    }
                }
            }
        }
        div.card {
            details {
                summary { (package.name) ": " (count(package.file_count(), "file")) ", " (package.tests) }
                (parts::block(&Vec::from_iter(package.paths()).join("\n")))
            }
            (parts::problems(&app.tidy(package.problems.clone())))
            div.actions {
                a.button.primary href=(download("zip")) download { "Download .zip" }
                @if package.form == Form::Skill { a.button href=(download("skill")) download { "Download .skill" } }
            }
        }
        section {
            h2 { "As a folder" }
            form.card method="post" action="/export" {
                (hidden_fields(&[("path", &subject.path), ("tests", tests)]))
                label {
                    "The folder on this machine to put it in " small { "nothing is overwritten" }
                    input name="folder" placeholder="../published" required;
                }
                div.feedback aria-live="polite" {}
                div.actions { button { "Write the folder" } }
            }
        }
    };
    layout::page(app, &format!("Export {}", subject.skill.name), main)
}

pub fn file(app: &App, ask: &PageRequest) -> PageResult {
    let (_, package) = package(app, ask)?;
    let name = package.stem().replace(
        |it: char| !it.is_ascii_alphanumeric() && !"-_.".contains(it),
        "_",
    );
    let ending = if ask.field("as") == "skill" {
        "skill"
    } else {
        "zip"
    };
    let headers = [
        (header::CONTENT_TYPE, "application/zip".to_owned()),
        (
            header::CONTENT_DISPOSITION,
            format!("attachment; filename=\"{name}.{ending}\""),
        ),
    ];
    Ok((headers, package.zip()?).into_response())
}

pub fn folder(app: &App, ask: &PageRequest) -> PageResult {
    let folder = ask.field("folder").trim();
    if folder.is_empty() || folder.starts_with('~') {
        let problem = Problem::error(Code::BadValue, "this names no folder");
        return Err(problem
            .remedy("give a path from the project, or a full one")
            .into());
    }
    let path = package(app, ask)?
        .1
        .write_into(&app.request.cwd.join(folder))?;
    layout::notice(html! { p { "Wrote " code { (app.relative(&path)) } "." } })
}
