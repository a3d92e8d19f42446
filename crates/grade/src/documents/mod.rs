//! Turns the files that agents produce into something a judge can read.
//!
//! A file's kind is told by its content, so that plain text named `report.pdf` is shown as what it is.

mod archive;
mod formatting;
mod office;
mod pdf;
mod sheets;
mod xml;

use std::ffi::OsString;

use archive::Archive;
pub(crate) use formatting::describe as formatting;
pub use pdf::pdf_text;
use sheets::Cells;
use skilltrial_core::DocumentKind;
use skilltrial_models::Image;

use crate::check_error::contain_panic;

// Each kind of Office file is known by its main part.
const WORD_PART: &str = "word/document.xml";
const DECK_PART: &str = "ppt/presentation.xml";
const WORKBOOK_PART: &str = "xl/workbook.xml";

pub struct ExtractedFile {
    pub kind: &'static str,
    pub content: Content,
    /// What the content leaves out.
    pub omitted: Option<&'static str>,
}

pub enum Content {
    Text(String),
    Image(Image),
    Unreadable(String),
}

pub fn read(bytes: Vec<u8>, pdf_reader: &[OsString]) -> ExtractedFile {
    if let Some(media_type) = image_type(&bytes) {
        let content = Content::Image(Image {
            media_type: media_type.to_owned(),
            bytes,
        });
        return ExtractedFile {
            kind: media_type,
            content,
            omitted: None,
        };
    }
    if bytes.starts_with(b"%PDF-") {
        let omitted = "only its text is shown, without layout, pictures or scanned pages";
        return extracted("PDF", omitted, pdf::in_child(bytes, pdf_reader));
    }
    if bytes.starts_with(b"PK\x03\x04") {
        return zipped(&bytes);
    }
    match decode(&bytes) {
        Some(text) => ExtractedFile {
            kind: "plain text",
            content: Content::Text(text),
            omitted: None,
        },
        None => extracted(
            "binary",
            "",
            Err("it is in no format that can be shown".to_owned()),
        ),
    }
}

fn extracted(
    kind: &'static str,
    omitted: &'static str,
    text: Result<String, String>,
) -> ExtractedFile {
    match text {
        Ok(text) => ExtractedFile {
            kind,
            content: Content::Text(text),
            omitted: Some(omitted),
        },
        Err(reason) => ExtractedFile {
            kind,
            content: Content::Unreadable(format!("could not be read: {reason}")),
            omitted: None,
        },
    }
}

fn zipped(bytes: &[u8]) -> ExtractedFile {
    const LOOKS: &str = "fonts, colours, layout, pictures and charts are not shown";
    let mut archive = match Archive::open(bytes) {
        Ok(archive) => archive,
        Err(reason) => return extracted("zip archive", "", Err(reason)),
    };
    let (kind, text) = if archive.has(WORD_PART) {
        ("Word document", office::document(&mut archive))
    } else if archive.has(DECK_PART) {
        ("PowerPoint deck", office::deck(&mut archive))
    } else if archive.has(WORKBOOK_PART) {
        (
            "Excel workbook",
            contain_panic(|| sheets::workbook(bytes, Cells::All)),
        )
    } else {
        return extracted(
            "zip archive",
            "only the names of its entries are shown",
            Ok(archive.names().join("\n")),
        );
    };
    extracted(
        kind,
        LOOKS,
        text.map(|text| text + &office::embedded(&archive)),
    )
}

/// The kind of a file that can be rendered. A browser goes by the name, and all else by the content.
pub(crate) fn kind_of(name: &str, bytes: &[u8]) -> Option<DocumentKind> {
    if bytes.starts_with(b"%PDF-") {
        return Some(DocumentKind::Pdf);
    }
    if let Ok(archive) = Archive::open(bytes) {
        return office_kind(&archive, bytes);
    }
    let (_, extension) = name.rsplit_once('.')?;
    match extension.to_lowercase().as_str() {
        "html" | "htm" => Some(DocumentKind::Html),
        "svg" => Some(DocumentKind::Svg),
        _ => None,
    }
}

fn office_kind(archive: &Archive<'_>, bytes: &[u8]) -> Option<DocumentKind> {
    if archive.has(WORD_PART) {
        Some(DocumentKind::Word)
    } else if archive.has(DECK_PART) {
        Some(DocumentKind::Slides)
    } else if archive.has(WORKBOOK_PART) {
        let formulas = contain_panic(|| sheets::workbook(bytes, Cells::WithFormulas));
        let has_formulas =
            formulas.is_ok_and(|text| text.lines().any(|line| !line.starts_with('[')));
        Some(DocumentKind::Workbook { has_formulas })
    } else {
        None
    }
}

/// The cells of a workbook that have a formula, with their values.
pub(crate) fn formula_results(bytes: &[u8]) -> Result<String, String> {
    Archive::open(bytes)?;
    contain_panic(|| sheets::workbook(bytes, Cells::WithFormulas))
}

/// The sheets of an Excel workbook, each as its name and rows. `None` for anything else.
pub fn sheet_rows(bytes: &[u8]) -> Option<Vec<sheets::Sheet>> {
    if !Archive::open(bytes).ok()?.has(WORKBOOK_PART) {
        return None;
    }
    contain_panic(|| sheets::rows(bytes)).ok()
}

pub fn image_type(bytes: &[u8]) -> Option<&'static str> {
    match bytes {
        [0x89, b'P', b'N', b'G', ..] => Some("image/png"),
        [0xff, 0xd8, 0xff, ..] => Some("image/jpeg"),
        [b'G', b'I', b'F', b'8', b'7' | b'9', b'a', ..] => Some("image/gif"),
        _ if bytes.starts_with(b"RIFF") && bytes.get(8..12) == Some(b"WEBP") => Some("image/webp"),
        _ => None,
    }
}

fn decode(bytes: &[u8]) -> Option<String> {
    let utf16 = |bytes: &[u8], unit: fn([u8; 2]) -> u16| {
        let (pairs, _) = bytes.as_chunks();
        let units: Vec<u16> = pairs.iter().copied().map(unit).collect();
        Some(String::from_utf16_lossy(&units))
    };
    match bytes {
        [0xff, 0xfe, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => utf16(rest, u16::from_be_bytes),
        _ if bytes.contains(&0) => None,
        _ => Some(String::from_utf8_lossy(bytes).into_owned()),
    }
}
