//! The frame around every page, and small pieces that several pages share.

use axum::response::{Html, IntoResponse, Response};
use maud::{Markup, html};
use skilltrial_core::Problem;
use skilltrial_report::html::parts;

use crate::app::App;
use crate::drafts;
use crate::web::{PageError, PageResult};

/// About this many characters fit on one row of a text area.
const TEXT_AREA_COLUMNS: usize = 90;
const MOST_TEXT_AREA_ROWS: usize = 30;

pub fn page(app: &App, title: &str, main: Markup) -> PageResult {
    Ok(document(app, title, main).into_response())
}

/// The page for a refused request. If a form sent it, the script shows `#notice` in that form.
pub fn error_page(app: &App, error: PageError) -> Response {
    let main = html! {
        (crumbs(&[("Skills", "/")]))
        div.card {
            div #notice { (problems(app, error.problems)) (error.details) }
        }
    };
    let title = error.status.canonical_reason().unwrap_or_default();
    (error.status, document(app, title, main)).into_response()
}

/// An answer that the script shows inside the form, in place of going to a new page.
pub fn notice(content: Markup) -> PageResult {
    let notice = html! { div #notice { (content) } };
    Ok(Html(notice.into_string()).into_response())
}

/// A list of problems, with errors first and paths relative to the project.
pub fn problems(app: &App, problems: Vec<Problem>) -> Markup {
    parts::problems(&app.tidy(problems))
}

/// Breadcrumbs, from pairs of a name and a URL.
pub fn crumbs(links: &[(&str, &str)]) -> Markup {
    html! {
        nav.crumbs aria-label="Breadcrumbs" {
            @for (name, href) in links { a href=(href) { (name) } }
        }
    }
}

/// A button that unfolds a list of links, for what a newcomer need not see.
pub fn menu(label: &str, links: Markup) -> Markup {
    html! { details.menu { summary.button { (label) } div { (links) } } }
}

pub fn text_area(name: &str, label: &str, placeholder: &str, text: &str) -> Markup {
    let rows_needed: usize = text
        .lines()
        .map(|line| 1 + line.len() / TEXT_AREA_COLUMNS)
        .sum();
    let rows = rows_needed.clamp(1, MOST_TEXT_AREA_ROWS);
    html! {
        textarea name=(name) aria-label=(label) placeholder=(placeholder) dir="auto" rows=(rows) {
            // An HTML parser drops one line break after the tag, which must not be the text's own.
            "\n" (text)
        }
    }
}

/// The Save button of a form that edits a file. Such a form needs `autocomplete="off"`, or after Back
/// the browser would put old text beside the revision of the file as it is now.
pub fn save_button() -> Markup {
    html! {
        div.actions {
            button.primary { "Save " kbd { "Ctrl S" } }
            span.unsaved { "Not saved yet" }
        }
    }
}

fn document(app: &App, title: &str, main: Markup) -> Html<String> {
    let project_name = app.environment.cwd.file_name().unwrap_or_default();
    let head = html! {
        link rel="stylesheet" href="/style.css";
        script src="/script.js" defer {}
    };
    let bar = html! {
        nav aria-label="Main" {
            a href="/" { "Skills" }
            a href="/runs" { "Runs" }
        }
        @if let Some(href) = running_job_href(app) { a.tag.open href=(href) { "running…" } }
        span.faint.project.wide { (project_name.to_string_lossy()) }
        span #status role="status" {}
    };
    Html(parts::document(title, head, bar, main))
}

/// The page of the run that is under way, else that of the draft that is.
fn running_job_href(app: &App) -> Option<String> {
    if let Some(job) = app.jobs.under_way() {
        return Some(format!("/jobs/{}", job.number()));
    }
    Some(drafts::href(app.drafts.under_way()?.number()))
}
