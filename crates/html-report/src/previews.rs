//! Reads a stored trial's artifacts into previews that a page can show.

use std::ffi::OsString;
use std::path::Path;

use skilltrial_core::{Artifact, Change, Rendering, TrialKey};
use skilltrial_grade::documents;
use skilltrial_report::html::{ArtifactPreview, PreviewContent, TrialOutput};
use skilltrial_store::{RunDir, TrialDir};

use crate::pdf::is_inert_pdf;

const MOST_FILES_PER_TRIAL: usize = 30;
const MOST_BYTES_PER_TRIAL: u64 = 12 << 20;
const PDF: &str = "application/pdf";

/// A trial's transcript, note and previews, or `None` if the trial has not ended. `artifact_href`
/// gives the URL of the artifact at a position. Where it gives none, the file is embedded.
pub fn trial_output(
    run: &RunDir,
    key: &TrialKey,
    pdf_reader: &[OsString],
    artifact_href: &dyn Fn(usize) -> Option<String>,
) -> Option<TrialOutput> {
    let dir = run.trial(key)?;
    let trial = dir.load().ok()??;
    let artifacts = &trial.result.artifacts;

    let mut previews = Vec::new();
    let mut bytes_left = MOST_BYTES_PER_TRIAL;
    for (position, artifact) in artifacts.iter().enumerate().take(MOST_FILES_PER_TRIAL) {
        let content = match read_artifact(&dir, artifact, bytes_left) {
            Ok(bytes) => {
                bytes_left = bytes_left.saturating_sub(bytes.len() as u64);
                preview(&artifact.path, bytes, pdf_reader)
            }
            Err(why) => PreviewContent::Absent(why),
        };
        let is_stored = artifact.change != Change::Deleted && artifact.not_kept.is_none();
        let href = if is_stored {
            artifact_href(position)
        } else {
            None
        };
        let mut pages = dir.rendering(&artifact.path).unwrap_or_default().pages;
        pages.truncate(Rendering::MOST_PAGES);
        pages.retain(|page| {
            bytes_left = bytes_left.saturating_sub(page.len() as u64);
            bytes_left > 0
        });
        previews.push(ArtifactPreview {
            pages,
            artifact: artifact.clone(),
            content,
            href,
        });
    }
    Some(TrialOutput {
        previews,
        more_files: artifacts.len().saturating_sub(MOST_FILES_PER_TRIAL),
        note: run.note(key).unwrap_or_default(),
        transcript: trial.transcript,
    })
}

/// The bytes of an artifact, or why they cannot be shown. It follows no link, so it reads nothing
/// outside the trial's folder.
pub fn read_artifact(
    dir: &TrialDir,
    artifact: &Artifact,
    most_bytes: u64,
) -> Result<Vec<u8>, String> {
    if artifact.change == Change::Deleted {
        return Err("the agent deleted it".to_owned());
    }
    if let Some(why) = &artifact.not_kept {
        return Err(why.clone());
    }
    if artifact.bytes > most_bytes {
        return Err("it is too large for this page".to_owned());
    }
    skilltrial_files::read_within(&dir.artifacts(), Path::new(&artifact.path), most_bytes)
        .map_err(|error| error.to_string())
}

/// The media type of a file that a browser may show as it is. Any other file is only for saving.
pub fn inline_media_type(name: &str, bytes: &[u8]) -> Option<&'static str> {
    if is_inert_pdf(bytes) {
        Some(PDF)
    } else if let Some(image_type) = documents::image_type(bytes) {
        Some(image_type)
    } else if extension(name) == "svg" {
        Some("image/svg+xml")
    } else {
        None
    }
}

fn preview(name: &str, bytes: Vec<u8>, pdf_reader: &[OsString]) -> PreviewContent {
    if let Some(media_type) = inline_media_type(name, &bytes) {
        return match media_type {
            PDF => PreviewContent::Pdf(bytes),
            _ => PreviewContent::Image {
                media_type: media_type.to_owned(),
                bytes,
            },
        };
    }
    if let Some(sheets) = documents::sheet_rows(&bytes) {
        return PreviewContent::Tables(sheets);
    }
    let document = documents::read(bytes, pdf_reader);
    match document.content {
        documents::Content::Text(text) => match document.omitted {
            Some(omitted) => PreviewContent::Extract {
                text,
                omitted: omitted.to_owned(),
            },
            None => text_preview(name, text),
        },
        documents::Content::Image(image) => PreviewContent::Image {
            media_type: image.media_type,
            bytes: image.bytes,
        },
        documents::Content::Unreadable(why) => PreviewContent::Absent(format!("it {why}")),
    }
}

fn text_preview(name: &str, text: String) -> PreviewContent {
    match extension(name).as_str() {
        "md" | "markdown" => PreviewContent::Markdown(text),
        "csv" | "tsv" => match skilltrial_formats::table_cells(&text) {
            Some(rows) => PreviewContent::Tables(vec![(String::new(), rows)]),
            None => PreviewContent::Text(text),
        },
        _ => PreviewContent::Text(text),
    }
}

fn extension(name: &str) -> String {
    let (_, extension) = name.rsplit_once('.').unwrap_or_default();
    extension.to_ascii_lowercase()
}
