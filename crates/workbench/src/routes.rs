//! Which function answers which URL. A new page takes one line here.

use axum::http::{Method, header};
use axum::response::{IntoResponse, Response};
use skilltrial_report::html::STYLE as REPORT_CSS;

use crate::app::App;
use crate::layout;
use crate::pages::{
    artifact, blind, draft, export, import, job, plan, review, run, run_list, skill, skill_editor,
    skill_list, source, test_edit, versions,
};
use crate::web::{PageError, PageRequest, PageResult};

const WORKBENCH_CSS: &str = include_str!("assets/workbench.css");
const WORKBENCH_JS: &str = include_str!("assets/workbench.js");
const IMPORT_JS: &str = include_str!("assets/import.js");

pub fn respond(app: &App, request: &PageRequest) -> Response {
    let response = route(app, request).unwrap_or_else(|error| layout::error_page(app, error));
    // The query is left out, since it may hold the token.
    tracing::debug!(
        method = %request.method,
        path = request.path,
        status = response.status().as_u16(),
        "the workbench answered"
    );
    response
}

fn route(app: &App, request: &PageRequest) -> PageResult {
    let segments: Vec<_> = request
        .path
        .split('/')
        .filter(|segment| !segment.is_empty())
        .collect();
    match (request.method, segments.as_slice()) {
        (&Method::GET, []) => skill_list::page(app),
        (&Method::GET, ["skill"]) => skill::page(app, request),
        (&Method::POST, ["skill"]) => skill_editor::save(app, request),
        (&Method::POST, ["test"]) => test_edit::save(app, request),
        (&Method::GET, ["source"]) => source::page(app, request),
        (&Method::POST, ["source"]) => source::save(app, request),

        (&Method::GET, ["versions"]) => versions::page(app, request),
        (&Method::POST, ["versions"]) => versions::save(app, request),
        (&Method::GET, ["versions", "diff"]) => versions::diff(app, request),
        (&Method::POST, ["versions", "restore"]) => versions::restore(app, request),
        (&Method::GET, ["export"]) => export::page(app, request),
        (&Method::GET, ["export", "file"]) => export::download(app, request),
        (&Method::POST, ["export"]) => export::write_folder(app, request),
        (&Method::GET, ["import"]) => import::page(app),
        (&Method::POST, ["import"]) => import::import(app, request),

        (&Method::GET, ["plan"]) => plan::page(app, request),
        (&Method::POST, ["jobs"]) => job::start(app, request),
        (&Method::GET, ["jobs", number]) => job::page(app, number),
        (&Method::POST, ["jobs", number, "cancel"]) => job::cancel(app, number),
        (&Method::GET, ["drafts"]) => draft::estimate(app, request),
        (&Method::POST, ["drafts"]) => draft::start(app, request),
        (&Method::GET, ["drafts", number]) => draft::page(app, number),
        (&Method::POST, ["drafts", number, "cancel"]) => draft::cancel(app, number),
        (&Method::POST, ["drafts", number, "apply"]) => draft::apply(app, number),

        (&Method::GET, ["runs"]) => run_list::page(app, request),
        (&Method::GET, ["runs", id]) => run::page(app, id),
        (&Method::GET, ["runs", id, "suite"]) => run::suite(app, id, request),
        (&Method::GET, ["runs", id, "report.html"]) => run::download_report(app, id),
        (&Method::GET, ["runs", id, "trial"]) => review::page(app, id, request),
        (&Method::GET, ["runs", id, "file"]) => artifact::download(app, id, request),
        (&Method::POST, ["runs", id, "verdict"]) => review::save_verdict(app, id, request),
        (&Method::POST, ["runs", id, "note"]) => review::save_note(app, id, request),
        (&Method::GET, ["runs", id, "blind"]) => blind::page(app, id, request),
        (&Method::POST, ["runs", id, "blind"]) => blind::choose(app, id, request),

        (&Method::GET, ["style.css"]) => asset("text/css", &[REPORT_CSS, WORKBENCH_CSS]),
        (&Method::GET, ["script.js"]) => asset("text/javascript", &[WORKBENCH_JS]),
        (&Method::GET, ["import.js"]) => asset("text/javascript", &[IMPORT_JS]),
        _ => Err(PageError::not_found("page")),
    }
}

fn asset(media_type: &str, parts: &[&str]) -> PageResult {
    let headers = [(header::CONTENT_TYPE, format!("{media_type}; charset=utf-8"))];
    Ok((headers, parts.concat()).into_response())
}
