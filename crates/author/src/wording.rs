//! Comparing texts: which say nearly the same, which copy another, and where a quote stands.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap, HashSet};

use skilltrial_core::text::one_line;
use skilltrial_keywords::{similarity, terms};

/// The share of their keywords that near-duplicates have in common. It is looser than lint's,
/// since it costs little to set a request aside.
const NEAR_DUPLICATE_SHARE: f64 = 0.6;
/// A text that shares this many words in a row with another has copied them.
const COPIED_WORDS: usize = 7;
/// A shorter quote is found in most texts, and so proves nothing.
const SHORTEST_QUOTE: usize = 4;

pub type Keywords = BTreeSet<String>;

pub fn keywords(text: &str) -> Keywords {
    terms(text).into_iter().collect()
}

/// The keywords of each text, less those that nearly all have, as from a dataset's template.
pub fn distinctive_keywords<'a>(texts: impl Iterator<Item = &'a str>) -> Vec<Keywords> {
    let mut all = Vec::from_iter(texts.map(keywords));
    let total = all.len();
    let mut texts_with = HashMap::<String, usize>::new();
    for word in all.iter().flatten() {
        *texts_with.entry(word.clone()).or_default() += 1;
    }
    for words in &mut all {
        words.retain(|word| {
            texts_with
                .get(word)
                .is_some_and(|texts| texts * 10 < total * 9)
        });
    }
    all
}

pub fn are_near_duplicates(one: &Keywords, other: &Keywords) -> bool {
    let shared = one.intersection(other).count();
    shared as f64 >= NEAR_DUPLICATE_SHARE * (one.len() + other.len() - shared) as f64
}

/// A sort key that puts the texts most like `target` first.
pub fn most_similar_first(text: &str, target: &str) -> Reverse<u64> {
    Reverse((similarity(text, target) * 1e6) as u64)
}

/// The words of the text in lower case, without the punctuation around them.
pub fn words(text: &str) -> Vec<String> {
    text.split_whitespace()
        .map(|word| word.trim_matches(|c: char| !c.is_alphanumeric()))
        .filter(|word| !word.is_empty())
        .map(str::to_lowercase)
        .collect()
}

/// The first passage that `text` has copied from one of `sources`, and that `allowed` lacks.
pub fn copied_passage<'a>(
    text: &str,
    sources: impl IntoIterator<Item = &'a str>,
    allowed: &str,
) -> Option<String> {
    let in_sources: HashSet<String> = sources.into_iter().flat_map(passages).collect();
    let allowed: HashSet<String> = passages(allowed).into_iter().collect();
    passages(text)
        .into_iter()
        .find(|passage| in_sources.contains(passage) && !allowed.contains(passage))
}

fn passages(text: &str) -> Vec<String> {
    words(text)
        .windows(COPIED_WORDS)
        .map(|window| window.join(" "))
        .collect()
}

/// The line, from 1, on which the quote starts, unless it is too short to show anything.
pub fn line_of(quote: &str, source: &str) -> Option<usize> {
    if one_line(quote).chars().count() < SHORTEST_QUOTE {
        return None;
    }
    skilltrial_core::quote::line_of(quote, source)
}

/// Whether there is exactly one place where `part` could be replaced.
pub fn occurs_once(part: &str, text: &str) -> bool {
    !part.is_empty()
        && text
            .find(part)
            .is_some_and(|first| text.rfind(part) == Some(first))
}
