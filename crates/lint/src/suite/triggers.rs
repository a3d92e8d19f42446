//! Whether a set of requests can tell a good description from a bad one.

use std::collections::HashSet;

use skilltrial_core::{Code, Rule, Skill, SuiteKind};

use super::prompt::{CasePrompt, Term, Wording, terms_of};
use crate::findings::{Findings, quote};

/// A copied passage has at least this many keywords, unless it is the whole request.
const MIN_COPIED: usize = 5;
const MIN_NEGATIVES: usize = 3;
const ONE_STEP_VERBS: [&str; 6] = ["read", "open", "cat", "print", "rename", "display"];
const MAX_TRIVIAL_WORDS: usize = 6;

/// The requests are of one suite, or of one skill's trigger files.
pub fn lint(requests: &[CasePrompt<'_>], findings: &mut Findings) {
    let Some(suite) = requests.first().map(|request| request.suite) else {
        return;
    };
    let labelled = |label| {
        requests
            .iter()
            .filter(|request| request.should_fire() == Some(label))
            .collect::<Vec<_>>()
    };
    let positives = labelled(true);
    let negatives = labelled(false);
    // Other formats keep one case to a file, so the other label may be in the next.
    let is_whole_set = suite.kind == SuiteKind::Trigger
        && (suite.defaults.pools_requests || suite.sampling.is_some());
    if is_whole_set
        && negatives.is_empty()
        && !positives.is_empty()
        && !expects_several_skills(requests)
    {
        findings.add(
            Code::NoNegatives,
            &suite.source,
            "every request should fire the skill, so a description that claims everything would pass",
            "Add near-misses: requests with the same words that need something else.",
        );
    } else if is_whole_set && positives.is_empty() && !negatives.is_empty() {
        findings.add(
            Code::NoPositives,
            &suite.source,
            "no request should fire the skill, so a skill that never fires would pass",
            "Add requests that the skill is for.",
        );
    }
    let Some(skill) = &suite.skill else { return };
    if !skill.model_invocable
        && let Some(first) = positives.first()
    {
        findings.add(
            Code::CannotFire,
            &first.case.source,
            format!(
                "{} should fire here, but `disable-model-invocation` hides it on Claude Code",
                skill.name
            ),
            format!(
                "Remove that line from SKILL.md, or start the request with /{}.",
                skill.folder_name()
            ),
        );
    }
    if suite.kind == SuiteKind::Trigger {
        too_easy(&positives, skill, findings);
        far_negatives(&positives, &negatives, skill, findings);
    }
}

/// Whether the requests are routed among skills, so that one's positives are another's negatives.
fn expects_several_skills(requests: &[CasePrompt<'_>]) -> bool {
    let checks = requests.iter().flat_map(|request| &request.case.checks);
    let mut wanted = checks.filter_map(|check| match &check.rule {
        Rule::SkillTriggered {
            skill,
            expected: true,
        } => Some(skill),
        _ => None,
    });
    wanted
        .next()
        .is_some_and(|first| wanted.any(|other| other != first))
}

fn too_easy(positives: &[&CasePrompt<'_>], skill: &Skill, findings: &mut Findings) {
    let description = Wording::of(&skill.description);
    for request in positives {
        let text = request.own_text;
        let length = request.terms.len();
        let copied = description.longest_passage(&request.terms);
        let (code, fault, remedy) = if copied > 0
            && (copied == length || (copied >= MIN_COPIED && copied * 2 > length))
        {
            (
                Code::CopiedDescription,
                "repeats the description's wording, so it says little about real requests",
                "Put it as a user would who has never read the description.",
            )
        } else if names_skill(text, skill) {
            (
                Code::NamesSkill,
                "names the skill, so it does not test the description",
                "Say what is wanted instead.",
            )
        } else if is_one_step(text) {
            (
                Code::TrivialRequest,
                "is one step, which an agent takes without a skill however good the description",
                "Ask for something that the skill would help with.",
            )
        } else {
            continue;
        };
        findings.add(
            code,
            &request.case.source,
            format!("{} {fault}", quote(text)),
            remedy,
        );
    }
}

/// Whether the text names the skill. A name such as `pdf` is also an ordinary word, so it counts
/// only next to "skill" or after `$`.
pub fn names_skill(text: &str, skill: &Skill) -> bool {
    let text = text.to_lowercase().replace(['`', '"', '\''], "");
    let name = skill.name.to_lowercase();
    text.match_indices(&name).any(|(start, _)| {
        let before = &text[..start];
        let after = &text[start + name.len()..];
        let is_word =
            !before.ends_with(char::is_alphanumeric) && !after.starts_with(char::is_alphanumeric);
        is_word
            && (after.starts_with(" skill") || before.ends_with("skill ") || before.ends_with('$'))
    })
}

fn is_one_step(text: &str) -> bool {
    let words: Vec<String> = text
        .split_whitespace()
        .take(MAX_TRIVIAL_WORDS + 1)
        .map(str::to_lowercase)
        .collect();
    let verb = words
        .iter()
        .find(|word| !["please", "can", "could", "you", "just"].contains(&word.as_str()));
    words.len() <= MAX_TRIVIAL_WORDS
        && verb.is_some_and(|verb| ONE_STEP_VERBS.contains(&verb.as_str()))
        && !words.iter().any(|word| word == "and" || word == "then")
}

fn far_negatives(
    positives: &[&CasePrompt<'_>],
    negatives: &[&CasePrompt<'_>],
    skill: &Skill,
    findings: &mut Findings,
) {
    let mut topic: HashSet<Term> = terms_of(&format!("{} {}", skill.name, skill.description))
        .into_iter()
        .collect();
    topic.extend(positives.iter().flat_map(|request| &request.terms));
    let far: Vec<_> = negatives
        .iter()
        .filter(|request| !request.terms.iter().any(|term| topic.contains(term)))
        .collect();
    let most_are_far = negatives.len() >= MIN_NEGATIVES && far.len() * 2 > negatives.len();
    if most_are_far && let Some(first) = far.first() {
        findings.add(
            Code::FarNegatives,
            &first.case.source,
            format!(
                "{} of {} negatives, such as {}, share no keyword with the description or a positive, so \
                 any skill stays quiet on them",
                far.len(),
                negatives.len(),
                quote(first.own_text)
            ),
            "Replace them with near-misses: requests on the same subject that need something else.",
        );
    }
}
