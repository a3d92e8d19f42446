//! Finds what has to go from a Markdown text, if it is no longer to name something.

use std::ops::Range;

use skilltrial_core::text::find_word;

use super::outline::{Block, BlockKind, Link, Outline, whole_lines};

/// A passage with no more than this beside a name only points to it, as in "See x for details".
const POINTER_BYTES: usize = 40;
/// An item or row with no more than this before a name is that name's entry in a list.
const ENTRY_BYTES: usize = 8;

/// A place where a text names a file or links to a heading.
pub(super) struct Mention {
    /// The least that can go around it: a sentence, a list item, a row, a command or a section.
    pub passage: Range<usize>,
    /// The passage says nothing but where to look.
    pub is_pointer: bool,
    /// The brackets and the target of its link, if the label would read well without them.
    markup: Option<[Range<usize>; 2]>,
    is_in_heading: bool,
}

impl Mention {
    pub fn of_names(text: &str, outline: &Outline, names: &[&str]) -> Vec<Self> {
        let mut mentions = Vec::new();
        for name in names {
            for start in find_word(text, name) {
                let mut links = outline.links.iter();
                mentions.push(match links.find(|link| link.range.contains(&start)) {
                    Some(link) if !text[link.label.clone()].contains(name) => {
                        Self::of_link(text, outline, link)
                    }
                    Some(link) => Self::new(text, outline, link.range.clone()),
                    None => Self::new(text, outline, whole_word(text, start..start + name.len())),
                });
            }
        }
        mentions
    }

    pub fn of_link(text: &str, outline: &Outline, link: &Link) -> Self {
        Self {
            markup: Some([
                link.range.start..link.label.start,
                link.label.end..link.range.end,
            ]),
            ..Self::new(text, outline, link.range.clone())
        }
    }

    fn new(text: &str, outline: &Outline, place: Range<usize>) -> Self {
        let heading = outline
            .headings
            .iter()
            .find(|it| it.range.contains(&place.start));
        let block = outline.block_at(place.start);
        let passage = match (heading, block) {
            (Some(heading), _) => whole_lines(text, &(heading.range.start..heading.section.end)),
            (_, Some(block)) if block.kind == BlockKind::Code => command(text, block, &place),
            (_, Some(block)) if matches!(block.kind, BlockKind::Paragraph | BlockKind::Item) => {
                sentence(text, outline, block, &place)
            }
            _ => whole_lines(text, &place),
        };
        let is_listed =
            block.is_some_and(|it| matches!(it.kind, BlockKind::Item | BlockKind::Table));
        let is_entry = is_listed && place.start.saturating_sub(passage.start) <= ENTRY_BYTES;
        Self {
            is_pointer: is_entry || passage.len().saturating_sub(place.len()) <= POINTER_BYTES,
            passage,
            markup: None,
            is_in_heading: heading.is_some(),
        }
    }

    /// What has to go with the file that it names. A sentence would still speak of the file
    /// without its link, but a heading would not.
    pub fn going_with_file(self) -> Vec<Range<usize>> {
        match self.markup {
            Some(markup) if self.is_in_heading && !self.is_pointer => markup.into(),
            _ => vec![self.passage],
        }
    }

    /// What has to go with the heading that it links to.
    pub fn going_with_heading(self) -> Vec<Range<usize>> {
        match self.markup {
            Some(markup) if !self.is_pointer => markup.into(),
            _ => vec![self.passage],
        }
    }
}

/// The name with the folders before it.
fn whole_word(text: &str, name: Range<usize>) -> Range<usize> {
    let is_of_path = |sign: char| sign.is_ascii_alphanumeric() || "/._-${}".contains(sign);
    text[..name.start].trim_end_matches(is_of_path).len()..name.end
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
fn sentence(text: &str, outline: &Outline, block: &Block, mention: &Range<usize>) -> Range<usize> {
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
    let mut ends = Vec::from_iter(sentence_ends(&text[first..last]).map(|end| first + end));
    ends.retain(|end| {
        !outline
            .spans
            .iter()
            .any(|span| span.start < *end && *end < span.end)
    });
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
        let after = text[start + stop.len()..].trim_start_matches(['*', '_', '"', ')']);
        let end = text.len() - after.len();
        let next = text[end..].trim_start().chars().next()?;
        // A small letter after a full stop goes on from an abbreviation.
        let starts_anew = text[end..].starts_with(char::is_whitespace) && !next.is_lowercase();
        (starts_anew || !stop.is_ascii()).then_some(end)
    })
}
