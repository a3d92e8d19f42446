//! Which function answers which address. A new page is one line here.

use axum::http::{Method, header};
use axum::response::{IntoResponse, Response};

use crate::app::App;
use crate::layout;
use crate::pages::{
    blind, draft, export, import, job, plan, review, run, skill, skills, source, test_form,
    versions,
};
use crate::web::{PageError, PageRequest, PageResult};

pub fn answer(app: &App, ask: &PageRequest) -> Response {
    route(app, ask).unwrap_or_else(|refusal| layout::refusal(app, refusal))
}

fn route(app: &App, ask: &PageRequest) -> PageResult {
    let segments: Vec<_> = ask
        .path
        .split('/')
        .filter(|segment| !segment.is_empty())
        .collect();
    match (ask.method, segments.as_slice()) {
        (&Method::GET, []) => skills::page(app),
        (&Method::GET, ["skill"]) => skill::page(app, ask),
        (&Method::POST, ["skill"]) => skill::save(app, ask),
        (&Method::POST, ["test"]) => test_form::save(app, ask),
        (&Method::GET, ["source"]) => source::page(app, ask),
        (&Method::POST, ["source"]) => source::save(app, ask),
        (&Method::GET, ["versions"]) => versions::page(app, ask),
        (&Method::POST, ["versions"]) => versions::save(app, ask),
        (&Method::GET, ["versions", "diff"]) => versions::diff(app, ask),
        (&Method::POST, ["versions", "restore"]) => versions::restore(app, ask),
        (&Method::GET, ["export"]) => export::page(app, ask),
        (&Method::GET, ["export", "file"]) => export::file(app, ask),
        (&Method::POST, ["export"]) => export::folder(app, ask),
        (&Method::GET, ["import"]) => import::page(app),
        (&Method::POST, ["import"]) => import::import(app, ask),
        (&Method::GET, ["plan"]) => plan::page(app, ask),
        (&Method::POST, ["jobs"]) => job::start(app, ask),
        (&Method::GET, ["jobs", number]) => job::page(app, number),
        (&Method::POST, ["jobs", number, "cancel"]) => job::cancel(app, number),
        (&Method::GET, ["drafts"]) => draft::estimate(app, ask),
        (&Method::POST, ["drafts"]) => draft::start(app, ask),
        (&Method::GET, ["drafts", number]) => draft::page(app, number),
        (&Method::POST, ["drafts", number, "cancel"]) => draft::cancel(app, number),
        (&Method::POST, ["drafts", number, "apply"]) => draft::apply(app, number),
        (&Method::GET, ["runs"]) => run::list(app, ask),
        (&Method::GET, ["runs", id]) => run::page(app, id),
        (&Method::GET, ["runs", id, "suite"]) => run::suite(app, id, ask),
        (&Method::GET, ["runs", id, "report.html"]) => run::report(app, id),
        (&Method::GET, ["runs", id, "trial"]) => review::page(app, id, ask),
        (&Method::GET, ["runs", id, "file"]) => review::file(app, id, ask),
        (&Method::POST, ["runs", id, "verdict"]) => review::verdict(app, id, ask),
        (&Method::POST, ["runs", id, "note"]) => review::note(app, id, ask),
        (&Method::GET, ["runs", id, "blind"]) => blind::page(app, id, ask),
        (&Method::POST, ["runs", id, "blind"]) => blind::choose(app, id, ask),
        (&Method::GET, ["style.css"]) => asset(
            "text/css",
            [
                skilltrial_report::html::STYLE,
                include_str!("assets/workbench.css"),
            ]
            .concat(),
        ),
        (&Method::GET, ["script.js"]) => asset(
            "text/javascript",
            include_str!("assets/workbench.js").to_owned(),
        ),
        (&Method::GET, ["import.js"]) => asset(
            "text/javascript",
            include_str!("assets/import.js").to_owned(),
        ),
        _ => Err(PageError::not_found("page")),
    }
}

fn asset(media_type: &str, text: String) -> PageResult {
    Ok((
        [(header::CONTENT_TYPE, format!("{media_type}; charset=utf-8"))],
        text,
    )
        .into_response())
}
