//! Reads a stored trial's artifacts into something that a page can show.

use std::path::Path;

use skilltrial_agents::{Host, files};
use skilltrial_core::{Artifact, Change, TrialKey};
use skilltrial_grade::documents;
use skilltrial_report::html::{ArtifactPreview, Content, Work};
use skilltrial_store::{RunDir, TrialDir};

const MOST_FILES: usize = 30;
const MOST_BYTES_OF_A_TRIAL: u64 = 12 << 20;
/// Names by which a PDF runs script, fetches something, or keeps its objects from being read like this.
const ACTIVE_PDF_NAMES: [&str; 15] = [
    "JS",
    "JavaScript",
    "AA",
    "XFA",
    "Launch",
    "SubmitForm",
    "ImportData",
    "GoToR",
    "GoToE",
    "RichMedia",
    "EmbeddedFile",
    "Rendition",
    "ObjStm",
    "XRef",
    "Encrypt",
];

/// `href` gives the address of the artifact at a position. `None` if the trial has not ended.
pub fn work(
    run: &RunDir,
    key: &TrialKey,
    host: &Host,
    href: &dyn Fn(usize) -> Option<String>,
) -> Option<Work> {
    let dir = run.trial(key)?;
    let trial = dir.load().ok()??;
    let mut room = MOST_BYTES_OF_A_TRIAL;
    let exhibit = |(position, artifact): (usize, &Artifact)| {
        let is_stored = artifact.change != Change::Deleted && artifact.not_kept.is_none();
        let content = match read(&dir, artifact, room) {
            Ok(bytes) => {
                room = room.saturating_sub(bytes.len() as u64);
                content(&artifact.path, bytes, host)
            }
            Err(why) => Content::Absent(why),
        };
        ArtifactPreview {
            artifact: artifact.clone(),
            content,
            href: href(position).filter(|_| is_stored),
        }
    };
    let artifacts = &trial.result.artifacts;
    Some(Work {
        exhibits: artifacts
            .iter()
            .enumerate()
            .take(MOST_FILES)
            .map(exhibit)
            .collect(),
        more_files: artifacts.len().saturating_sub(MOST_FILES),
        note: run.note(key).unwrap_or_default(),
        transcript: trial.transcript,
    })
}

/// Follows no link, so it reads nothing outside the trial's folder.
pub fn read(dir: &TrialDir, artifact: &Artifact, limit: u64) -> Result<Vec<u8>, String> {
    match &artifact.not_kept {
        _ if artifact.change == Change::Deleted => Err("the agent deleted it".to_owned()),
        Some(why) => Err(why.clone()),
        None if artifact.bytes > limit => Err("it is too large for this page".to_owned()),
        None => files::read_within(&dir.artifacts(), Path::new(&artifact.path), limit)
            .map_err(|it| it.to_string()),
    }
}

/// The type under which a browser may show the file. It is given any other only to save.
pub fn media_type(name: &str, bytes: &[u8]) -> Option<&'static str> {
    let svg = || (extension(name) == "svg").then_some("image/svg+xml");
    is_inert_pdf(bytes)
        .then_some("application/pdf")
        .or_else(|| documents::image_type(bytes))
        .or_else(svg)
}

fn extension(name: &str) -> String {
    name.rsplit_once('.')
        .unwrap_or_default()
        .1
        .to_ascii_lowercase()
}

fn content(name: &str, bytes: Vec<u8>, host: &Host) -> Content {
    match media_type(name, &bytes) {
        Some("application/pdf") => return Content::Pdf(bytes),
        Some(media_type) => {
            return Content::Image {
                media_type: media_type.to_owned(),
                bytes,
            };
        }
        None => {}
    }
    if let Some(sheets) = documents::sheet_rows(&bytes) {
        return Content::Tables(sheets);
    }
    let document = documents::read(
        bytes,
        &[
            host.own_program().into(),
            skilltrial_engine::PDF_SUBCOMMAND.into(),
        ],
    );
    match (document.content, document.omitted, extension(name).as_str()) {
        (documents::Content::Text(text), Some(omitted), _) => Content::Extract {
            text,
            omitted: omitted.to_owned(),
        },
        (documents::Content::Text(text), _, "md" | "markdown") => Content::Markdown(text),
        (documents::Content::Text(text), _, "csv" | "tsv") => {
            match skilltrial_formats::table_cells(&text) {
                Some(rows) => Content::Tables(vec![(String::new(), rows)]),
                None => Content::Text(text),
            }
        }
        (documents::Content::Text(text), ..) => Content::Text(text),
        (documents::Content::Image(image), ..) => Content::Image {
            media_type: image.media_type,
            bytes: image.bytes,
        },
        (documents::Content::Unreadable(why), ..) => Content::Absent(format!("it {why}")),
    }
}

/// A browser's viewer runs a PDF's scripts, so only one that plainly has none is given to it.
fn is_inert_pdf(bytes: &[u8]) -> bool {
    if !bytes.starts_with(b"%PDF-") {
        return false;
    }
    let (mut has_address, mut acts_on_opening) = (false, false);
    for name in bytes.split(|byte| *byte == b'/').skip(1).map(pdf_name) {
        if ACTIVE_PDF_NAMES
            .iter()
            .any(|active| active.as_bytes() == name)
        {
            return false;
        }
        has_address |= name == b"URI";
        acts_on_opening |= name == b"OpenAction";
    }
    !(has_address && acts_on_opening)
}

/// The letters that follow a `/`, of which any may be written as `#` and two hex digits.
fn pdf_name(mut rest: &[u8]) -> Vec<u8> {
    let mut name = Vec::new();
    loop {
        let digit = |byte: &u8| char::from(*byte).to_digit(16).unwrap_or(0) as u8;
        let (letter, after) = match rest {
            [b'#', high, low, after @ ..] => (digit(high) * 16 + digit(low), after),
            [letter, after @ ..] => (*letter, after),
            [] => return name,
        };
        if !letter.is_ascii_alphanumeric() {
            return name;
        }
        name.push(letter);
        rest = after;
    }
}
