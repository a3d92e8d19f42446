//! Removes passages from a Markdown text, so that the rest reads as if they had never been there.

use std::ops::Range;

use super::mentions::Mention;
use super::numbering::new_numbers;
use super::outline::{BlockKind, Heading, Outline, whole_lines};

/// What goes from one text.
#[derive(Default)]
pub(super) struct Unwanted<'a> {
    pub ranges: &'a [Range<usize>],
    /// The names of files, whose mentions go.
    pub names: &'a [&'a str],
    /// The ends of the links to headings that have gone from another file.
    pub targets: &'a [String],
}

/// The text without what is unwanted, and the anchors of the headings that went. A heading goes
/// once all that was under it has gone, and so do the links to it. Every other byte stays as it
/// is, but for the numbers of steps.
pub(super) fn remove(text: &str, unwanted: &Unwanted<'_>) -> (String, Vec<String>) {
    let outline = Outline::of(text);
    let mut removal = Removal {
        text,
        is_removed: vec![false; text.len()],
    };
    removal.add(unwanted.ranges);
    for heading in &outline.headings {
        removal.is_removed[heading.range.clone()].fill(false);
    }
    for mention in Mention::of_names(text, &outline, unwanted.names) {
        removal.add(&mention.going_with_file());
    }
    removal.add_links(&outline, |target| {
        unwanted.targets.iter().any(|end| target.ends_with(end))
    });
    // A removed link can empty a table of contents, whose own heading then goes too.
    let mut anchors = Vec::new();
    loop {
        removal.add_what_is_emptied(&outline);
        let headings = outline.headings.iter();
        let gone = headings.filter(|it| removal.is_removed[it.range.start]);
        let gone = Vec::from_iter(gone.map(Heading::anchor));
        if gone == anchors {
            return (removal.finish(&outline), anchors);
        }
        anchors = gone;
        removal.add_links(&outline, |target| {
            anchors.iter().any(|anchor| anchor == target)
        });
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

    fn add_links(&mut self, outline: &Outline, is_dead: impl Fn(&str) -> bool) {
        for link in outline.links.iter().filter(|link| is_dead(&link.target)) {
            self.add(&Mention::of_link(self.text, outline, link).going_with_heading());
            // The target of a reference link stands on a line of its own.
            for (start, found) in self.text.match_indices(&format!("]: {}", link.target)) {
                if !self.text[start + found.len()..].starts_with(|it: char| !it.is_whitespace()) {
                    self.add(&[whole_lines(self.text, &(start..start + found.len()))]);
                }
            }
        }
    }

    /// Adds the tables that have lost every row, and the headings with nothing left under them.
    fn add_what_is_emptied(&mut self, outline: &Outline) {
        for table in outline
            .blocks
            .iter()
            .filter(|it| it.kind == BlockKind::Table)
        {
            let lines = whole_lines(self.text, &table.range);
            let header = self.text[lines.clone()].split_inclusive('\n').take(2);
            if self.has_emptied(lines.start + header.map(str::len).sum::<usize>()..lines.end) {
                self.add(&[lines]);
            }
        }
        for heading in outline.headings.iter().rev() {
            if self.has_emptied(heading.section.clone()) {
                self.is_removed[heading.range.clone()].fill(true);
            }
        }
    }

    fn has_emptied(&self, mut offsets: Range<usize>) -> bool {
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
