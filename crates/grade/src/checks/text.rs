//! Strings and patterns that a text must or must not hold.

use std::ops::Range;

use skilltrial_core::rule::{Count, Text};
use skilltrial_core::text::shorten;
use skilltrial_core::{Outcome, Pattern};

use super::evidence::{PartResult, quoted, score_groups, wanted};
use crate::check_error::CheckError;
use crate::target::{self, TargetText};
use crate::trial::Trial;

pub fn grade(rule: &Text, trial: &Trial<'_>) -> Result<Outcome, CheckError> {
    let TargetText { name, text } = target::read(&rule.target, trial)?;
    let patterns = rule
        .patterns
        .iter()
        .map(|(pattern, count)| count_matches(&text, pattern, *count));
    let groups = [
        rule.includes
            .iter()
            .map(|needle| require(&text, needle))
            .collect(),
        rule.excludes
            .iter()
            .map(|needle| forbid(&text, needle))
            .collect(),
        patterns.collect::<Result<_, _>>()?,
    ];
    Ok(score_groups(&name, &groups)
        .unwrap_or_else(|| Outcome::scored(true, format!("{name} exists"))))
}

fn require(text: &str, needle: &str) -> PartResult {
    let found = locate(text, needle);
    PartResult {
        held: found.is_some(),
        seen: match found {
            Some(place) => format!("has {place}"),
            None => format!("lacks {}", quoted(needle)),
        },
    }
}

fn forbid(text: &str, needle: &str) -> PartResult {
    let found = locate(text, needle);
    PartResult {
        held: found.is_none(),
        seen: match found {
            Some(place) => format!("has the forbidden {place}"),
            None => format!("has no {}", quoted(needle)),
        },
    }
}

/// Describes the first occurrence of `needle`.
fn locate(text: &str, needle: &str) -> Option<String> {
    let start = text.find(needle)?;
    Some(span(text, start..start + needle.len()))
}

fn count_matches(text: &str, pattern: &Pattern, count: Count) -> Result<PartResult, CheckError> {
    // Matches beyond these cannot change the result.
    let enough = count
        .max
        .map_or(count.min as usize, |max| max as usize + 1)
        .max(1);
    let matches: Result<Vec<_>, _> = pattern.find_all(text).take(enough).collect();
    let matches = matches.map_err(|_| CheckError::gave_up(pattern))?;
    let written = shorten(pattern.written(), 80);
    let mut seen = match matches.first() {
        Some(first) => format!("/{written}/ matches {}", span(text, first.clone())),
        None => format!("/{written}/ does not match"),
    };
    if count == Count::NONE && !matches.is_empty() {
        seen += " but must not";
    } else if count != Count::NONE && count != Count::SOME {
        let or_more = if matches.len() == enough {
            " or more"
        } else {
            ""
        };
        seen += &format!(
            " (found {}{or_more}, wanted {})",
            matches.len(),
            wanted(count)
        );
    }
    Ok(PartResult {
        held: count.contains(matches.len()),
        seen,
    })
}

/// The match with its line, and the words around it, which may reverse its meaning.
fn span(text: &str, found: Range<usize>) -> String {
    const AROUND: usize = 30;
    let before = &text[..found.start];
    let after = &text[found.end..];
    let line_start = before.rfind('\n').map_or(0, |end| end + 1);
    let line_end = found.end + after.find('\n').unwrap_or(after.len());
    let start = text.ceil_char_boundary(found.start.saturating_sub(AROUND).max(line_start));
    let end = text.floor_char_boundary((found.end + AROUND).min(line_end));
    let matched = quoted(&text[found]);
    let context = quoted(&text[start..end]);
    let line = before.matches('\n').count() + 1;
    if matched == context {
        format!("{matched} on line {line}")
    } else {
        format!("{matched} on line {line}, in {context}")
    }
}
