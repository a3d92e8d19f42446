//! Asks for a revision, and refuses one that is bloated or has the tests' answers in it.

use serde::{Deserialize, Serialize};
use skilltrial_core::text::{one_line, shorten};
use skilltrial_core::{Case, Input, Rule};
use skilltrial_formats::Frontmatter;
use skilltrial_grade::blocks;

use super::evidence::{Evidence, Lesson};
use crate::desk::{Asking, AuthorSession};
use crate::outcome::Stop;
use crate::schema::{list, object, text};
use crate::wording::{copied, occurs_once, words};

/// So many words in a row from a test are a copy of it.
const COPIED_WORDS: usize = 7;
/// The body may grow by a quarter, or by this many characters if that is more.
const ROOM: usize = 800;

#[derive(Serialize, Deserialize)]
pub struct Revision {
    pub summary: String,
    pub edits: Vec<Edit>,
    /// The skill's file with the edits made.
    #[serde(skip)]
    pub text: String,
}

#[derive(Serialize, Deserialize)]
pub struct Edit {
    pub reason: String,
    old: String,
    new: String,
}

/// `refused` describes earlier revisions of this same version.
pub fn propose(
    desk: &AuthorSession<'_>,
    evidence: &Evidence<'_>,
    studied: &[&Lesson<'_>],
    refused: &str,
) -> Result<Revision, Stop> {
    let asking = Asking {
        step: "revising the body",
        instructions: include_str!("edits.txt"),
        material: evidence.blocks(studied)
            + &blocks::write("revisions that were tried and not kept", refused),
        schema: object([
            ("summary", text()),
            (
                "edits",
                list(object([
                    ("reason", text()),
                    ("old", text()),
                    ("new", text()),
                ])),
            ),
        ]),
    };
    // What the skill or its author says already gives nothing away.
    let feedback = evidence
        .feedback
        .iter()
        .chain(studied.iter().flat_map(|lesson| &lesson.feedback));
    let known = Vec::from_iter(
        desk.reading
            .files
            .iter()
            .map(|(_, text)| text)
            .chain(feedback)
            .cloned(),
    )
    .join("\n");
    let cases = Vec::from_iter(studied.iter().map(|lesson| lesson.case));
    desk.ask(&asking, |revision: Revision, faults| {
        let text = apply(&desk.skill.text, &revision.edits)
            .map_err(|fault| faults.push(fault))
            .ok()?;
        faults.extend(
            revision
                .edits
                .iter()
                .filter_map(|edit| giveaway(&edit.new, &cases, &known)),
        );
        faults.extend(desk.new_faults(&text));
        faults.is_empty().then_some(Revision { text, ..revision })
    })
}

fn apply(text: &str, edits: &[Edit]) -> Result<String, String> {
    let front = Frontmatter::parse(text);
    let head = text.strip_suffix(&front.body).unwrap_or_default();
    let newline = if front.has_crlf { "\r\n" } else { "\n" };
    let mut body = front.body.clone();
    for edit in edits {
        let [old, new] =
            [&edit.old, &edit.new].map(|text| text.replace("\r\n", "\n").replace('\n', newline));
        if edit.reason.trim().is_empty() {
            return Err("an edit has no reason".into());
        } else if old.is_empty() {
            body = [body.trim_end(), newline, newline, new.trim(), newline].concat();
        } else if occurs_once(&old, &body) {
            body = body.replacen(&old, &new, 1);
        } else {
            return Err(format!(
                "\"{}\" does not occur exactly once in the body",
                shorten(&one_line(&old), 80)
            ));
        }
    }
    let (before, after) = (front.body.chars().count(), body.chars().count());
    let most = before + ROOM.max(before / 4);
    let revised = [head, &body].concat();
    if after > most {
        Err(format!(
            "the body would have {after} characters, and to stay lean it may have {most}"
        ))
    } else if !edits.is_empty() && one_line(&body) == one_line(&front.body) {
        Err("the edits change nothing".into())
    } else if Frontmatter::parse(&revised).lines != front.lines {
        Err("the edits change the frontmatter".into())
    } else {
        Ok(revised)
    }
}

/// What the new text takes from a test: a passage, a figure or file name, or what only one case looks for.
fn giveaway(new: &str, cases: &[&Case], known: &str) -> Option<String> {
    let texts = Vec::from_iter(cases.iter().flat_map(|case| texts_of(case)));
    let (new_words, known_words) = (words(new), words(known));
    let is_new = |phrase: &[String]| {
        let holds = |words: &[String]| {
            !phrase.is_empty() && words.windows(phrase.len()).any(|run| run == phrase)
        };
        holds(&new_words) && !holds(&known_words)
    };
    let is_particular = |word: &String| {
        let is_file = word
            .rsplit_once('.')
            .is_some_and(|(stem, ending)| stem.len() > 2 && (2..5).contains(&ending.len()));
        is_file || (word.len() > 3 && word.chars().filter(char::is_ascii_digit).count() > 2)
    };
    // What every case expects is a rule of the skill's, and no answer.
    let sought = |case: &Case| {
        Vec::from_iter(
            sought_by(case).into_iter().chain(
                texts_of(case)
                    .iter()
                    .flat_map(|text| words(text))
                    .filter(is_particular),
            ),
        )
    };
    let sought = Vec::from_iter(cases.iter().map(|case| sought(case)));
    let is_of_one_case =
        |phrase: &&String| sought.iter().filter(|own| own.contains(phrase)).count() == 1;
    let particular = sought
        .iter()
        .flatten()
        .find(|phrase| is_new(&words(phrase)) && is_of_one_case(phrase))
        .cloned();
    let taken =
        copied(new, texts.iter().map(String::as_str), known, COPIED_WORDS).or(particular)?;
    Some(format!(
        "\"{taken}\" is copied from a test; state the general rule instead"
    ))
}

fn texts_of(case: &Case) -> Vec<String> {
    let checks = case.checks.iter().map(|check| check.description.clone());
    let inputs = case
        .workspace
        .inputs
        .iter()
        .filter_map(|input| match input {
            Input::Inline { content, .. } => Some(content.clone()),
            _ => None,
        });
    [case.prompt.clone()]
        .into_iter()
        .chain(case.expected_output.clone())
        .chain(checks)
        .chain(inputs)
        .collect()
}

/// The phrases that its code checks look for. A single word may well be ordinary language.
fn sought_by(case: &Case) -> Vec<String> {
    let texts = case.checks.iter().filter_map(|check| {
        if let Rule::Text(text) = &check.rule {
            Some(text)
        } else {
            None
        }
    });
    let phrases = texts.flat_map(|text| {
        let patterns = text.patterns.iter().filter(|(_, count)| count.min > 0);
        text.includes
            .iter()
            .map(String::as_str)
            .chain(patterns.map(|(pattern, _)| pattern.written().trim_start_matches("(?i)")))
    });
    phrases
        .map(words)
        .filter(|words| words.len() > 1)
        .map(|words| words.join(" "))
        .collect()
}
