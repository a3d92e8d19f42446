//! The frame around every page.

use axum::response::{Html, IntoResponse, Response};
use maud::{Markup, html};
use skilltrial_report::html::parts;

use crate::app::App;
use crate::web::{PageError, PageResult};

pub fn page(app: &App, title: &str, main: Markup) -> PageResult {
    Ok(document(app, title, main).into_response())
}

/// The script shows `#notice` inside the form that was refused.
pub fn refusal(
    app: &App,
    PageError {
        status,
        problems,
        more,
    }: PageError,
) -> Response {
    let main = html! { div.card { div #notice { (parts::problems(&app.tidy(problems))) (more) } } };
    (
        status,
        document(app, status.canonical_reason().unwrap_or_default(), main),
    )
        .into_response()
}

/// What to show inside a form that was not saved, or needs no new page.
pub fn notice(content: Markup) -> PageResult {
    Ok(Html(html! { div #notice { (content) } }.into_string()).into_response())
}

pub fn crumbs(links: &[(&str, &str)]) -> Markup {
    html! { nav.crumbs aria-label="Breadcrumbs" { @for (name, href) in links { a href=(href) { (name) } } } }
}

/// A parser drops one line break after the tag, which must not be the text's own.
pub fn text_area(name: &str, label: &str, placeholder: &str, text: &str) -> Markup {
    let rows = text
        .lines()
        .map(|line| 1 + line.len() / 90)
        .sum::<usize>()
        .clamp(1, 30);
    html! { textarea name=(name) aria-label=(label) placeholder=(placeholder) dir="auto" rows=(rows) { "\n" (text) } }
}

fn document(app: &App, title: &str, main: Markup) -> Html<String> {
    let running = app
        .jobs
        .newest_first()
        .into_iter()
        .find(|job| !job.status().has_ended());
    let running = running.map(|job| format!("/jobs/{}", job.number()));
    let running = running.or_else(|| {
        app.drafts
            .under_way()
            .map(|number| format!("/drafts/{number}"))
    });
    let head = html! { link rel="stylesheet" href="/style.css"; script src="/script.js" defer {} };
    let bar = html! {
        nav aria-label="Main" { a href="/" { "Skills" } a href="/runs" { "Runs" } }
        @if let Some(href) = running { a.tag.open href=(href) { "running…" } }
        span.faint.project.wide { (app.request.cwd.file_name().unwrap_or_default().to_string_lossy()) }
        span #status role="status" {}
    };
    Html(parts::document(title, head, bar, main))
}
