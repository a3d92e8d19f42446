//! Splits a body by its headings, or by its paragraphs and list items where it has few.

use std::ops::Range;

use skilltrial_core::text::{one_line, shorten};

use super::outline::{Block, BlockKind, Outline, whole_lines};
use super::{Part, Place};

const FEWEST_SECTIONS: usize = 4;
const TITLE_CHARACTERS: usize = 50;

pub(super) fn parts(body: &str) -> Vec<Part> {
    let outline = Outline::of(body);
    let sections = sections(body, &outline);
    if sections.len() >= FEWEST_SECTIONS {
        return sections;
    }
    let blocks = blocks(body, &outline);
    if blocks.len() > sections.len() {
        blocks
    } else {
        sections
    }
}

/// Each heading with the text up to the next one. A heading without text of its own is no part.
fn sections(body: &str, outline: &Outline) -> Vec<Part> {
    let headings = &outline.headings;
    let start_of = |position: usize| {
        headings
            .get(position)
            .map_or(body.len(), |it| it.range.start)
    };
    let mut parts = Vec::new();
    let opening = body[..start_of(0)].trim_start();
    if !opening.is_empty() {
        let range = whole_lines(body, &(start_of(0) - opening.len()..start_of(0)));
        parts.push(Part::new("(opening)".to_owned(), 0, Place::Body(range)));
    }
    for (position, heading) in headings.iter().enumerate() {
        let end = start_of(position + 1);
        if body[heading.range.end..end].trim().is_empty() {
            continue;
        }
        let above = headings
            .iter()
            .filter(|it| it.section.contains(&heading.range.start));
        let range = whole_lines(body, &(heading.range.start..end));
        parts.push(Part::new(
            heading.title.clone(),
            above.count(),
            Place::Body(range),
        ));
    }
    parts
}

/// A code block, table or quotation goes with the paragraph or item before it.
fn blocks(body: &str, outline: &Outline) -> Vec<Part> {
    let mut pieces: Vec<(&Block, Range<usize>)> = Vec::new();
    let mut follows_heading = true;
    for (position, block) in outline.blocks.iter().enumerate() {
        if block.depth > 0 {
            continue;
        }
        let range = whole_lines(body, &block.range);
        match (block.kind, pieces.last_mut()) {
            (BlockKind::Heading(_), _) => {}
            (BlockKind::List, _) => {
                let items = outline.children(position);
                pieces.extend(items.map(|item| (item, whole_lines(body, &item.range))));
            }
            (BlockKind::Code | BlockKind::Table | BlockKind::Other, Some((_, last)))
                if !follows_heading =>
            {
                last.end = range.end;
            }
            _ => pieces.push((block, range)),
        }
        follows_heading = matches!(block.kind, BlockKind::Heading(_));
    }
    let part = |(block, range): (&Block, Range<usize>)| {
        let title = shorten(&one_line(&block.text), TITLE_CHARACTERS);
        Part::new(title, 0, Place::Body(range))
    };
    pieces.into_iter().map(part).collect()
}
