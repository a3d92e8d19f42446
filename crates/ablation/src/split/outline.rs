//! The blocks of a Markdown text, and where each lies.

use std::ops::Range;

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use skilltrial_core::text::one_line;

pub(super) struct Outline {
    /// They are in the order in which they start, so a block comes before those inside it.
    pub blocks: Vec<Block>,
    /// The headings that lie inside no other block.
    pub headings: Vec<Heading>,
}

pub(super) struct Block {
    pub kind: BlockKind,
    pub range: Range<usize>,
    /// How many blocks it lies in.
    pub depth: usize,
    /// Its words, without markup.
    pub text: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum BlockKind {
    Heading(usize),
    Paragraph,
    List,
    Item,
    Code,
    Other,
}

pub(super) struct Heading {
    pub title: String,
    pub level: usize,
    pub range: Range<usize>,
    /// What lies under it, up to the next heading of its level or a higher one.
    pub section: Range<usize>,
}

impl Outline {
    pub fn of(text: &str) -> Self {
        let mut blocks: Vec<Block> = Vec::new();
        let mut open: Vec<usize> = Vec::new();
        for (event, range) in Parser::new_ext(text, Options::ENABLE_TABLES).into_offset_iter() {
            let words = match event {
                Event::Start(tag) if is_block(tag.to_end()) => {
                    open.push(blocks.len());
                    blocks.push(Block {
                        kind: kind_of(&tag),
                        range,
                        depth: open.len() - 1,
                        text: String::new(),
                    });
                    " ".into()
                }
                Event::End(tag) if is_block(tag) => {
                    open.pop();
                    continue;
                }
                Event::Text(words) | Event::Code(words) | Event::Html(words) => words,
                Event::SoftBreak | Event::HardBreak => " ".into(),
                _ => continue,
            };
            // Only the outer blocks become parts, and so need a title.
            for position in open.iter().take(2) {
                blocks[*position].text += &words;
            }
        }
        let headings = headings(&blocks, text);
        Self { blocks, headings }
    }

    /// The innermost block around this place.
    pub fn block_at(&self, offset: usize) -> Option<&Block> {
        self.blocks.iter().rfind(|it| it.range.contains(&offset))
    }

    /// The blocks that lie directly in the block at this position.
    pub fn children(&self, position: usize) -> impl Iterator<Item = &Block> {
        let depth = self.blocks[position].depth;
        let later = self.blocks[position + 1..].iter();
        later
            .take_while(move |block| block.depth > depth)
            .filter(move |block| block.depth == depth + 1)
    }
}

impl Heading {
    /// How a link names it, by GitHub's rule.
    pub fn anchor(&self) -> String {
        let is_kept = |sign: &char| sign.is_alphanumeric() || " -_".contains(*sign);
        let words: String = self.title.to_lowercase().chars().filter(is_kept).collect();
        format!("(#{})", words.replace(' ', "-"))
    }
}

/// The range, widened to whole lines and without any blank ones at its end.
pub(super) fn whole_lines(text: &str, range: &Range<usize>) -> Range<usize> {
    let start = text[..range.start].rfind('\n').map_or(0, |it| it + 1);
    let last = range.start + text[range.clone()].trim_end().len();
    let end = text[last..]
        .find('\n')
        .map_or(text.len(), |it| last + it + 1);
    start..end
}

fn headings(blocks: &[Block], text: &str) -> Vec<Heading> {
    let mut headings: Vec<Heading> = Vec::new();
    for block in blocks.iter().filter(|block| block.depth == 0) {
        let BlockKind::Heading(level) = block.kind else {
            continue;
        };
        let range = whole_lines(text, &block.range);
        for earlier in headings.iter_mut().filter(|it| it.level >= level) {
            earlier.section.end = earlier.section.end.min(range.start);
        }
        headings.push(Heading {
            title: one_line(&block.text),
            level,
            section: range.end..text.len(),
            range,
        });
    }
    headings
}

fn is_block(tag: TagEnd) -> bool {
    matches!(
        tag,
        TagEnd::Heading(_)
            | TagEnd::Paragraph
            | TagEnd::List(_)
            | TagEnd::Item
            | TagEnd::CodeBlock
            | TagEnd::BlockQuote(_)
            | TagEnd::HtmlBlock
            | TagEnd::Table
    )
}

fn kind_of(tag: &Tag<'_>) -> BlockKind {
    match tag {
        Tag::Heading { level, .. } => BlockKind::Heading(*level as usize),
        Tag::Paragraph => BlockKind::Paragraph,
        Tag::List(_) => BlockKind::List,
        Tag::Item => BlockKind::Item,
        Tag::CodeBlock(_) => BlockKind::Code,
        _ => BlockKind::Other,
    }
}
