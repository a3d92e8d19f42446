//! Drafts trigger requests: some that should fire the skill, and some near-misses.

use serde::{Deserialize, Serialize};
use serde_json::json;
use skilltrial_core::text::{one_line, shorten};
use skilltrial_core::{Code, Problem, SuiteKind};
use skilltrial_grade::blocks;

use super::blind_labels::{self, LABELS_PER_QUESTION};
use super::lint::{DraftEntry, lint_drafts};
use crate::error::AuthorError;
use crate::label::should_fire;
use crate::schema::{boolean, list, object, text};
use crate::session::AuthorSession;
use crate::session::ask::AuthorQuestion;
use crate::session::neighbours::neighbours_block;

/// One question asks for at most this many requests of each label.
const REQUESTS_PER_QUESTION: usize = 20;
/// At least this many further questions may be asked to replace drafts that were dropped.
const SPARE_QUESTIONS: usize = 2;
const EXISTING_SHOWN: usize = 200;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(expecting = "struct Request")]
pub struct DraftRequest {
    pub query: String,
    pub should_trigger: bool,
    /// The neighbour that should win it.
    #[serde(default)]
    pub meant_for: Option<String>,
    /// Why the second labelling did not agree.
    #[serde(skip_deserializing)]
    pub doubt: Option<String>,
}

#[derive(Deserialize)]
struct RequestsReply {
    requests: Vec<DraftRequest>,
}

/// A number of requests of each label.
#[derive(Clone, Copy)]
pub struct RequestCounts {
    pub fires: usize,
    pub quiet: usize,
}

impl RequestCounts {
    pub fn total(self) -> usize {
        self.fires + self.quiet
    }

    /// How many questions it takes to draft and label them, if no draft is dropped.
    pub fn questions(self) -> usize {
        self.drafting_questions() + self.total().div_ceil(LABELS_PER_QUESTION)
    }

    fn drafting_questions(self) -> usize {
        self.fires.max(self.quiet).div_ceil(REQUESTS_PER_QUESTION)
    }

    /// How many of this label are still to be drafted.
    fn lacking(self, fires: bool, drafted: &[DraftRequest]) -> usize {
        let wanted = if fires { self.fires } else { self.quiet };
        let have = drafted
            .iter()
            .filter(|request| request.should_trigger == fires)
            .count();
        wanted.saturating_sub(have)
    }
}

/// Drafts at most as many requests as are wanted. With no `languages`, the model chooses them.
pub fn draft(
    session: &AuthorSession<'_>,
    languages: &[String],
    wanted: RequestCounts,
) -> Result<Vec<DraftRequest>, AuthorError> {
    let neighbours = session.neighbours();
    let is_neighbour = |name: &String| neighbours.iter().any(|skill| skill.name == *name);
    let preamble = neighbours_block(&neighbours) + &languages_block(languages);
    let mut drafted = Vec::new();
    let mut refusals = Vec::new();
    let mut spare_questions = SPARE_QUESTIONS + wanted.drafting_questions() / 2;
    loop {
        let fires = wanted.lacking(true, &drafted).min(REQUESTS_PER_QUESTION);
        let quiet = wanted.lacking(false, &drafted).min(REQUESTS_PER_QUESTION);
        if fires + quiet == 0 {
            break;
        }
        let material = [
            preamble.clone(),
            blocks::write("existing requests", &existing_requests(session, &drafted)),
            blocks::write("why earlier drafts were refused", &refusals.join("\n")),
            format!("Write {fires} that should fire and {quiet} near-misses.\n"),
        ];
        let batch = match ask_batch(session, material.concat()) {
            Err(AuthorError::UnusableReply(_)) if !drafted.is_empty() => break,
            batch => batch?,
        };
        let expected = drafted.len() + fires + quiet;
        for mut request in passing_lint(session, &drafted, batch, &mut refusals) {
            if request.should_trigger || !request.meant_for.as_ref().is_some_and(is_neighbour) {
                request.meant_for = None;
            }
            if wanted.lacking(request.should_trigger, &drafted) > 0 {
                drafted.push(request);
            }
        }
        if drafted.len() < expected {
            if spare_questions == 0 {
                break;
            }
            spare_questions -= 1;
        }
    }
    if let Some(first) = refusals.first() {
        let refused = refusals.len();
        let message =
            format!("lint refused {refused} of the drafted requests, such as this: {first}");
        if drafted.is_empty() {
            return Err(AuthorError::UnusableReply(message));
        }
        session.report(Problem::note(Code::DraftDropped, message));
    }
    mark_doubts(session, &mut drafted)?;
    Ok(drafted)
}

fn ask_batch(
    session: &AuthorSession<'_>,
    material: String,
) -> Result<Vec<DraftRequest>, AuthorError> {
    let request = object([
        ("query", text()),
        ("should_trigger", boolean()),
        ("meant_for", text()),
    ]);
    let question = AuthorQuestion {
        step: "drafting trigger requests",
        instructions: include_str!("requests.txt"),
        material,
        schema: object([("requests", list(request))]),
    };
    session.ask(&question, |RequestsReply { mut requests }, faults| {
        requests.retain(|request| {
            let query = request.query.trim();
            !query.is_empty() && !query.starts_with('/')
        });
        if requests.is_empty() {
            faults.push("it holds no request".to_owned());
            return None;
        }
        Some(requests)
    })
}

fn languages_block(languages: &[String]) -> String {
    if languages.is_empty() {
        blocks::write("languages", "those of the skill's users")
    } else {
        blocks::write("languages", &languages.join("\n"))
    }
}

/// Lists the newest requests first, since the model is likeliest to repeat those.
fn existing_requests(session: &AuthorSession<'_>, drafted: &[DraftRequest]) -> String {
    let drafted = drafted
        .iter()
        .rev()
        .map(|request| (&request.query, request.should_trigger));
    let saved = session
        .cases(SuiteKind::Trigger)
        .filter_map(|case| Some((&case.prompt, should_fire(case, &session.skill)?)));
    let mut lines = String::new();
    for (query, fires) in drafted.chain(saved).take(EXISTING_SHOWN) {
        let label = if fires { "fires" } else { "near-miss" };
        lines += &format!("{label}: {}\n", shorten(&one_line(query), 200));
    }
    lines
}

/// The requests of `batch` that lint accepts after the `earlier` ones. Its reasons for refusing
/// the others are added to `refusals`.
fn passing_lint(
    session: &AuthorSession<'_>,
    earlier: &[DraftRequest],
    batch: Vec<DraftRequest>,
    refusals: &mut Vec<String>,
) -> Vec<DraftRequest> {
    let entries = earlier.iter().chain(&batch).map(|request| DraftEntry {
        fields: json!({"query": request.query, "should_trigger": request.should_trigger}),
        checks: Vec::new(),
    });
    let faults = lint_drafts(session, &Vec::from_iter(entries));
    let mut passing = Vec::new();
    for (position, request) in (earlier.len()..).zip(batch) {
        match faults.iter().find(|fault| fault.draft == position) {
            Some(fault) => refusals.push(fault.message.clone()),
            None => passing.push(request),
        }
    }
    passing
}

fn mark_doubts(
    session: &AuthorSession<'_>,
    requests: &mut [DraftRequest],
) -> Result<(), AuthorError> {
    let queries = Vec::from_iter(requests.iter().map(|request| request.query.as_str()));
    let labels = blind_labels::ask(session, &queries)?;
    for (position, request) in requests.iter_mut().enumerate() {
        request.doubt = blind_labels::doubt(request.should_trigger, labels.get(&position));
    }
    Ok(())
}
