//! Claude Code's record of a session, the only place where it says which skills it offered.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use serde_json::Value;
use skilltrial_models::parse_listing;
use walkdir::WalkDir;

const MAX_BYTES: u64 = 32 << 20;

/// Each listed skill or sub-agent with its description. `None` if no listing was recorded, as after an early kill.
pub(super) fn listing(config: &Path) -> Option<BTreeMap<String, String>> {
    let entries = WalkDir::new(config.join("projects"))
        .follow_root_links(false)
        .max_depth(2)
        .into_iter()
        .flatten();
    let sessions = entries.filter(|it| {
        it.file_type().is_file() && it.path().extension().is_some_and(|it| it == "jsonl")
    });
    let lines = sessions
        .filter_map(|session| File::open(session.path()).ok())
        .flat_map(|file| {
            BufReader::new(file.take(MAX_BYTES))
                .lines()
                .map_while(Result::ok)
        });
    let is_listing = |line: &String| {
        line.contains("\"skill_listing\"") || line.contains("\"agent_listing_delta\"")
    };
    let entries: Vec<Value> = lines
        .filter(is_listing)
        .filter_map(|line| serde_json::from_str(&line).ok())
        .collect();
    let attached = |kind| {
        entries
            .iter()
            .map(|entry| &entry["attachment"])
            .filter(move |it| it["type"] == kind)
    };
    let mut skills = attached("skill_listing")
        .filter_map(|it| it["content"].as_str())
        .peekable();
    skills.peek()?;
    let subagents = attached("agent_listing_delta")
        .filter_map(|it| it["addedLines"].as_array())
        .flatten();
    Some(
        subagents
            .filter_map(Value::as_str)
            .chain(skills)
            .flat_map(parse_listing)
            .collect(),
    )
}
