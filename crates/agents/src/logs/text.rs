//! The texts and times in a log's records.
//!
//! Records reach tens of megabytes, so their large fields are borrowed unparsed, and read only when
//! they matter.

use std::time::SystemTime;

use serde::Deserialize;
use serde_json::value::RawValue;

/// A part of a message. Whatever else it holds, such as a picture, is skipped.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Block {
    #[serde(rename = "type")]
    pub kind: String,
    pub text: String,
}

/// The parts of a message's content, which is a text, a block, or a list of those.
pub(crate) fn blocks(content: Option<&RawValue>) -> serde_json::Result<Vec<Block>> {
    let Some(content) = content else {
        return Ok(Vec::new());
    };
    if !content.get().starts_with('[') {
        return Ok(vec![block(content)?]);
    }
    let parts: Vec<&RawValue> = serde_json::from_str(content.get())?;
    parts.into_iter().map(block).collect()
}

fn block(part: &RawValue) -> serde_json::Result<Block> {
    if !part.get().starts_with('"') {
        return serde_json::from_str(part.get());
    }
    Ok(Block {
        kind: "text".to_owned(),
        text: serde_json::from_str(part.get())?,
    })
}

/// The texts of the blocks, each on a line of its own.
pub(crate) fn joined(blocks: &[Block]) -> String {
    let texts = blocks.iter().map(|block| block.text.trim());
    Vec::from_iter(texts.filter(|text| !text.is_empty())).join("\n")
}

/// The text inside the first element with this tag.
pub(crate) fn element<'a>(text: &'a str, tag: &str) -> Option<&'a str> {
    let (_, rest) = text.split_once(&format!("<{tag}>"))?;
    Some(rest.split_once(&format!("</{tag}>"))?.0)
}

/// The name of the tag that a text starts with.
pub(crate) fn opening_tag(text: &str) -> Option<&str> {
    let rest = text.trim_start().strip_prefix('<')?;
    Some(rest.split_once(['>', ' '])?.0)
}

pub(crate) fn time(timestamp: Option<&str>) -> Option<SystemTime> {
    timestamp?
        .parse::<jiff::Timestamp>()
        .ok()
        .and_then(|time| SystemTime::try_from(time).ok())
}
