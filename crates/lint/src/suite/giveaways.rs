//! Prompts that let an agent pass without the skill.

use skilltrial_core::rule::{Classification, Target};
use skilltrial_core::{Case, Check, Code, Rule, Suite};

use super::checks::satisfies;
use super::prompt::{CasePrompt, Wording, terms_of};
use super::triggers::names_skill;
use crate::examples::{without_code_blocks, without_quotations};
use crate::findings::{Findings, quote};

/// A passage of this many keywords is about two sentences long.
const MIN_SKILL_PASSAGE: usize = 14;
/// A shorter expected output is a heading more than an answer.
const MIN_ANSWER_TERMS: usize = 4;

pub fn lint(suite: &Suite, requests: &[CasePrompt<'_>], findings: &mut Findings) {
    for request in requests {
        if let Some(how) = answer_in(request.case) {
            let remedy = "Take the answer out of the prompt, or check for something that only the work produces.";
            findings.add(Code::AnswerInPrompt, &request.case.source, how, remedy);
        }
    }
    let Some(skill) = &suite.skill else { return };
    // Code blocks and quotations hold input and sample requests, which a test may fairly share.
    let instructions = Wording::of(&without_quotations(&without_code_blocks(&skill.text)));
    for CasePrompt { case, own_text, .. } in requests {
        if instructions.longest_passage(&terms_of(&without_code_blocks(&case.prompt)))
            >= MIN_SKILL_PASSAGE
        {
            findings.add(
                Code::SkillInPrompt,
                &case.source,
                format!(
                    "{} repeats a passage of SKILL.md, so the agent has it with or without the skill",
                    quote(own_text)
                ),
                "Ask for the result, and leave the method to the skill.",
            );
        } else if suite.defaults.compares_with_baseline && names_skill(&case.prompt, skill) {
            findings.add(
                Code::NamesSkill,
                &case.source,
                format!(
                    "{} names the skill, so the baseline is told to use what it does not have",
                    quote(own_text)
                ),
                "Say what is wanted instead.",
            );
        }
    }
}

/// Says how the prompt gives the answer away, if it does.
fn answer_in(case: &Case) -> Option<String> {
    let expected = case
        .expected_output
        .as_deref()
        .map(terms_of)
        .unwrap_or_default();
    if expected.len() >= MIN_ANSWER_TERMS
        && Wording::of(&case.prompt).longest_passage(&expected) == expected.len()
    {
        return Some("the prompt holds the whole expected output".to_owned());
    }
    for check in &case.checks {
        if let Rule::Classification(rule) = &check.rule
            && names_only_the_answer(&case.prompt, rule)
        {
            let label = &rule.expected;
            return Some(format!(
                "the prompt names the expected label, `{label}`, and no other"
            ));
        }
    }
    // One check that the prompt satisfies is common and harmless, as for a name that the reply must use.
    let mut work = case
        .checks
        .iter()
        .filter(|check| check.weight > 0.0 && check.rule.expected_label().is_none())
        .peekable();
    if work.peek().is_some() && work.all(|check| passes_by_echo(check, &case.prompt)) {
        return Some("a reply that only repeats the prompt passes every check".to_owned());
    }
    None
}

/// Whether repeating the prompt passes a check that not just any reply passes.
fn passes_by_echo(check: &Check, prompt: &str) -> bool {
    let Rule::Text(text) = &check.rule else {
        return false;
    };
    text.target == Target::Reply && satisfies(prompt, text) && !satisfies("Done.", text)
}

fn names_only_the_answer(prompt: &str, rule: &Classification) -> bool {
    let words = |text: &str| {
        format!(
            " {} ",
            text.to_lowercase()
                .replace(|c: char| !c.is_alphanumeric(), " ")
        )
    };
    let prompt = words(prompt);
    let mut named = rule
        .allowed
        .iter()
        .filter(|label| prompt.contains(&words(label)));
    rule.allowed.len() > 1 && named.next() == Some(&rule.expected) && named.next().is_none()
}
