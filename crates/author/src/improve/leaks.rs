//! Finds what a revision takes from the tests. A skill that holds their answers passes them
//! without being any better.

use skilltrial_core::{Case, Input, Rule};

use crate::wording::{copied_passage, words};

/// The first thing that `new_text` takes from the cases, and that `known` lacks: a passage, or a
/// figure, file name or expected phrase that belongs to just one case.
pub fn find_leak(new_text: &str, cases: &[&Case], known: &str) -> Option<String> {
    let texts = cases.iter().flat_map(|case| texts_of(case));
    copied_passage(new_text, texts, known).or_else(|| leaked_detail(new_text, cases, known))
}

/// A detail that several cases share is a rule of the skill's, and so is no leak.
fn leaked_detail(new_text: &str, cases: &[&Case], known: &str) -> Option<String> {
    let new_words = words(new_text);
    let known_words = words(known);
    let details_by_case = Vec::from_iter(cases.iter().map(|case| details_of(case)));
    let leaked = details_by_case.iter().flatten().find(|detail| {
        let phrase = words(detail);
        has_phrase(&new_words, &phrase)
            && !has_phrase(&known_words, &phrase)
            && details_by_case
                .iter()
                .filter(|details| details.contains(detail))
                .count()
                == 1
    });
    leaked.cloned()
}

fn has_phrase(words: &[String], phrase: &[String]) -> bool {
    !phrase.is_empty() && words.windows(phrase.len()).any(|window| window == phrase)
}

/// The case's prompt, expected output, checks and inline files.
fn texts_of(case: &Case) -> Vec<&str> {
    let mut texts = vec![case.prompt.as_str()];
    texts.extend(case.expected_output.as_deref());
    texts.extend(case.checks.iter().map(|check| check.description.as_str()));
    for input in &case.workspace.inputs {
        if let Input::Inline { content, .. } = input {
            texts.push(content);
        }
    }
    texts
}

/// The phrases that the case's checks expect, and the figures and file names in its texts.
fn details_of(case: &Case) -> Vec<String> {
    let mut details = expected_phrases(case);
    let all_words = texts_of(case).into_iter().flat_map(words);
    details.extend(all_words.filter(|word| is_file_name(word) || is_figure(word)));
    details
}

/// The phrases that code checks look for. Single words are left out, since one word may well be
/// ordinary language.
fn expected_phrases(case: &Case) -> Vec<String> {
    let mut phrases = Vec::new();
    for check in &case.checks {
        let Rule::Text(rule) = &check.rule else {
            continue;
        };
        phrases.extend(rule.includes.iter().map(|text| words(text)));
        for (pattern, count) in &rule.patterns {
            if count.min > 0 {
                phrases.push(words(pattern.written().trim_start_matches("(?i)")));
            }
        }
    }
    phrases
        .iter()
        .filter(|words| words.len() > 1)
        .map(|words| words.join(" "))
        .collect()
}

fn is_file_name(word: &str) -> bool {
    word.rsplit_once('.')
        .is_some_and(|(stem, extension)| stem.len() > 2 && (2..5).contains(&extension.len()))
}

fn is_figure(word: &str) -> bool {
    word.len() > 3 && word.chars().filter(char::is_ascii_digit).count() > 2
}
