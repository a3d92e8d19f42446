//! Reads Claude Code's record of a session. Only there does it say which skills it offered, and what
//! it loaded for a `/name`.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use serde::Deserialize;
use skilltrial_models::parse_listing;
use walkdir::{DirEntry, WalkDir};

use super::wire::{Block, UserContent, UserEvent};
use crate::wire;

const MAX_BYTES: u64 = 32 << 20;

#[derive(Deserialize)]
struct Entry {
    attachment: Listing,
}

#[derive(Deserialize)]
#[serde(tag = "type")]
enum Listing {
    #[serde(rename = "skill_listing")]
    Skills { content: String },
    #[serde(rename = "agent_listing_delta", rename_all = "camelCase")]
    Subagents { added_lines: Vec<String> },
}

/// Each listed skill or sub-agent with its description, from the session files below `folder`.
/// It is `None` if no listing was recorded, as after an early kill.
pub(crate) fn listing(folder: &Path) -> Option<BTreeMap<String, String>> {
    let mut skill_texts = Vec::new();
    let mut subagent_texts = Vec::new();
    // Most lines are long and of no use, so they are not parsed.
    for line in lines_below(folder).filter(|line| line.contains("_listing")) {
        match wire::parse(line.as_bytes()).map(|entry: Entry| entry.attachment) {
            Some(Listing::Skills { content }) => skill_texts.push(content),
            Some(Listing::Subagents { added_lines }) => subagent_texts.extend(added_lines),
            None => {}
        }
    }
    // Sub-agents alone are listed where the case's own settings take the Skill tool away.
    if skill_texts.is_empty() && subagent_texts.is_empty() {
        return None;
    }
    // A skill comes last, so that it replaces a sub-agent of the same name.
    let texts = subagent_texts.iter().chain(&skill_texts);
    Some(texts.flat_map(|text| parse_listing(text)).collect())
}

/// The text that was loaded for the last prompt that called a skill or command by name.
pub(super) fn called_text(folder: &Path) -> Option<String> {
    let mut text = None;
    let mut follows_a_call = false;
    for line in lines_below(folder).filter(|line| line.contains(r#""type":"user""#)) {
        let event: Option<UserEvent> = wire::parse(line.as_bytes());
        let content = event.and_then(|event| event.message.content);
        if let Some(UserContent::Blocks(blocks)) = &content
            && let Some(Block::Text(block)) = blocks.first()
            && follows_a_call
        {
            text = Some(block.text.clone());
        }
        follows_a_call =
            matches!(content, Some(UserContent::Text(prompt)) if prompt.contains("<command-name>"));
    }
    text
}

/// The lines of the main conversation's session files.
fn lines_below(folder: &Path) -> impl Iterator<Item = String> + use<> {
    let is_session = |entry: &DirEntry| {
        entry.file_type().is_file() && entry.path().extension().is_some_and(|it| it == "jsonl")
    };
    let entries = WalkDir::new(folder).follow_root_links(false).max_depth(2);
    let sessions = entries.into_iter().flatten().filter(is_session);
    let files = sessions.filter_map(|entry| File::open(entry.path()).ok());
    files.flat_map(|file| {
        BufReader::new(file.take(MAX_BYTES))
            .lines()
            .map_while(Result::ok)
    })
}
