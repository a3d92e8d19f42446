//! What an agent produced, shown in place.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use maud::{Markup, html};
use skilltrial_core::{Artifact, Change};

use super::parts::block;
use super::{TrialOutput, markdown};

const MOST_ROWS: usize = 200;
const MOST_COLUMNS: usize = 40;

pub struct ArtifactPreview {
    pub artifact: Artifact,
    pub content: PreviewContent,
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
    /// One that holds no script or action.
    Pdf(Vec<u8>),
    /// The text of a document, with what that leaves out.
    Extract {
        text: String,
        omitted: String,
    },
    /// Why there is nothing to show.
    Absent(String),
}

/// The reply and the files. Nothing here names the arm.
pub fn output(work: &TrialOutput) -> Markup {
    let reply = work.transcript.final_reply.trim();
    html! {
        @if reply.is_empty() { p.faint { "No final reply." } } @else { (markdown(reply)) }
        @for it in &work.previews { (preview(it)) }
        @if work.more_files > 0 { p.faint { (work.more_files) " more files are in the trial's folder." } }
    }
}

fn preview(
    ArtifactPreview {
        artifact,
        content,
        href,
    }: &ArtifactPreview,
) -> Markup {
    let source = |media_type: &str, bytes: &[u8]| {
        href.clone()
            .unwrap_or_else(|| format!("data:{media_type};base64,{}", STANDARD.encode(bytes)))
    };
    let change = match artifact.change {
        Change::Created => "new",
        Change::Modified => "changed",
        Change::Deleted => "deleted",
    };
    html! {
        details.exhibit open {
            summary { code dir="auto" { (artifact.path) } " " small { (change) ", " (size(artifact.bytes)) } }
            div {
                @match content {
                    PreviewContent::Text(text) => (block(text)),
                    PreviewContent::Markdown(text) => (markdown(text)),
                    PreviewContent::Tables(sheets) => @for (name, rows) in sheets { (table(name, rows)) },
                    PreviewContent::Image { media_type, bytes } => img src=(source(media_type, bytes)) alt=(artifact.path);,
                    PreviewContent::Pdf(bytes) => iframe src={ (source("application/pdf", bytes)) "#navpanes=0&view=FitH" } title=(artifact.path) loading="lazy" {},
                    PreviewContent::Extract { text, omitted } => { p.faint.small { (super::parts::sentence(omitted)) "." } (block(text)) },
                    PreviewContent::Absent(why) => p.faint { "Not shown: " (why) "." },
                }
                @if let Some(href) = href { a.small.download href=(href) download=(artifact.path.rsplit('/').next().unwrap_or_default()) { "Download" } }
            }
        }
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
    let row = |cells: &[String]| html! { tr { @for cell in cells.iter().take(MOST_COLUMNS) { td dir="auto" { (cell) } } } };
    let width = rows.iter().map(Vec::len).max().unwrap_or(0);
    html! {
        @if !name.is_empty() { p.faint.small { (name) } }
        div.scroll.tall tabindex="0" {
            table.sheet {
                @if let Some(header) = rows.first() { thead { (row(header)) } }
                @for cells in rows.iter().take(MOST_ROWS).skip(1) { (row(cells)) }
            }
        }
        @if rows.len() > MOST_ROWS || width > MOST_COLUMNS {
            p.faint.small { "The start of " (rows.len()) " rows and " (width) " columns." }
        }
    }
}
