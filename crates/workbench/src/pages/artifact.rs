//! Serves a file that an agent made.

use axum::http::header;
use axum::response::IntoResponse;
use skilltrial_core::{Artifact, TrialKey};
use skilltrial_history::LoadedRun;
use skilltrial_html_report::{inline_media_type, read_artifact, run_view};

use super::run_links::find_trial;
use crate::app::App;
use crate::web::{PageError, PageRequest, PageResult};

const MOST_DOWNLOAD_BYTES: u64 = 256 << 20;

/// Under this policy a file that is opened by itself can run nothing, whatever it holds.
const FILE_POLICY: &str =
    "default-src 'none'; style-src 'unsafe-inline'; sandbox; frame-ancestors 'self'";
/// A PDF needs a policy of its own, because browsers show no PDF in a sandbox.
const PDF_POLICY: &str =
    "script-src 'none'; connect-src 'none'; form-action 'none'; frame-ancestors 'self'";

/// The field `file` gives the artifact's position, so that no path ever comes from the request.
pub fn download(app: &App, request: &PageRequest) -> PageResult {
    let run = app.runs.open(request.id)?;
    let (_, key) = find_trial(&run_view(&run), request)?;
    let (artifact, bytes) = request
        .number("file")
        .and_then(|position| read(&run, &key, position))
        .ok_or_else(|| PageError::not_found("file"))?;

    let media_type =
        inline_media_type(&artifact.path, &bytes).unwrap_or("application/octet-stream");
    let (disposition, policy) = match media_type {
        "application/pdf" => ("inline", PDF_POLICY),
        _ => ("attachment", FILE_POLICY),
    };
    let headers = [
        (header::CONTENT_TYPE, media_type),
        (header::CONTENT_DISPOSITION, disposition),
        (header::CONTENT_SECURITY_POLICY, policy),
    ];
    Ok((headers, bytes).into_response())
}

fn read<'a>(
    run: &'a LoadedRun,
    key: &TrialKey,
    position: usize,
) -> Option<(&'a Artifact, Vec<u8>)> {
    let mut results = run.stored.results.iter();
    let result = results.rfind(|result| result.key == *key)?;
    let artifact = result.artifacts.get(position)?;
    let bytes = read_artifact(&run.dir.trial(key)?, artifact, MOST_DOWNLOAD_BYTES).ok()?;
    Some((artifact, bytes))
}
