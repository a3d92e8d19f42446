//! Which function answers which URL. A new page takes one line here.

use std::sync::Arc;

use axum::Router;
use axum::body::Bytes;
use axum::extract::{Path, State};
use axum::http::{Method, StatusCode, Uri, header};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::{MethodFilter, MethodRouter, on};
use skilltrial_report::html::STYLE as REPORT_CSS;

use crate::app::App;
use crate::layout;
use crate::pages::{
    artifact, blind, compare, draft, draft_estimate, export, floors, import, inbox, job, plan,
    regrade, review, run, run_list, skill, skill_editor, skill_list, skill_parts, source,
    test_edit, upload, versions,
};
use crate::web::{PageError, PageRequest, PageResult};

const WORKBENCH_CSS: &str = include_str!("assets/workbench.css");
const WORKBENCH_JS: &str = include_str!("assets/workbench.js");
const UPLOAD_JS: &str = include_str!("assets/upload.js");

type Page = fn(&App, &PageRequest) -> PageResult;
type Route = MethodRouter<Arc<App>>;

pub fn router() -> Router<Arc<App>> {
    Router::new()
        .route("/", get(skill_list::page))
        .route("/skill", get(skill::page).merge(post(skill_editor::save)))
        .route("/test", post(test_edit::save))
        .route("/upload", post(upload::save))
        .route("/source", get(source::page).merge(post(source::save)))
        .route("/parts", get(skill_parts::page))
        .route("/inbox", get(inbox::page).merge(post(inbox::label)))
        .route("/floors", get(floors::page).merge(post(floors::save)))
        // Moving a skill.
        .route("/versions", get(versions::page).merge(post(versions::save)))
        .route("/versions/diff", get(versions::diff))
        .route("/versions/restore", post(versions::restore))
        .route(
            "/export",
            get(export::page).merge(post(export::write_folder)),
        )
        .route("/export/file", get(export::download))
        .route("/import", get(import::page).merge(post(import::import)))
        // Work that spends.
        .route("/plan", get(plan::page))
        .route("/jobs", post(job::start))
        .route("/jobs/{id}", get(job::page))
        .route("/jobs/{id}/cancel", post(job::cancel))
        .route(
            "/drafts",
            get(draft_estimate::page).merge(post(draft_estimate::start)),
        )
        .route("/drafts/{id}", get(draft::page))
        .route("/drafts/{id}/cancel", post(draft::cancel))
        .route("/drafts/{id}/apply", post(draft::apply))
        .route("/drafts/{id}/undo", post(draft::undo))
        // Stored runs.
        .route("/runs", get(run_list::page))
        .route("/runs/{id}", get(run::page))
        .route("/runs/{id}/suite", get(run::suite))
        .route("/runs/{id}/report.html", get(run::download_report))
        .route("/runs/{id}/compare", get(compare::page))
        .route(
            "/runs/{id}/regrade",
            get(regrade::page).merge(post(regrade::start)),
        )
        .route("/runs/{id}/trial", get(review::page))
        .route("/runs/{id}/file", get(artifact::download))
        .route("/runs/{id}/verdict", post(review::save_verdict))
        .route("/runs/{id}/note", post(review::save_note))
        .route(
            "/runs/{id}/blind",
            get(blind::page).merge(post(blind::choose)),
        )
        // Assets.
        .route(
            "/style.css",
            get(|_, _| asset("text/css", &[REPORT_CSS, WORKBENCH_CSS])),
        )
        .route(
            "/script.js",
            get(|_, _| asset("text/javascript", &[WORKBENCH_JS, UPLOAD_JS])),
        )
        .method_not_allowed_fallback(not_found)
        .fallback(not_found)
}

fn get(page: Page) -> Route {
    route(MethodFilter::GET, page)
}

fn post(page: Page) -> Route {
    route(MethodFilter::POST, page)
}

fn route(methods: MethodFilter, page: Page) -> Route {
    on(
        methods,
        move |State(app), id: Option<Path<String>>, method, uri, body| {
            let id = id.map(|Path(id)| id).unwrap_or_default();
            respond(page, app, id, method, uri, body)
        },
    )
}

/// A page reads files and may start an agent, so it runs on a blocking thread.
async fn respond(
    page: Page,
    app: Arc<App>,
    id: String,
    method: Method,
    uri: Uri,
    body: Bytes,
) -> Response {
    let answer = move || {
        let request = PageRequest::new(&uri, &id, &body);
        let response = page(&app, &request).unwrap_or_else(|error| layout::error_page(&app, error));
        // The query is left out, since it may hold the token.
        let status = response.status().as_u16();
        tracing::debug!(%method, path = request.path, status, "the workbench answered");
        response
    };
    tokio::task::spawn_blocking(answer)
        .await
        .unwrap_or_else(|_| {
            let message = "The page crashed. Please report this.";
            (StatusCode::INTERNAL_SERVER_ERROR, message).into_response()
        })
}

/// An address with a slash too many leads to the page without it.
async fn not_found(State(app): State<Arc<App>>, uri: Uri) -> Response {
    let segments = uri.path().split('/').filter(|segment| !segment.is_empty());
    let path = format!("/{}", Vec::from_iter(segments).join("/"));
    if path == uri.path() || path.contains('\\') {
        return layout::error_page(&app, PageError::not_found("page"));
    }
    let query = uri.query().map(|query| format!("?{query}"));
    Redirect::temporary(&(path + &query.unwrap_or_default())).into_response()
}

fn asset(media_type: &str, parts: &[&str]) -> PageResult {
    let headers = [(header::CONTENT_TYPE, format!("{media_type}; charset=utf-8"))];
    Ok((headers, parts.concat()).into_response())
}
