//! Has drafted requests labelled a second time, by a model that does not see the first label.

use std::collections::HashMap;

use serde::Deserialize;
use skilltrial_core::text::{one_line, shorten};
use skilltrial_grade::blocks;
use skilltrial_stats::sample::Generator;

use crate::error::AuthorError;
use crate::schema::{integer, list, object, one_of, text};
use crate::session::AuthorSession;
use crate::session::ask::AuthorQuestion;
use crate::session::neighbours::neighbours_block;

pub const LABELS_PER_QUESTION: usize = 50;

#[derive(Deserialize)]
#[serde(expecting = "struct Label")]
pub struct BlindLabel {
    /// The request's number in the question, from 1.
    number: usize,
    /// The answer is `yes`, `no` or `unsure`.
    fires: String,
    reason: String,
}

#[derive(Deserialize)]
struct LabelsReply {
    labels: Vec<BlindLabel>,
}

/// Labels the queries, and returns each label under its query's position. The model may leave
/// some out.
pub fn ask(
    session: &AuthorSession<'_>,
    queries: &[&str],
) -> Result<HashMap<usize, BlindLabel>, AuthorError> {
    let neighbours = neighbours_block(&session.neighbours());
    // Drafts come sorted by label, so their order would give it away.
    let mut shuffled = Vec::from_iter(queries.iter().copied().enumerate());
    Generator::new(session.seed()).shuffle(&mut shuffled);
    let mut by_position = HashMap::new();
    for batch in shuffled.chunks(LABELS_PER_QUESTION) {
        let mut material = neighbours.clone();
        for (number, (_, query)) in (1..).zip(batch) {
            material += &blocks::write(&format!("message {number}"), query);
        }
        let mut by_number = ask_batch(session, material, batch.len())?;
        for (number, (position, _)) in (1..).zip(batch) {
            if let Some(label) = by_number.remove(&number) {
                by_position.insert(*position, label);
            }
        }
    }
    Ok(by_position)
}

fn ask_batch(
    session: &AuthorSession<'_>,
    material: String,
    size: usize,
) -> Result<HashMap<usize, BlindLabel>, AuthorError> {
    let label = object([
        ("number", integer()),
        ("reason", text()),
        ("fires", one_of(&["yes", "no", "unsure"])),
    ]);
    let question = AuthorQuestion {
        step: "labelling the requests a second time, blind",
        instructions: include_str!("labels.txt"),
        material,
        schema: object([("labels", list(label))]),
    };
    session.ask(&question, |LabelsReply { labels }, faults| {
        let labels: HashMap<_, _> = labels
            .into_iter()
            .map(|label| (label.number, label))
            .collect();
        let missing = Vec::from_iter((1..=size).filter(|number| !labels.contains_key(number)));
        if !missing.is_empty() {
            faults.push(format!("the messages {missing:?} have no label"));
        }
        (missing.len() < size).then_some(labels)
    })
}

/// Why the first label is in doubt, unless the second agrees with it.
pub fn doubt(should_trigger: bool, second: Option<&BlindLabel>) -> Option<String> {
    let Some(BlindLabel { fires, reason, .. }) = second else {
        return Some("a blind second labelling left it out".to_owned());
    };
    let expected = if should_trigger { "yes" } else { "no" };
    if fires == expected {
        return None;
    }
    let doubt = format!("a blind second labelling said {fires}: {reason}");
    Some(shorten(&one_line(&doubt), 200))
}
