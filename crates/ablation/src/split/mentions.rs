//! Finds what has to go from a Markdown text, if it is no longer to name something.

use std::ops::Range;

use skilltrial_core::text::find_word;

use super::outline::{Block, BlockKind, Outline, whole_lines};

/// The least that can go around each mention of these names: a sentence, a list item, a row or a
/// command. A heading that names one goes with its section.
pub(super) fn mention_ranges(text: &str, outline: &Outline, names: &[&str]) -> Vec<Range<usize>> {
    let mut ranges = Vec::new();
    for name in names {
        for start in find_word(text, name) {
            ranges.push(around(text, outline, start..start + name.len()));
        }
    }
    ranges.sort_by_key(|range| range.start);
    ranges.dedup();
    ranges
}

fn around(text: &str, outline: &Outline, mention: Range<usize>) -> Range<usize> {
    let mut headings = outline.headings.iter();
    if let Some(heading) = headings.find(|it| it.range.contains(&mention.start)) {
        return whole_lines(text, &(heading.range.start..heading.section.end));
    }
    match outline.block_at(mention.start) {
        Some(block) if block.kind == BlockKind::Code => command(text, block, &mention),
        Some(block) if matches!(block.kind, BlockKind::Paragraph | BlockKind::Item) => {
            sentence(text, block, &mention)
        }
        _ => whole_lines(text, &mention),
    }
}

/// The line with those that backslashes join to it, or the whole block if it holds nothing else.
fn command(text: &str, block: &Block, mention: &Range<usize>) -> Range<usize> {
    let block = whole_lines(text, &block.range);
    let mut lines = whole_lines(text, mention);
    let is_continued = |end: usize| text[..end].trim_end_matches(['\r', '\n']).ends_with('\\');
    while lines.start > block.start && is_continued(lines.start) {
        lines.start = text[..lines.start - 1].rfind('\n').map_or(0, |it| it + 1);
    }
    while lines.end < block.end && is_continued(lines.end) {
        lines.end = whole_lines(text, &(lines.end..lines.end)).end;
    }
    let before = text.get(block.start..lines.start).unwrap_or_default();
    let after = text.get(lines.end..block.end).unwrap_or_default();
    let is_fence = |line: &str| ["```", "~~~"].iter().any(|it| line.trim().starts_with(it));
    let is_in_fence = text[lines.clone()].lines().any(is_fence);
    if is_in_fence || before.lines().chain(after.lines()).all(is_fence) {
        block
    } else {
        lines
    }
}

/// The sentence, or the whole block if it has no other.
fn sentence(text: &str, block: &Block, mention: &Range<usize>) -> Range<usize> {
    let words = &text[block.range.clone()];
    let mut first = block.range.start;
    if block.kind == BlockKind::Item {
        let after_marker = words
            .trim_start()
            .trim_start_matches(|it: char| !it.is_whitespace());
        first = block.range.end - after_marker.trim_start().len();
    }
    let last = (block.range.start + words.trim_end().len()).max(mention.end);
    let first = first.min(mention.start);
    let ends = Vec::from_iter(sentence_ends(&text[first..last]).map(|end| first + end));
    let start = ends.iter().rfind(|end| **end <= mention.start);
    let end = ends.iter().find(|end| **end >= mention.end);
    match (start, end) {
        (None, None) => whole_lines(text, &block.range),
        (None, Some(&end)) => first..last - text[end..last].trim_start().len(),
        (Some(&start), end) => start..end.copied().unwrap_or(last),
    }
}

/// Where each sentence but the last ends.
fn sentence_ends(text: &str) -> impl Iterator<Item = usize> {
    let stops = text.match_indices(['.', '!', '?', '。', '！', '？']);
    stops.filter_map(|(start, stop)| {
        let end = start + stop.len();
        let next = text[end..].trim_start().chars().next()?;
        // A small letter after a full stop goes on from an abbreviation.
        let starts_anew = text[end..].starts_with(char::is_whitespace) && !next.is_lowercase();
        (starts_anew || !stop.is_ascii()).then_some(end)
    })
}
