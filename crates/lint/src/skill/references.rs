//! Finds the files that a skill's body sends the agent to, leaving out those of its examples.

use std::ops::Range;
use std::path::Path;

use percent_encoding::percent_decode_str;
use pulldown_cmark::{Event, LinkType, Parser, Tag, TagEnd};
use skilltrial_core::without_skill_folder;

use crate::examples::{introduces_example, is_in_quotes, without_markdown_samples};
use crate::paths::is_placeholder;

const CUSTOMARY_FOLDERS: [&str; 3] = ["references", "scripts", "assets"];
/// How much of its line is taken as a path's context on each side, in bytes.
const CONTEXT: usize = 300;
/// Words which, just before a path, say that the file is yet to be made.
const MAKING: [&str; 9] = [
    "create",
    "creates",
    "write",
    "writes",
    "save",
    "saves",
    "generate",
    "generates",
    "output",
];
const MAKING_DISTANCE: usize = 5;
/// Phrases which allow for a file's absence.
const OPTIONAL: [&str; 5] = [
    "if it exists",
    "if present",
    "if available",
    "if missing",
    "not exist",
];

pub struct FileReference<'a> {
    pub path: String,
    /// Where it is in the skill's body, in bytes.
    pub offset: usize,
    pub kind: ReferenceKind,
    /// The text around it.
    pub context: &'a str,
}

/// The kinds sort with the surest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum ReferenceKind {
    Link,
    /// A path in code that the text gives as the skill's own.
    Mention,
    /// A path in code that may as well be a sample, or a file of the user's.
    PossibleMention,
}

pub fn references<'a>(body: &'a str, dir: &Path) -> Vec<FileReference<'a>> {
    let text = without_markdown_samples(body);
    // A skill about writing skills is full of paths of imagined ones.
    let teaches_skills = body.contains("SKILL.md") && body.to_lowercase().contains("frontmatter");
    let mut found = Vec::new();
    let mut in_code_block = false;
    let mut quote_depth = 0_usize;
    for (event, span) in Parser::new(&text).into_offset_iter() {
        match event {
            Event::Start(Tag::Link {
                link_type: LinkType::Email,
                ..
            }) => {}
            Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                let Some(path) = linked_path(&dest_url) else {
                    continue;
                };
                let place = Place::new(body, span);
                if !place.is_example_link(&path, quote_depth > 0, dir) {
                    found.push(place.reference(path, ReferenceKind::Link));
                }
            }
            Event::Start(Tag::BlockQuote(_)) => quote_depth += 1,
            Event::End(TagEnd::BlockQuote(_)) => quote_depth = quote_depth.saturating_sub(1),
            Event::Start(Tag::CodeBlock(_)) => in_code_block = true,
            Event::End(TagEnd::CodeBlock) => in_code_block = false,
            Event::Code(_) | Event::Text(_) if in_code_block || matches!(event, Event::Code(_)) => {
                if !in_code_block && Place::new(body, span.clone()).is_example_mention() {
                    continue;
                }
                let mut offset = span.start;
                for word in text[span].split_inclusive(char::is_whitespace) {
                    if let Some((path, is_anchored)) = mentioned_path(word, dir) {
                        let kind = if teaches_skills || (in_code_block && !is_anchored) {
                            ReferenceKind::PossibleMention
                        } else {
                            ReferenceKind::Mention
                        };
                        let place = Place::new(body, offset..offset + word.trim_end().len());
                        found.push(place.reference(path.to_owned(), kind));
                    }
                    offset += word.len();
                }
            }
            _ => {}
        }
    }
    found
}

/// A span of the body, with what surrounds it on its line.
struct Place<'a> {
    offset: usize,
    before: &'a str,
    context: &'a str,
}

impl<'a> Place<'a> {
    fn new(body: &'a str, span: Range<usize>) -> Self {
        let start = body.floor_char_boundary(span.start);
        let end = body.ceil_char_boundary(span.end);
        let before = &body[body.ceil_char_boundary(start.saturating_sub(CONTEXT))..start];
        let before = before.rsplit('\n').next().unwrap_or_default();
        let after = &body[end..body.floor_char_boundary(end + CONTEXT)];
        let after = after.split('\n').next().unwrap_or_default();
        Self {
            offset: start,
            before,
            context: &body[start - before.len()..end + after.len()],
        }
    }

    fn reference(&self, path: String, kind: ReferenceKind) -> FileReference<'a> {
        FileReference {
            path,
            offset: self.offset,
            kind,
            context: self.context,
        }
    }

    fn is_example_link(&self, path: &str, in_block_quote: bool, dir: &Path) -> bool {
        // Authors also put real links into call-outs and after "for example".
        let leads_into_skill = path.split_once('/').is_some_and(|(folder, _)| {
            CUSTOMARY_FOLDERS.contains(&folder) || dir.join(folder).is_dir()
        });
        is_in_quotes(self.before, self.context)
            || (!leads_into_skill && (in_block_quote || introduces_example(self.before)))
    }

    fn is_example_mention(&self) -> bool {
        let context = self.context.to_lowercase();
        is_in_quotes(self.before, self.context)
            || introduces_example(self.before)
            || self.is_to_be_made()
            || OPTIONAL.iter().any(|phrase| context.contains(phrase))
    }

    /// Whether the path is the object of "create", or follows as in "save the list to".
    fn is_to_be_made(&self) -> bool {
        let before = self.before.to_lowercase();
        let words: Vec<&str> = before.split_whitespace().rev().collect();
        let reach = match words.first() {
            Some(&("to" | "into" | "as")) => MAKING_DISTANCE,
            _ => 1,
        };
        words.iter().take(reach).any(|word| MAKING.contains(word))
    }
}

/// The file that a link leads to. `None` for a URL, an anchor or a placeholder such as `(url)`.
fn linked_path(target: &str) -> Option<String> {
    let path = percent_decode_str(target.split(['#', '?']).next()?).decode_utf8_lossy();
    let path = without_skill_folder(&path).unwrap_or(&path);
    let is_relative =
        !path.contains(':') && !path.starts_with(['/', '~']) && !path.starts_with("www.");
    if !is_relative || !path.contains(['.', '/']) || is_placeholder(path) {
        return None;
    }
    Some(path.trim_start_matches("./").to_owned())
}

/// A path in code may be the user's, so it counts only under a folder that is plainly the skill's.
/// Also tells whether it starts with a placeholder for the skill's folder.
fn mentioned_path<'a>(word: &'a str, dir: &Path) -> Option<(&'a str, bool)> {
    let word = word.trim().trim_start_matches(['`', '"', '\'', '(']);
    let word = word
        .split(['#', ':', '`', '"', '\'', ')', ',', ';'])
        .next()?
        .trim_end_matches('.');
    let anchored = without_skill_folder(word);
    let path = anchored.or_else(|| in_customary_folder(word, dir))?;
    if Path::new(path).extension().is_none() || is_placeholder(path) {
        return None;
    }
    Some((path, anchored.is_some()))
}

/// The path, if it starts with `references/`, or with another customary folder that the skill has.
fn in_customary_folder<'a>(word: &'a str, dir: &Path) -> Option<&'a str> {
    let path = word.trim_start_matches("./");
    let (folder, _) = path.split_once('/')?;
    if folder == "references" || (CUSTOMARY_FOLDERS.contains(&folder) && dir.join(folder).is_dir())
    {
        Some(path)
    } else {
        None
    }
}
