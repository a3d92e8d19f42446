//! Delimits text so that it cannot close its own block, and leaves it otherwise untouched.

use std::hash::{DefaultHasher, Hash, Hasher};

pub const TASK: &str = "task";
pub const EXPECTED_OUTPUT: &str = "expected output";
pub const RUBRIC: &str = "rubric";
pub const GAPS: &str = "gaps";
pub const FAULTS: &str = "faults in your last answer";
// These titles are followed by a number or a name.
pub const STATEMENT: &str = "statement ";
pub const GUIDANCE: &str = "how to verify statement ";
pub const SKILL: &str = "SKILL.md of ";

/// Puts the text between two lines that carry a code which the text does not hold. The code is a
/// hash of the text, so equal texts give equal requests, which providers can cache.
pub fn write(title: &str, text: &str) -> String {
    let mut hasher = DefaultHasher::new();
    let code = loop {
        (title, text).hash(&mut hasher);
        let code = format!("{:010x}", hasher.finish() >> 24);
        if !text.contains(&code) {
            break code;
        }
    };
    let title = title.replace(|sign: char| sign.is_control() || sign == '>', " ");
    format!("<<<BEGIN {code} {title}>>>\n{text}\n<<<END {code}>>>\n\n")
}

/// The title and text of each block.
pub fn read(mut request: &str) -> impl Iterator<Item = (&str, &str)> {
    std::iter::from_fn(move || {
        let (header, rest) = request.split_once("<<<BEGIN ")?.1.split_once(">>>\n")?;
        let (code, title) = header.split_once(' ')?;
        let (text, rest) = rest.split_once(&format!("\n<<<END {code}>>>"))?;
        request = rest;
        Some((title, text))
    })
}
