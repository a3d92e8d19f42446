//! Removes passages from a Markdown text, so that the rest reads as if they had never been there.

use std::ops::Range;

use super::mentions::mention_ranges;
use super::numbering::new_numbers;
use super::outline::{Heading, Outline};

/// The text without these ranges, and without what mentions these names. A heading goes once all
/// that was under it has gone, and so do the links to it. Every other byte stays as it is, but for
/// the numbers of steps.
pub(super) fn remove(text: &str, ranges: &[Range<usize>], names: &[&str]) -> String {
    let outline = Outline::of(text);
    let mut removal = Removal {
        text,
        is_removed: vec![false; text.len()],
    };
    removal.add(ranges);
    for heading in &outline.headings {
        removal.is_removed[heading.range.clone()].fill(false);
    }
    removal.add(&mention_ranges(text, &outline, names));
    // A removed link can empty a table of contents, whose own heading then goes too.
    let mut gone = 0;
    loop {
        for heading in outline.headings.iter().rev() {
            if removal.has_emptied(heading) {
                removal.is_removed[heading.range.clone()].fill(true);
            }
        }
        let headings = outline.headings.iter();
        let removed = headings.filter(|it| removal.is_removed[it.range.start]);
        let anchors = Vec::from_iter(removed.map(Heading::anchor));
        if anchors.len() == gone {
            return removal.finish(&outline);
        }
        gone = anchors.len();
        let anchors = Vec::from_iter(anchors.iter().map(String::as_str));
        removal.add(&mention_ranges(text, &outline, &anchors));
    }
}

struct Removal<'a> {
    text: &'a str,
    /// It has an entry for each byte.
    is_removed: Vec<bool>,
}

impl Removal<'_> {
    fn add(&mut self, ranges: &[Range<usize>]) {
        for range in ranges {
            self.is_removed[range.clone()].fill(true);
        }
    }

    fn has_emptied(&self, heading: &Heading) -> bool {
        let mut offsets = heading.section.clone();
        // A rule between sections is no content.
        let is_content = |it: usize| !b" \t\r\n-".contains(&self.text.as_bytes()[it]);
        self.is_removed[offsets.clone()].contains(&true)
            && !offsets.any(|offset| !self.is_removed[offset] && is_content(offset))
    }

    fn finish(&self, outline: &Outline) -> String {
        let numbers = new_numbers(self.text, outline, &self.is_removed);
        let mut kept = String::new();
        let mut start = 0;
        let mut follows_blank = true;
        let mut follows_gap = false;
        for line in self.text.split_inclusive('\n') {
            let mut rest = String::new();
            let mut renumbered = 0..0;
            for (offset, character) in line.char_indices().map(|(it, sign)| (start + it, sign)) {
                if let Some((digits, number)) = numbers.get(&offset) {
                    rest += &number.to_string();
                    renumbered = digits.clone();
                } else if !self.is_removed[offset] && !renumbered.contains(&offset) {
                    rest.push(character);
                }
            }
            start += line.len();
            let is_blank = rest.trim().is_empty();
            if rest.is_empty() || (is_blank && follows_blank && follows_gap) {
                follows_gap = true;
                continue;
            }
            kept += &rest;
            follows_blank = is_blank;
            follows_gap = false;
        }
        if follows_gap && follows_blank {
            let end = kept.trim_end().len();
            let line_end = kept[end..].find('\n').map_or(end, |it| end + it + 1);
            kept.truncate(line_end);
        }
        kept
    }
}
