//! Closes the gaps that removed steps leave in numbered lists and headings.

use std::collections::BTreeMap;
use std::ops::Range;

use super::outline::{BlockKind, Outline};

/// The new number for each that survives, by the place of the old one. There are none if the text
/// refers to a step by its number, since that would then be another step.
pub(super) fn new_numbers(
    text: &str,
    outline: &Outline,
    is_removed: &[bool],
) -> BTreeMap<usize, (Range<usize>, u64)> {
    let mut numbers = BTreeMap::new();
    if refers_to_a_number(text, outline) {
        return numbers;
    }
    for series in series(text, outline) {
        let values: Option<Vec<u64>> = series
            .iter()
            .map(|it| text[it.clone()].parse().ok())
            .collect();
        let Some(values) = values.filter(|it| it.is_sorted_by(|a, b| a.checked_add(1) == Some(*b)))
        else {
            continue;
        };
        let surviving = series
            .into_iter()
            .filter(|digits| !is_removed[digits.start]);
        for (digits, number) in surviving.zip(values) {
            if text[digits.clone()].parse() != Ok(number) {
                numbers.insert(digits.start, (digits, number));
            }
        }
    }
    numbers
}

/// The places of the digits in each list, and in the headings that start alike under one parent.
fn series(text: &str, outline: &Outline) -> Vec<Vec<Range<usize>>> {
    let mut all = Vec::new();
    for (position, block) in outline.blocks.iter().enumerate() {
        if block.kind == BlockKind::List {
            let numbers = outline.children(position).filter_map(|item| {
                let (before, digits) = first_number(text, &item.range)?;
                before.trim().is_empty().then_some(digits)
            });
            all.push(numbers.collect());
        }
    }
    let mut of_headings: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for heading in &outline.headings {
        if let Some((before, digits)) = first_number(text, &heading.range)
            && is_step_label(before)
        {
            let mut others = outline.headings.iter();
            let parent = others.rposition(|it| it.section.contains(&heading.range.start));
            of_headings
                .entry((parent, before))
                .or_default()
                .push(digits);
        }
    }
    all.extend(of_headings.into_values());
    all
}

/// Other words before a number, as in "Python 3", make it a name and not a place in a series.
const STEP_WORDS: [&str; 6] = ["step", "phase", "stage", "part", "section", "rule"];

fn is_step_label(before: &str) -> bool {
    let word = before
        .trim_matches(|it: char| !it.is_alphabetic())
        .to_lowercase();
    word.is_empty() || STEP_WORDS.contains(&word.as_str())
}

/// The first digits in the range, with the text before them.
fn first_number<'a>(text: &'a str, range: &Range<usize>) -> Option<(&'a str, Range<usize>)> {
    let within = &text[range.clone()];
    let (before, rest) = within.split_at(within.find(|it: char| it.is_ascii_digit())?);
    let start = range.start + before.len();
    let digits = rest.bytes().take_while(u8::is_ascii_digit).count();
    Some((before, start..start + digits))
}

fn refers_to_a_number(text: &str, outline: &Outline) -> bool {
    let lower = text.to_ascii_lowercase();
    STEP_WORDS.iter().any(|word| {
        lower.match_indices(word).any(|(start, _)| {
            let after = lower[start + word.len()..].trim_start_matches(['s', ' ']);
            let is_heading = outline.headings.iter().any(|it| it.range.contains(&start));
            after.starts_with(|it: char| it.is_ascii_digit()) && !is_heading
        })
    })
}
