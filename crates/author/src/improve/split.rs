//! Which cases the model studies, and which are held out to measure its revision on.

use std::collections::BTreeSet;

use super::evidence::Lesson;
use crate::wording::{are_near, hash, own_keywords};

/// With fewer groups of cases, those held out could show nothing and would be missed as evidence.
const FEWEST_GROUPS: usize = 10;
const FEWEST_HELD_OUT: usize = 4;

pub struct Split<'l, 'c> {
    pub studied: Vec<&'l Lesson<'c>>,
    /// Empty if they could show no gain.
    pub held_out: Vec<&'l Lesson<'c>>,
}

/// What the history knows a case by.
pub fn mark(lesson: &Lesson<'_>) -> String {
    hash(&lesson.case.prompt)
}

/// A hash of its request decides a case's side, so that it is the same in every iteration. Near-duplicates go
/// together. What the author commented on, or an earlier iteration studied, is never held out.
pub fn split<'l, 'c>(
    lessons: &'l [Lesson<'c>],
    studied_before: &BTreeSet<&str>,
    seed: u64,
) -> Split<'l, 'c> {
    let groups = groups(lessons);
    let is_held_out = |group: &&Vec<&Lesson<'_>>| {
        let is_seen = |it: &&Lesson<'_>| {
            !it.feedback.is_empty() || studied_before.contains(mark(it).as_str())
        };
        let first = group.iter().map(|lesson| &lesson.case.prompt).min();
        !group.iter().any(is_seen) && hash(&(seed, first)).as_str() < "8"
    };
    let (held_out, studied): (Vec<_>, Vec<_>) = groups.iter().partition(is_held_out);
    let has_enough = groups.len() >= FEWEST_GROUPS && held_out.len() >= FEWEST_HELD_OUT;
    let [studied, mut held_out] =
        [studied, held_out].map(|side| Vec::from_iter(side.into_iter().flatten().copied()));
    if !has_enough
        || !studied
            .iter()
            .any(|lesson| lesson.failed > 0 || !lesson.feedback.is_empty())
    {
        return Split {
            studied: lessons.iter().collect(),
            held_out: Vec::new(),
        };
    }
    if held_out.iter().all(|lesson| lesson.failed == 0) {
        held_out.clear();
    }
    Split { studied, held_out }
}

fn groups<'l, 'c>(lessons: &'l [Lesson<'c>]) -> Vec<Vec<&'l Lesson<'c>>> {
    let words = own_keywords(lessons.iter().map(|lesson| lesson.case.prompt.as_str()));
    let mut groups: Vec<Vec<(_, &BTreeSet<String>)>> = Vec::new();
    for (lesson, own) in lessons.iter().zip(&words) {
        let near = groups.extract_if(.., |group| {
            group.iter().any(|(_, other)| are_near(own, other))
        });
        let joined = near.flatten().chain([(lesson, own)]).collect();
        groups.push(joined);
    }
    groups
        .into_iter()
        .map(|group| group.into_iter().map(|(lesson, _)| lesson).collect())
        .collect()
}
