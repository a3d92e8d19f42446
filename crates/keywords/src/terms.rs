//! Cuts text into the terms that the router compares.

use std::collections::HashSet;
use std::sync::LazyLock;

/// Words that say nothing of a topic, including those that every skill description uses.
const STOP_WORDS: &str = include_str!("stop_words.txt");
/// Words that requests on any topic use.
const COMMON_WORDS: &str = include_str!("common_words.txt");
const COMMON_WEIGHT: f64 = 0.3;

static STOP: LazyLock<HashSet<&str>> = LazyLock::new(|| STOP_WORDS.split_whitespace().collect());
static COMMON: LazyLock<HashSet<String>> =
    LazyLock::new(|| COMMON_WORDS.split_whitespace().map(stem).collect());

/// The stems of a text's meaningful words, in order. Scripts that need no spaces give pairs of characters.
pub fn terms(text: &str) -> Vec<String> {
    let mut terms = Vec::new();
    for word in text.to_lowercase().split(|c: char| !c.is_alphanumeric()) {
        let mut rest = word;
        while let Some(first) = rest.chars().next() {
            let unspaced = is_unspaced(first);
            let (run, after) = rest.split_at(
                rest.find(|c| is_unspaced(c) != unspaced)
                    .unwrap_or(rest.len()),
            );
            rest = after;
            if unspaced {
                let characters: Vec<char> = run.chars().collect();
                terms.extend(characters.windows(2).map(String::from_iter));
            } else if run.len() > 1 && !STOP.contains(run) {
                terms.push(stem(run));
            }
        }
    }
    terms
}

/// How much a term says about a topic, from 0 to 1.
pub fn weight(term: &str) -> f64 {
    if COMMON.contains(term) || term.bytes().all(|byte| byte.is_ascii_digit()) {
        COMMON_WEIGHT
    } else {
        1.0
    }
}

/// Thai, kana, Han, and Hangul, which joins its particles to the word.
fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{0E00}'..='\u{0E7F}' | '\u{3040}'..='\u{30FF}' | '\u{3400}'..='\u{9FFF}' | '\u{AC00}'..='\u{D7AF}')
}

/// Enough for `merge`, `merges`, `merged` and `merging` to meet. Other alphabets keep their first six letters.
fn stem(word: &str) -> String {
    if !word.is_ascii() {
        return word.chars().take(6).collect();
    }
    let singular = if word.ends_with("ss") {
        word
    } else {
        strip(word, &["s"])
    };
    let stem = strip(
        strip(singular, &["ation", "ing", "ion", "ed", "er"]),
        &["ate", "at", "ie", "e", "y", "i"],
    );
    match stem.as_bytes() {
        [_, _, .., before, last] if before == last && last.is_ascii_alphabetic() => {
            stem[..stem.len() - 1].to_owned()
        }
        _ => stem.to_owned(),
    }
}

/// Without the first of these endings that leaves three letters.
fn strip<'a>(word: &'a str, endings: &[&str]) -> &'a str {
    endings
        .iter()
        .find_map(|ending| word.strip_suffix(ending).filter(|stem| stem.len() >= 3))
        .unwrap_or(word)
}
