//! An agent's reply and the files that it made, shown in place.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use maud::{Markup, html};
use skilltrial_core::{Artifact, Change, Transcript};

use super::markdown;
use super::parts::{block, sentence};

const MOST_ROWS: usize = 200;
const MOST_COLUMNS: usize = 40;

/// What one stored trial holds beyond its result.
pub struct TrialOutput {
    pub transcript: Transcript,
    pub previews: Vec<ArtifactPreview>,
    /// The number of artifacts that have no preview.
    pub more_files: usize,
    /// A reviewer's note on the output.
    pub note: String,
}

pub struct ArtifactPreview {
    pub artifact: Artifact,
    pub content: PreviewContent,
    /// The pictures of it that the judge was shown, as PNG files.
    pub pages: Vec<Vec<u8>>,
    /// Where the file itself is served. Without it, an image or a PDF is embedded.
    pub href: Option<String>,
}

pub enum PreviewContent {
    Text(String),
    Markdown(String),
    /// Sheets of rows, each with its name.
    Tables(Vec<(String, Vec<Vec<String>>)>),
    Image {
        media_type: String,
        bytes: Vec<u8>,
    },
    /// A PDF that holds no script or action.
    Pdf(Vec<u8>),
    /// The text of a document, with what that leaves out.
    Extract {
        text: String,
        omitted: String,
    },
    /// Why there is nothing to show.
    Absent(String),
}

/// The reply and the files. Nothing in them names the arm, so they also serve for a blind choice.
pub fn output(output: &TrialOutput) -> Markup {
    let reply = output.transcript.final_reply.trim();
    html! {
        @if reply.is_empty() { p.faint { "No final reply." } } @else { (markdown(reply)) }
        @for preview in &output.previews { (file(preview)) }
        @if output.more_files > 0 {
            p.faint { (output.more_files) " more files are in the trial's folder." }
        }
    }
}

fn file(preview: &ArtifactPreview) -> Markup {
    let artifact = &preview.artifact;
    let file_name = artifact.path.rsplit('/').next().unwrap_or_default();
    let change = match artifact.change {
        Change::Created => "new",
        Change::Modified => "changed",
        Change::Deleted => "deleted",
    };
    html! {
        details.artifact open {
            summary {
                code dir="auto" { (artifact.path) } " "
                small { (change) ", " (size(artifact.bytes)) }
            }
            div {
                (pages(preview))
                (content(preview))
                @if let Some(href) = &preview.href {
                    a.small.download href=(href) download=(file_name) { "Download" }
                }
            }
        }
    }
}

fn pages(preview: &ArtifactPreview) -> Markup {
    html! {
        @if !preview.pages.is_empty() { p.faint.small { "As the judge saw it:" } }
        @for (number, page) in (1..).zip(&preview.pages) {
            img src=(data_url("image/png", page)) alt={ "Page " (number) " of " (preview.artifact.path) };
        }
    }
}

fn data_url(media_type: &str, bytes: &[u8]) -> String {
    format!("data:{media_type};base64,{}", STANDARD.encode(bytes))
}

fn content(preview: &ArtifactPreview) -> Markup {
    let path = &preview.artifact.path;
    let source = |media_type: &str, bytes: &[u8]| match &preview.href {
        Some(href) => href.clone(),
        None => data_url(media_type, bytes),
    };
    match &preview.content {
        PreviewContent::Text(text) => block(text),
        PreviewContent::Markdown(text) => markdown(text),
        PreviewContent::Tables(sheets) => html! {
            @for (name, rows) in sheets { (table(name, rows)) }
        },
        PreviewContent::Image { media_type, bytes } => html! {
            img src=(source(media_type, bytes)) alt=(path);
        },
        PreviewContent::Pdf(bytes) => html! {
            iframe src={ (source("application/pdf", bytes)) "#navpanes=0&view=FitH" } title=(path)
                loading="lazy" {}
        },
        PreviewContent::Extract { text, omitted } => html! {
            @if preview.pages.is_empty() { p.faint.small { (sentence(omitted)) "." } }
            (block(text))
        },
        PreviewContent::Absent(why) => html! { p.faint { "Not shown: " (why) "." } },
    }
}

fn size(bytes: u64) -> String {
    match bytes {
        ..1000 => format!("{bytes} B"),
        1000..1_000_000 => format!("{:.1} kB", bytes as f64 / 1e3),
        _ => format!("{:.1} MB", bytes as f64 / 1e6),
    }
}

fn table(name: &str, rows: &[Vec<String>]) -> Markup {
    let width = rows.iter().map(Vec::len).max().unwrap_or(0);
    html! {
        @if !name.is_empty() { p.faint.small { (name) } }
        div.scroll.tall tabindex="0" {
            table.sheet {
                @if let Some(header) = rows.first() { thead { (table_row(header)) } }
                @for cells in rows.iter().take(MOST_ROWS).skip(1) { (table_row(cells)) }
            }
        }
        @if rows.len() > MOST_ROWS || width > MOST_COLUMNS {
            p.faint.small { "The start of " (rows.len()) " rows and " (width) " columns." }
        }
    }
}

fn table_row(cells: &[String]) -> Markup {
    html! { tr { @for cell in cells.iter().take(MOST_COLUMNS) { td dir="auto" { (cell) } } } }
}
