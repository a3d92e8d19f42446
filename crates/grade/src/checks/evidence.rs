//! Wording and arithmetic that several checks share.

use skilltrial_core::Outcome;
use skilltrial_core::rule::Count;
use skilltrial_core::text::{one_line, shorten};

/// One part of a check, and what was seen.
pub struct PartResult {
    pub held: bool,
    pub seen: String,
}

/// Scores the mean over groups of the share that holds. If anything failed, only that is reported.
pub fn score_groups(subject: &str, groups: &[Vec<PartResult>]) -> Option<Outcome> {
    const SHOWN: usize = 4;
    let share = |group: &Vec<PartResult>| {
        group.iter().filter(|part| part.held).count() as f64 / group.len() as f64
    };
    let shares: Vec<f64> = groups
        .iter()
        .filter(|group| !group.is_empty())
        .map(share)
        .collect();
    if shares.is_empty() {
        return None;
    }
    let all_held = groups.iter().flatten().all(|part| part.held);
    let reported = groups.iter().flatten().filter(|part| part.held == all_held);
    let mut seen: Vec<String> = reported.map(|part| part.seen.clone()).collect();
    if seen.len() > SHOWN {
        let more = seen.split_off(SHOWN).len();
        seen.push(format!("and {more} more"));
    }
    let score = shares.iter().sum::<f64>() / shares.len() as f64;
    Some(Outcome::scored(
        score,
        format!("{subject}: {}", seen.join("; ")),
    ))
}

pub fn quoted(text: &str) -> String {
    format!("\"{}\"", one_line(&shorten(text, 120)))
}

/// A range of counts in words, such as `at least 2`.
pub fn wanted(count: Count) -> String {
    match (count.min, count.max) {
        (0, Some(0)) => "none".to_owned(),
        (0, None) => "any number".to_owned(),
        (min, None) => format!("at least {min}"),
        (0, Some(max)) => format!("at most {max}"),
        (min, Some(max)) if min == max => format!("exactly {min}"),
        (min, Some(max)) => format!("{min} to {max}"),
    }
}
