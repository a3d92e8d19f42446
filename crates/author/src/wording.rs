//! Comparing texts: which say nearly the same, which copy another, and where a quote stands.

use std::collections::{BTreeSet, HashMap, HashSet};

use skilltrial_core::text::one_line;
use skilltrial_models::keywords::terms;

/// The share of their keywords that near-duplicates have in common. It is looser than lint's, since to
/// set a request aside costs little.
const NEAR: f64 = 0.6;
/// Anything shorter is found in most texts.
const SHORTEST_QUOTE: usize = 4;

pub type Keywords = BTreeSet<String>;

pub fn keywords(text: &str) -> Keywords {
    terms(text).into_iter().collect()
}

pub fn are_near(one: &Keywords, other: &Keywords) -> bool {
    let shared = one.intersection(other).count();
    shared as f64 >= NEAR * (one.len() + other.len() - shared) as f64
}

/// In lower case, without the punctuation around them.
pub fn words(text: &str) -> Vec<String> {
    let bare = text
        .split_whitespace()
        .map(|word| word.trim_matches(|c: char| !c.is_alphanumeric()));
    bare.filter(|word| !word.is_empty())
        .map(str::to_lowercase)
        .collect()
}

/// The first run of `length` words that `text` shares with one of `sources`, and that `allowed` lacks.
pub fn copied<'a>(
    text: &str,
    sources: impl IntoIterator<Item = &'a str>,
    allowed: &str,
    length: usize,
) -> Option<String> {
    let runs = |text: &str| Vec::from_iter(words(text).windows(length).map(|run| run.join(" ")));
    let theirs: HashSet<String> = sources.into_iter().flat_map(runs).collect();
    let allowed: HashSet<String> = runs(allowed).into_iter().collect();
    runs(text)
        .into_iter()
        .find(|run| theirs.contains(run) && !allowed.contains(run))
}

/// The line, from 1, on which the quote starts. Only white space may differ.
pub fn line_of(quote: &str, source: &str) -> Option<usize> {
    let quote = one_line(quote);
    if quote.chars().count() < SHORTEST_QUOTE {
        return None;
    }
    let at = one_line(source).find(&quote)?;
    let mut end = 0;
    let holds_the_start = |line: &str| {
        end += line
            .split_whitespace()
            .map(|word| word.len() + 1)
            .sum::<usize>();
        end > at
    };
    source
        .lines()
        .position(holds_the_start)
        .map(|line| line + 1)
}

/// A short name that changes with the content.
pub fn hash(value: &impl serde::Serialize) -> String {
    let bytes = serde_json::to_vec(value).unwrap_or_default();
    blake3::hash(&bytes).to_hex().chars().take(16).collect()
}

/// Whether there is exactly one place where `part` could be replaced.
pub fn occurs_once(part: &str, text: &str) -> bool {
    !part.is_empty()
        && text
            .find(part)
            .is_some_and(|first| text.rfind(part) == Some(first))
}

/// The keywords of each text, less those that nearly all have, as from a dataset's template.
pub fn own_keywords<'a>(texts: impl Iterator<Item = &'a str>) -> Vec<Keywords> {
    let all = Vec::from_iter(texts.map(keywords));
    let mut users = HashMap::<&String, usize>::new();
    all.iter()
        .flatten()
        .for_each(|word| *users.entry(word).or_default() += 1);
    let is_own = |word: &&String| {
        users
            .get(word)
            .is_some_and(|users| users * 10 < all.len() * 9)
    };
    all.iter()
        .map(|words| words.iter().filter(is_own).cloned().collect())
        .collect()
}
