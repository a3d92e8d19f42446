//! Asks for a revision of the body, and refuses one that is bloated or leaks the tests' answers.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use skilltrial_core::text::{one_line, shorten};
use skilltrial_formats::Frontmatter;
use skilltrial_grade::blocks;

use super::evidence::{CaseEvidence, RunEvidence};
use super::leaks::find_leak;
use crate::error::AuthorError;
use crate::schema::{list, object, text};
use crate::session::AuthorSession;
use crate::session::ask::AuthorQuestion;
use crate::wording::occurs_once;

/// The body may grow by a quarter, or by this many characters if that is more.
const GROWTH_ALWAYS_ALLOWED: usize = 800;
const MOST_FEEDBACK_CHECKS: usize = 3;

#[derive(Serialize, Deserialize)]
pub struct Revision {
    pub summary: String,
    pub edits: Vec<BodyEdit>,
    /// What the author's feedback asks for, as statements for the judge.
    #[serde(default)]
    pub feedback_checks: Vec<String>,
    /// The skill's file with the edits made.
    #[serde(skip)]
    pub skill_text: String,
}

#[derive(Serialize, Deserialize)]
#[serde(expecting = "struct Edit")]
pub struct BodyEdit {
    pub reason: String,
    /// The text to replace. If it is empty, `new` is added at the end.
    old: String,
    new: String,
}

impl Revision {
    /// `tried_earlier` describes the earlier revisions of this same version.
    pub fn ask(
        session: &AuthorSession<'_>,
        evidence: &RunEvidence<'_>,
        studied: &[&CaseEvidence<'_>],
        tried_earlier: &str,
    ) -> Result<Self, AuthorError> {
        let question = AuthorQuestion {
            step: "revising the body",
            instructions: include_str!("revision.txt"),
            material: evidence.blocks(studied)
                + &blocks::write("revisions that were tried and not kept", tried_earlier),
            schema: schema(),
        };
        // What the skill or its author already says gives nothing away.
        let mut known =
            Vec::from_iter(session.contents.files.iter().map(|file| file.text.as_str()));
        known.extend(evidence.feedback.iter().map(String::as_str));
        known.extend(
            studied
                .iter()
                .flat_map(|case| &case.feedback)
                .map(String::as_str),
        );
        let known = known.join("\n");
        let cases = Vec::from_iter(studied.iter().map(|evidence| evidence.case));
        let has_feedback =
            !evidence.feedback.is_empty() || studied.iter().any(|case| !case.feedback.is_empty());
        session.ask(&question, |mut revision: Self, faults| {
            // Without feedback, the model would be writing the test of its own revision.
            let checks = &mut revision.feedback_checks;
            checks.retain(|text| has_feedback && !text.trim().is_empty());
            checks.truncate(MOST_FEEDBACK_CHECKS);
            match apply(&session.skill.text, &revision.edits) {
                Ok(skill_text) => revision.skill_text = skill_text,
                Err(fault) => {
                    faults.push(fault);
                    return None;
                }
            }
            for edit in &revision.edits {
                if let Some(leak) = find_leak(&edit.new, &cases, &known) {
                    faults.push(format!(
                        "\"{leak}\" is copied from a test; state the general rule instead"
                    ));
                }
            }
            faults.extend(session.new_lint_faults(&revision.skill_text));
            faults.is_empty().then_some(revision)
        })
    }
}

fn schema() -> Value {
    let edit = object([("reason", text()), ("old", text()), ("new", text())]);
    object([
        ("summary", text()),
        ("edits", list(edit)),
        ("feedback_checks", list(text())),
    ])
}

/// Returns the skill's file with the edits made, or why they are refused.
fn apply(skill_text: &str, edits: &[BodyEdit]) -> Result<String, String> {
    let frontmatter = Frontmatter::parse(skill_text);
    let old_body = &frontmatter.body;
    let newline = if frontmatter.has_crlf { "\r\n" } else { "\n" };
    let mut body = old_body.clone();
    for edit in edits {
        body = edit.apply(&body, newline)?;
    }

    let old_length = old_body.chars().count();
    let length = body.chars().count();
    let most = old_length + GROWTH_ALWAYS_ALLOWED.max(old_length / 4);
    if length > most {
        return Err(format!(
            "the body would have {length} characters, and to stay lean it may have {most}"
        ));
    }
    if !edits.is_empty() && one_line(&body) == one_line(old_body) {
        return Err("the edits change nothing".into());
    }
    let head = skill_text.strip_suffix(old_body).unwrap_or_default();
    let revised = format!("{head}{body}");
    if Frontmatter::parse(&revised).lines != frontmatter.lines {
        return Err("the edits change the frontmatter".into());
    }
    Ok(revised)
}

impl BodyEdit {
    /// `newline` is the line ending that the body has.
    fn apply(&self, body: &str, newline: &str) -> Result<String, String> {
        let with_newline = |text: &str| text.replace("\r\n", "\n").replace('\n', newline);
        let old = with_newline(&self.old);
        let new = with_newline(&self.new);
        if self.reason.trim().is_empty() {
            Err("an edit has no reason".into())
        } else if old.is_empty() {
            Ok([body.trim_end(), newline, newline, new.trim(), newline].concat())
        } else if occurs_once(&old, body) {
            Ok(body.replacen(&old, &new, 1))
        } else {
            let old = shorten(&one_line(&old), 80);
            Err(format!("\"{old}\" does not occur exactly once in the body"))
        }
    }
}
