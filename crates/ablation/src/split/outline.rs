//! The blocks of a Markdown text, and where each lies.

use std::ops::Range;

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use skilltrial_core::text::one_line;

/// Markdown ends a line at a lone carriage return too.
const LINE_ENDS: [char; 2] = ['\r', '\n'];

pub(super) struct Outline {
    /// They are in the order in which they start, so a block comes before those inside it.
    pub blocks: Vec<Block>,
    /// The headings that lie inside no other block.
    pub headings: Vec<Heading>,
    pub links: Vec<Link>,
    /// The links, emphasis and code within lines, which must not be cut in two.
    pub spans: Vec<Range<usize>>,
}

pub(super) struct Link {
    pub range: Range<usize>,
    /// What is shown of it.
    pub label: Range<usize>,
    pub target: String,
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
    Table,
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
        let mut links: Vec<Link> = Vec::new();
        let mut spans = Vec::new();
        for (event, range) in Parser::new_ext(text, Options::ENABLE_TABLES).into_offset_iter() {
            if let Some(link) = links.last_mut()
                && link.range.start < range.start
                && range.end < link.range.end
            {
                link.label.end = link.label.end.max(range.end);
            }
            if let Event::Start(Tag::Link { dest_url, .. }) = &event {
                links.push(Link {
                    range: range.clone(),
                    label: range.start + 1..range.start + 1,
                    target: dest_url.to_string(),
                });
            }
            if matches!(
                event,
                Event::Code(_) | Event::Start(Tag::Link { .. } | Tag::Emphasis | Tag::Strong)
            ) {
                spans.push(range.clone());
            }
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
        Self {
            blocks,
            headings,
            links,
            spans,
        }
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
        format!("#{}", words.replace(' ', "-"))
    }
}

/// The range, widened to whole lines and without any blank ones at its end.
pub(super) fn whole_lines(text: &str, range: &Range<usize>) -> Range<usize> {
    let start = text[..range.start].rfind(LINE_ENDS).map_or(0, |it| it + 1);
    let last = range.start + text[range.clone()].trim_end().len();
    let end = match text[last..].find(LINE_ENDS) {
        Some(rest) if text[last + rest..].starts_with("\r\n") => last + rest + 2,
        Some(rest) => last + rest + 1,
        None => text.len(),
    };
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
        Tag::Table(_) => BlockKind::Table,
        _ => BlockKind::Other,
    }
}
