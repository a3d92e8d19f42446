//! Requests that repeat, contradict or nearly repeat each other.

use std::collections::HashMap;
use std::sync::Arc;

use skilltrial_core::text::one_line;
use skilltrial_core::{Case, Code, Rule, Source};

use super::prompt::{CasePrompt, hash};
use super::similar::{DistinctPrompt, similar_pairs};
use crate::findings::{Findings, quote};

pub fn lint(requests: &[CasePrompt<'_>], findings: &mut Findings) {
    if requests.len() < 2 {
        return;
    }
    let mut workspaces = HashMap::new();
    let mut first_with_prompt = HashMap::new();
    let mut first_alike: HashMap<_, &Case> = HashMap::new();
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
            // Authors keep a whole set beside the parts that they split it into.
            findings.add_if(
                earlier.source.file == case.source.file,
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
            distinct.extend(DistinctPrompt::new(request, class));
        }
    }
    for (later, earlier) in similar_pairs(&distinct) {
        let text = quote(later.own_text);
        let other = quote(earlier.own_text);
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

/// A hash of all that the case checks.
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

/// The labels of the two cases, if they expect different ones of the same subject.
fn conflict<'a>(case: &'a Case, earlier: &'a Case) -> Option<(&'a str, &'a str)> {
    if std::ptr::eq(case, earlier) {
        return None;
    }
    for (subject, here) in labels(case) {
        if let Some((_, there)) = labels(earlier).find(|(other, _)| *other == subject)
            && here != there
        {
            return Some((here, there));
        }
    }
    None
}

/// Says where the `other` case is, to someone who is looking at `from`.
fn place(other: &Case, from: &Source) -> String {
    let position = match other.source.line {
        Some(line) if other.source != *from => format!("on line {line}"),
        _ => format!("in case {}", other.id),
    };
    if other.source.file == from.file {
        return position;
    }
    let relative = from
        .file
        .ancestors()
        .skip(1)
        .find_map(|folder| other.source.file.strip_prefix(folder).ok());
    match relative {
        Some(file) => format!("{position} of {}", file.display()),
        None => position,
    }
}
