//! The text of Word documents and PowerPoint decks, which mark up paragraphs and tables alike.

use quick_xml::escape::resolve_predefined_entity;
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use super::archive::Archive;

/// A deck can show one large slide many times, so its text is bounded apart from the file's size.
const MAX_DECK_BYTES: usize = 8 << 20;
const MAX_SLIDES: usize = 1000;

pub fn document(archive: &mut Archive<'_>) -> Result<String, String> {
    const SIDE_PARTS: [&str; 5] = ["header", "footer", "footnotes", "endnotes", "comments"];
    let mut text = paragraphs(&archive.text("word/document.xml")?)?;
    for part in archive.names().to_vec() {
        let Some(name) = part
            .strip_prefix("word/")
            .and_then(|name| name.strip_suffix(".xml"))
        else {
            continue;
        };
        if SIDE_PARTS.contains(&name.trim_end_matches(|sign: char| sign.is_ascii_digit())) {
            text += &section(name, &paragraphs(&archive.text(&part)?)?);
        }
    }
    Ok(text)
}

/// Slides come in the order of the presentation, which the names of their files need not follow.
pub fn deck(archive: &mut Archive<'_>) -> Result<String, String> {
    let links = attributes(
        &archive.text("ppt/_rels/presentation.xml.rels")?,
        "Relationship",
        ["Id", "Target"],
    )?;
    let slides = attributes(&archive.text("ppt/presentation.xml")?, "sldId", ["r:id"])?;
    let mut text = String::new();
    for (number, [id]) in (1..).zip(&slides) {
        if number > MAX_SLIDES || text.len() > MAX_DECK_BYTES {
            return Ok(text + &format!("[slides {number} to {} are not shown]\n", slides.len()));
        }
        let [_, target] = links
            .iter()
            .find(|[link, _]| link == id)
            .ok_or(format!("slide {number} is missing"))?;
        let file = file_name(target);
        text += &format!(
            "[slide {number}]\n{}",
            paragraphs(&archive.text(&format!("ppt/slides/{file}"))?)?
        );
        let Ok(own_links) = archive.text(&format!("ppt/slides/_rels/{file}.rels")) else {
            continue;
        };
        let own_links = attributes(&own_links, "Relationship", ["Type", "Target"])?;
        if let Some([_, notes]) = own_links
            .iter()
            .find(|[kind, _]| kind.ends_with("/notesSlide"))
        {
            let notes = archive.text(&format!("ppt/notesSlides/{}", file_name(notes)))?;
            text += &section("speaker notes", &paragraphs(&notes)?);
        }
    }
    Ok(text)
}

/// Says how many pictures and charts there are, since they cannot be shown.
pub fn embedded(archive: &Archive<'_>) -> String {
    let parts = |marker: &str| {
        let is_part = |name: &&String| name.contains(marker) && !name.ends_with('/');
        archive.names().iter().filter(is_part).count()
    };
    format!(
        "[in the whole file, pictures: {}, charts: {}]",
        parts("/media/"),
        parts("/charts/chart")
    )
}

fn section(name: &str, text: &str) -> String {
    if text.trim().is_empty() {
        String::new()
    } else {
        format!("[{name}]\n{text}")
    }
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// One line for each paragraph or table row. Runs are joined, since editors split them mid-word.
fn paragraphs(xml: &str) -> Result<String, String> {
    let mut reader = Reader::from_str(xml);
    let mut text = String::new();
    let mut in_text = false;
    let mut in_run = false;
    // The number of table cells that are open, since tables nest.
    let mut cells = 0_usize;
    loop {
        match reader.read_event().map_err(|error| error.to_string())? {
            Event::Start(tag) => match tag.local_name().as_ref() {
                "t" => in_text = true,
                "r" => in_run = true,
                "tc" => cells += 1,
                "numPr" => text += "- ",
                "br" => text.push(' '),
                // A second copy of the content, for older programs.
                "Fallback" => {
                    _ = reader
                        .read_to_end(tag.name())
                        .map_err(|error| error.to_string())?
                }
                _ => {}
            },
            Event::Empty(tag) => match tag.local_name().as_ref() {
                "br" | "cr" => text.push(if cells == 0 { '\n' } else { ' ' }),
                "tab" if in_run => text.push('\t'),
                "pStyle" => text += &format!("[{}] ", attribute(&tag, "w:val")),
                _ => {}
            },
            Event::End(tag) => match tag.local_name().as_ref() {
                "t" => in_text = false,
                "r" => in_run = false,
                "p" => text.push(if cells == 0 { '\n' } else { ' ' }),
                "tc" => {
                    cells = cells.saturating_sub(1);
                    text += "| ";
                }
                "tr" => text.push('\n'),
                _ => {}
            },
            Event::Text(part) if in_text => text += &part,
            Event::CData(part) if in_text => text += &part,
            Event::GeneralRef(entity) if in_text => match entity.resolve_char_ref() {
                Ok(Some(sign)) => text.push(sign),
                _ => text += resolve_predefined_entity(&entity).unwrap_or("\u{fffd}"),
            },
            Event::Eof => return Ok(text),
            _ => {}
        }
    }
}

/// These attributes of every element of one name.
fn attributes<const N: usize>(
    xml: &str,
    element: &str,
    names: [&str; N],
) -> Result<Vec<[String; N]>, String> {
    let mut reader = Reader::from_str(xml);
    let mut found = Vec::new();
    loop {
        match reader.read_event().map_err(|error| error.to_string())? {
            Event::Start(tag) | Event::Empty(tag) if tag.local_name().as_ref() == element => {
                let values = names.map(|name| attribute(&tag, name));
                // A deck's sections list its slides a second time, without the link.
                if values.iter().all(|value| !value.is_empty()) {
                    found.push(values);
                }
            }
            Event::Eof => return Ok(found),
            _ => {}
        }
    }
}

fn attribute(tag: &BytesStart<'_>, name: &str) -> String {
    let found = tag.try_get_attribute(name).ok().flatten();
    found
        .and_then(|found| found.normalized_value(XmlVersion::Implicit1_0).ok())
        .unwrap_or_default()
        .into_owned()
}
