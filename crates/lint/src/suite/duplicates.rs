//! Requests that repeat, contradict or nearly repeat each other.

use std::collections::HashMap;
use std::sync::Arc;

use skilltrial_core::text::one_line;
use skilltrial_core::{Case, Code, Rule, Source};

use super::prompt::{CasePrompt, Term, hash};
use crate::findings::{Findings, quote};

/// The share of their keywords that two similar requests have in common.
const SIMILAR: f64 = 0.8;
/// Shorter requests have too few keywords to tell.
const MIN_TERMS: usize = 4;
/// MinHash: a pair at the threshold shares one of ten bands of three hashes 999 times in 1,000.
const BANDS: u64 = 10;
const HASHES_PER_BAND: usize = 3;
/// How many others in its band a request is compared with, which keeps a crowded band linear.
const NEIGHBOURS: usize = 4;

struct DistinctPrompt<'a> {
    request: &'a CasePrompt<'a>,
    /// Equal for cases with the same files and the same expectations.
    class: u64,
    /// Sorted, each once.
    terms: Vec<Term>,
}

pub fn lint(requests: &[CasePrompt<'_>], findings: &mut Findings) {
    if requests.len() < 2 {
        return;
    }
    let (mut workspaces, mut first_with_prompt, mut first_alike) =
        (HashMap::new(), HashMap::new(), HashMap::new());
    let mut distinct = Vec::new();
    for request in requests {
        let case = request.case;
        let workspace = *workspaces
            .entry(Arc::as_ptr(&case.workspace))
            .or_insert_with(|| hash(serde_json::to_vec(&case.workspace).ok()));
        let prompt = hash((
            one_line(&case.prompt),
            workspace,
            format!("{:?}", case.user),
        ));
        let class = hash((workspace, expectations(case)));
        let first: &Case = first_with_prompt.entry(prompt).or_insert(case);
        if let Some((here, there)) = conflict(case, first) {
            findings.add(
                Code::ConflictingLabels,
                &case.source,
                format!(
                    "{} is labelled `{here}` here and `{there}` {}",
                    quote(request.own_text),
                    place(first, &case.source)
                ),
                "Keep the label that is right and delete the other case.",
            );
        } else if let Some(earlier) = first_alike.get(&(prompt, class)).copied() {
            findings.add(
                Code::DuplicateRequest,
                &case.source,
                format!(
                    "{} is also {}, so it counts twice",
                    quote(request.own_text),
                    place(earlier, &case.source)
                ),
                "Delete or reword one. To run a case more often, use --repeats.",
            );
        } else {
            first_alike.insert((prompt, class), case);
            let mut terms = request.terms.clone();
            terms.sort_unstable();
            terms.dedup();
            distinct.extend((terms.len() >= MIN_TERMS).then_some(DistinctPrompt {
                request,
                class,
                terms,
            }));
        }
    }
    for (later, earlier) in similar_pairs(&distinct) {
        let (text, other) = (quote(later.own_text), quote(earlier.own_text));
        findings.add(
            Code::SimilarRequest,
            &later.case.source,
            format!(
                "{text} has nearly the same words as {other} {}",
                place(earlier.case, &later.case.source)
            ),
            "Vary the wording or the situation; near-copies make a rate look surer than it is.",
        );
    }
}

/// Each label that a case expects, with the skill or file that it is about.
fn labels(case: &Case) -> impl Iterator<Item = (&str, &str)> {
    case.checks.iter().filter_map(|check| match &check.rule {
        Rule::SkillTriggered { skill: subject, .. } => {
            Some((subject.as_str(), check.rule.expected_label()?))
        }
        Rule::Classification(rule) => Some((rule.path.as_str(), rule.expected.as_str())),
        _ => None,
    })
}

fn expectations(case: &Case) -> u64 {
    let others = case
        .checks
        .iter()
        .filter(|check| check.rule.expected_label().is_none());
    let others: Vec<_> = others
        .map(|check| serde_json::to_vec(&check.rule).ok())
        .collect();
    hash((labels(case).collect::<Vec<_>>(), others))
}

fn conflict<'a>(case: &'a Case, earlier: &'a Case) -> Option<(&'a str, &'a str)> {
    if std::ptr::eq(case, earlier) {
        return None;
    }
    labels(case).find_map(|(subject, here)| {
        let (_, there) = labels(earlier).find(|(other, _)| *other == subject)?;
        (here != there).then_some((here, there))
    })
}

fn place(other: &Case, from: &Source) -> String {
    let position = match other.source.line {
        Some(line) if other.source != *from => format!("on line {line}"),
        _ => format!("in case {}", other.id),
    };
    let shared = from
        .file
        .ancestors()
        .skip(1)
        .find_map(|folder| other.source.file.strip_prefix(folder).ok());
    match shared.filter(|_| other.source.file != from.file) {
        Some(file) => format!("{position} of {}", file.display()),
        None => position,
    }
}

/// Each request that is much like an earlier one, with that one.
fn similar_pairs<'a>(all: &[DistinctPrompt<'a>]) -> Vec<(&'a CasePrompt<'a>, &'a CasePrompt<'a>)> {
    let mut like: Vec<Option<usize>> = vec![None; all.len()];
    for band in 0..BANDS {
        // Terms are hashes already, so an odd multiplier is enough to order them afresh.
        let orders = std::array::from_fn(|row| hash((band, row)) | 1);
        let unmatched = (0..all.len()).filter(|index| like[*index].is_none());
        let mut keyed: Vec<(u64, usize)> = unmatched
            .map(|index| (band_key(&all[index], orders), index))
            .collect();
        keyed.sort_unstable();
        for bucket in keyed.chunk_by(|one, other| one.0 == other.0) {
            for (position, (_, index)) in bucket.iter().enumerate() {
                let mut earlier = bucket[..position]
                    .iter()
                    .rev()
                    .take(NEIGHBOURS)
                    .map(|(_, other)| *other);
                like[*index] =
                    earlier.find(|other| are_similar(&all[*index].terms, &all[*other].terms));
            }
        }
    }
    all.iter()
        .zip(like)
        .filter_map(|(later, earlier)| Some((later.request, all[earlier?].request)))
        .collect()
}

fn band_key(request: &DistinctPrompt<'_>, orders: [u64; HASHES_PER_BAND]) -> u64 {
    let least = orders.map(|order| {
        request
            .terms
            .iter()
            .map(|term| term.wrapping_mul(order))
            .min()
    });
    hash((request.class, least))
}

fn are_similar(one: &[Term], other: &[Term]) -> bool {
    let shared = one
        .iter()
        .filter(|term| other.binary_search(term).is_ok())
        .count();
    shared as f64 >= SIMILAR * (one.len() + other.len() - shared) as f64
}
