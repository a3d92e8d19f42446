//! Which cases the model studies, and which are held out to measure its revision on.

use std::collections::BTreeSet;

use skilltrial_store::short_hash;

use super::evidence::CaseEvidence;
use crate::wording::{Keywords, are_near_duplicates, distinctive_keywords};

/// With fewer groups of cases, those held out could show nothing and would be missed as evidence.
const FEWEST_GROUPS: usize = 10;
const FEWEST_HELD_OUT_GROUPS: usize = 4;

pub struct CaseSplit<'e, 'c> {
    pub studied: Vec<&'e CaseEvidence<'c>>,
    /// This is empty if held-out cases could show no gain.
    pub held_out: Vec<&'e CaseEvidence<'c>>,
}

impl<'e, 'c> CaseSplit<'e, 'c> {
    /// A hash of its request decides a case's side, so that the side is the same in every
    /// iteration. Near-duplicates go together. A case that the author commented on, or that an
    /// earlier iteration studied, is never held out.
    pub fn new(cases: &'e [CaseEvidence<'c>], studied_earlier: &BTreeSet<&str>, seed: u64) -> Self {
        let is_known = |evidence: &&CaseEvidence<'_>| {
            !evidence.feedback.is_empty() || studied_earlier.contains(case_key(evidence).as_str())
        };
        let groups = near_duplicate_groups(cases);
        let (held_out_groups, studied_groups): (Vec<_>, Vec<_>) = groups
            .iter()
            .partition(|group| !group.iter().any(is_known) && is_drawn(group, seed));
        let has_enough =
            groups.len() >= FEWEST_GROUPS && held_out_groups.len() >= FEWEST_HELD_OUT_GROUPS;
        let studied = Vec::from_iter(studied_groups.into_iter().flatten().copied());
        if !has_enough || !studied.iter().any(|evidence| evidence.calls_for_change()) {
            return Self {
                studied: cases.iter().collect(),
                held_out: Vec::new(),
            };
        }
        let mut held_out = Vec::from_iter(held_out_groups.into_iter().flatten().copied());
        if held_out.iter().all(|evidence| evidence.failed == 0) {
            held_out.clear();
        }
        Self { studied, held_out }
    }
}

/// The key by which the history of iterations knows a case.
pub fn case_key(evidence: &CaseEvidence<'_>) -> String {
    short_hash(&evidence.case.prompt)
}

/// Draws half of all groups: those whose hash starts with a hex digit from 0 to 7.
fn is_drawn(group: &[&CaseEvidence<'_>], seed: u64) -> bool {
    let first_prompt = group.iter().map(|evidence| &evidence.case.prompt).min();
    short_hash(&(seed, first_prompt)).as_str() < "8"
}

/// Groups the cases so that near-duplicates, and their near-duplicates in turn, are together.
fn near_duplicate_groups<'e, 'c>(cases: &'e [CaseEvidence<'c>]) -> Vec<Vec<&'e CaseEvidence<'c>>> {
    let keywords = distinctive_keywords(cases.iter().map(|evidence| evidence.case.prompt.as_str()));
    let mut groups: Vec<Vec<(&CaseEvidence<'_>, &Keywords)>> = Vec::new();
    for (evidence, own) in cases.iter().zip(&keywords) {
        let near = groups.extract_if(.., |group| {
            group
                .iter()
                .any(|(_, other)| are_near_duplicates(own, other))
        });
        let mut joined = Vec::from_iter(near.flatten());
        joined.push((evidence, own));
        groups.push(joined);
    }
    groups
        .into_iter()
        .map(|group| group.into_iter().map(|(evidence, _)| evidence).collect())
        .collect()
}
