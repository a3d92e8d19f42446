//! Reads Claude Code's record of a session, the only place where it says which skills it offered.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use serde::Deserialize;
use skilltrial_models::parse_listing;
use walkdir::WalkDir;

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
    let entries = WalkDir::new(folder).follow_root_links(false).max_depth(2);
    for entry in entries.into_iter().flatten() {
        let is_jsonl = entry.path().extension().is_some_and(|it| it == "jsonl");
        if !is_jsonl || !entry.file_type().is_file() {
            continue;
        }
        for listing in listings_in(entry.path()) {
            match listing {
                Listing::Skills { content } => skill_texts.push(content),
                Listing::Subagents { added_lines } => subagent_texts.extend(added_lines),
            }
        }
    }
    if skill_texts.is_empty() {
        return None;
    }
    // A skill comes last, so that it replaces a sub-agent of the same name.
    let texts = subagent_texts.iter().chain(&skill_texts);
    Some(texts.flat_map(|text| parse_listing(text)).collect())
}

fn listings_in(path: &Path) -> Vec<Listing> {
    let Ok(file) = File::open(path) else {
        return Vec::new();
    };
    let mut listings = Vec::new();
    let lines = BufReader::new(file.take(MAX_BYTES)).lines();
    for line in lines.map_while(Result::ok) {
        // Most lines are long and of no use, so they are not parsed.
        if line.contains("_listing")
            && let Some(Entry { attachment }) = wire::parse(line.as_bytes())
        {
            listings.push(attachment);
        }
    }
    listings
}
