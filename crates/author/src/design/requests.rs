//! Drafts trigger requests, and has them labelled a second time by a model that does not see the first label.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use serde_json::json;
use skilltrial_core::text::{one_line, shorten};
use skilltrial_core::{Code, Problem, SuiteKind};
use skilltrial_grade::blocks;
use skilltrial_stats::sample::Generator;

use super::label;
use super::vet::{self, Draft};
use crate::desk::{Asking, AuthorSession};
use crate::outcome::Stop;
use crate::schema::{flag, list, number, object, one_of, text};

/// Of each label.
const AT_ONCE: usize = 20;
const LABELLED_AT_ONCE: usize = 50;
/// For replacing what was dropped.
const SPARE_QUESTIONS: usize = 2;
const EXISTING_SHOWN: usize = 200;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Request {
    pub query: String,
    pub should_trigger: bool,
    /// The neighbour that should win it.
    #[serde(default)]
    pub meant_for: Option<String>,
    /// Why the second labelling did not agree.
    #[serde(skip_deserializing)]
    pub doubt: Option<String>,
}

#[derive(Clone, Copy)]
pub struct Wanted {
    pub fires: usize,
    pub quiet: usize,
}

impl Wanted {
    pub fn total(self) -> usize {
        self.fires + self.quiet
    }

    pub fn questions(self) -> usize {
        self.batches() + self.total().div_ceil(LABELLED_AT_ONCE)
    }

    fn batches(self) -> usize {
        self.fires.max(self.quiet).div_ceil(AT_ONCE)
    }

    fn lacking(self, fires: bool, drafted: &[Request]) -> usize {
        let have = drafted
            .iter()
            .filter(|request| request.should_trigger == fires)
            .count();
        if fires { self.fires } else { self.quiet }.saturating_sub(have)
    }
}

/// At most as many as are wanted. `languages` may be empty, to leave them to the model.
pub fn draft(
    desk: &AuthorSession<'_>,
    languages: &[String],
    wanted: Wanted,
) -> Result<Vec<Request>, Stop> {
    #[derive(Deserialize)]
    struct Reply {
        requests: Vec<Request>,
    }
    let (neighbours, mut drafted, mut dropped) = (desk.neighbours(), Vec::new(), Vec::new());
    let mut spare = SPARE_QUESTIONS + wanted.batches() / 2;
    while let [fires, quiet] =
        [true, false].map(|fires| wanted.lacking(fires, &drafted).min(AT_ONCE))
        && fires + quiet > 0
    {
        let languages = if languages.is_empty() {
            "those of the skill's users".into()
        } else {
            languages.join("\n")
        };
        let material = [
            desk.neighbours_block(&neighbours),
            blocks::write("languages", &languages),
            blocks::write("existing requests", &existing(desk, &drafted)),
            blocks::write("why earlier drafts were refused", &dropped.join("\n")),
            format!("Write {fires} that should fire and {quiet} near-misses.\n"),
        ];
        let request = object([
            ("query", text()),
            ("should_trigger", flag()),
            ("meant_for", text()),
        ]);
        let asking = Asking {
            step: "drafting trigger requests",
            instructions: include_str!("requests.txt"),
            material: material.concat(),
            schema: object([("requests", list(request))]),
        };
        let reply = desk.ask(&asking, |Reply { mut requests }, faults| {
            requests.retain(|request| {
                !request.query.trim().is_empty() && !request.query.trim_start().starts_with('/')
            });
            faults.extend(
                requests
                    .is_empty()
                    .then(|| "it holds no request".to_owned()),
            );
            (!requests.is_empty()).then_some(requests)
        });
        let batch = match reply {
            Err(Stop::Unusable(_)) if !drafted.is_empty() => break,
            reply => reply?,
        };
        let before = drafted.len();
        for mut request in sound(desk, &drafted, batch, &mut dropped) {
            let is_a_neighbour = |name: &String| neighbours.iter().any(|it| it.name == *name);
            request.meant_for = request
                .meant_for
                .filter(|name| !request.should_trigger && is_a_neighbour(name));
            drafted
                .extend((wanted.lacking(request.should_trigger, &drafted) > 0).then_some(request));
        }
        if drafted.len() < before + fires + quiet {
            let Some(left) = spare.checked_sub(1) else {
                break;
            };
            spare = left;
        }
    }
    if let Some(first) = dropped.first() {
        let message = format!(
            "lint refused {} of the drafted requests, such as this: {first}",
            dropped.len()
        );
        if drafted.is_empty() {
            return Err(Stop::Unusable(message));
        }
        desk.report(Problem::note(Code::DraftDropped, message));
    }
    label_blind(desk, &mut drafted)?;
    Ok(drafted)
}

/// The newest first, since those are the likeliest to be repeated.
fn existing(desk: &AuthorSession<'_>, drafted: &[Request]) -> String {
    let cases = desk
        .tests(SuiteKind::Trigger)
        .into_iter()
        .flat_map(|suite| &suite.cases);
    let saved = cases.filter_map(|case| Some((&case.prompt, label(case, &desk.skill)?)));
    let all = drafted
        .iter()
        .rev()
        .map(|request| (&request.query, request.should_trigger))
        .chain(saved);
    let line = |(query, fires): (&String, bool)| {
        format!(
            "{}: {}\n",
            if fires { "fires" } else { "near-miss" },
            shorten(&one_line(query), 200)
        )
    };
    all.take(EXISTING_SHOWN).map(line).collect()
}

fn sound(
    desk: &AuthorSession<'_>,
    earlier: &[Request],
    batch: Vec<Request>,
    dropped: &mut Vec<String>,
) -> Vec<Request> {
    let draft = |it: &Request| Draft {
        fields: json!({"query": it.query, "should_trigger": it.should_trigger}),
        checks: Vec::new(),
    };
    let faults = vet::faults(
        desk,
        &Vec::from_iter(earlier.iter().chain(&batch).map(draft)),
    );
    let keep = |(position, request)| {
        let fault = faults.iter().find(|fault| fault.draft == position);
        dropped.extend(fault.map(|fault| fault.message.clone()));
        fault.is_none().then_some(request)
    };
    (earlier.len()..).zip(batch).filter_map(keep).collect()
}

fn label_blind(desk: &AuthorSession<'_>, requests: &mut [Request]) -> Result<(), Stop> {
    #[derive(Deserialize)]
    struct Reply {
        labels: Vec<Label>,
    }
    #[derive(Deserialize)]
    struct Label {
        number: usize,
        fires: String,
        reason: String,
    }
    let neighbours = desk.neighbours_block(&desk.neighbours());
    // Drafts come sorted by label, and so their order would give it away.
    let mut shuffled = Vec::from_iter(requests);
    Generator::new(desk.seed()).shuffle(&mut shuffled);
    for batch in shuffled.chunks_mut(LABELLED_AT_ONCE) {
        let messages = (1..)
            .zip(&*batch)
            .map(|(number, it)| blocks::write(&format!("message {number}"), &it.query));
        let label = object([
            ("number", number()),
            ("reason", text()),
            ("fires", one_of(&["yes", "no", "unsure"])),
        ]);
        let asking = Asking {
            step: "labelling the requests a second time, blind",
            instructions: include_str!("labels.txt"),
            material: neighbours.clone() + &String::from_iter(messages),
            schema: object([("labels", list(label))]),
        };
        let labels = desk.ask(&asking, |Reply { labels }, faults| {
            let labels =
                HashMap::<_, _>::from_iter(labels.into_iter().map(|label| (label.number, label)));
            let missing =
                Vec::from_iter((1..=batch.len()).filter(|number| !labels.contains_key(number)));
            faults.extend(
                (!missing.is_empty()).then(|| format!("the messages {missing:?} have no label")),
            );
            (missing.len() < batch.len()).then_some(labels)
        })?;
        for (number, request) in (1..).zip(batch) {
            request.doubt = match labels.get(&number) {
                Some(label) if label.fires == if request.should_trigger { "yes" } else { "no" } => {
                    None
                }
                Some(Label { fires, reason, .. }) => Some(shorten(
                    &one_line(&format!("a blind second labelling said {fires}: {reason}")),
                    200,
                )),
                None => Some("a blind second labelling left it out".to_owned()),
            };
        }
    }
    Ok(())
}
