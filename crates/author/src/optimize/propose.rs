//! Asks for candidate descriptions, and refuses those that could not be used.

use serde::{Deserialize, Serialize};
use skilltrial_core::text::{one_line, shorten};
use skilltrial_grade::blocks;

use super::rows::{Row, Seen};
use crate::desk::{Asking, AuthorSession};
use crate::outcome::Stop;
use crate::schema::{list, object, text};
use crate::wording::copied;

pub const CANDIDATES: usize = 3;
/// The specification's limit.
const MOST_CHARACTERS: usize = 1024;
/// So many words in a row from a request are a copy of it.
const COPIED_WORDS: usize = 7;
const UNMEASURED_SHOWN: usize = 40;

#[derive(Clone, Serialize, Deserialize)]
pub struct Candidate {
    pub description: String,
    pub idea: String,
    /// The skill's file with that description.
    #[serde(skip)]
    pub text: String,
}

/// What the proposer is told. None of it is held out.
pub struct Briefing<'a> {
    pub description: &'a str,
    /// How that description did.
    pub results: Vec<(&'a Row, &'a Seen)>,
    /// Labelled, and not run.
    pub others: Vec<&'a Row>,
    pub tried: Vec<&'a str>,
    pub neighbours: &'a str,
}

pub fn candidates(
    desk: &AuthorSession<'_>,
    round: usize,
    briefing: &Briefing<'_>,
) -> Result<Vec<Candidate>, Stop> {
    #[derive(Deserialize)]
    struct Reply {
        candidates: Vec<Candidate>,
    }
    let asking = Asking {
        step: &format!("proposing descriptions for round {round}"),
        instructions: include_str!("propose.txt"),
        material: briefing.blocks(),
        schema: object([(
            "candidates",
            list(object([("idea", text()), ("description", text())])),
        )]),
    };
    desk.ask(&asking, |Reply { candidates }, faults| {
        let mut usable: Vec<Candidate> = Vec::new();
        for (number, candidate) in (1..).zip(candidates) {
            let description = one_line(&candidate.description);
            match briefing.text_with(desk, &description) {
                Ok(_) if usable.iter().any(|other| other.description == description) => {}
                Ok(text) => usable.push(Candidate {
                    description,
                    idea: one_line(&candidate.idea),
                    text,
                }),
                Err(why) => faults.push(format!("candidate {number}: {why}")),
            }
        }
        usable.truncate(CANDIDATES);
        faults.extend(
            (usable.is_empty() && faults.is_empty()).then(|| "it holds no candidate".to_owned()),
        );
        (!usable.is_empty()).then_some(usable)
    })
}

impl Briefing<'_> {
    fn blocks(&self) -> String {
        let request = |row: &Row| shorten(&one_line(&row.case.prompt), 600);
        let results = |title, fires: bool, fired: bool| {
            let own = self
                .results
                .iter()
                .filter(|(row, seen)| (row.fires, seen.fired) == (fires, fired));
            let line = |(row, seen): &(&Row, &Seen)| {
                let rival = seen
                    .rival
                    .as_ref()
                    .map(|rival| format!(" [{rival} fired]"))
                    .unwrap_or_default();
                format!("{}{rival}\n", request(row))
            };
            blocks::write(title, &String::from_iter(own.map(line)))
        };
        let others = |title, fires: bool| {
            let own = self
                .others
                .iter()
                .filter(|row| row.fires == fires)
                .take(UNMEASURED_SHOWN / 2);
            blocks::write(
                title,
                &String::from_iter(own.map(|row| request(row) + "\n")),
            )
        };
        [
            self.neighbours.to_owned(),
            blocks::write("description to improve", self.description),
            results("should fire, and was missed", true, false),
            results("should stay quiet, and fired", false, true),
            results("should fire, and did", true, true),
            results("should stay quiet, and did", false, false),
            others("should fire, not run", true),
            others("should stay quiet, not run", false),
            blocks::write(
                "descriptions that were tried and did no better",
                &self.tried.join("\n"),
            ),
        ]
        .concat()
    }

    fn text_with(&self, desk: &AuthorSession<'_>, description: &str) -> Result<String, String> {
        let requests = self
            .results
            .iter()
            .map(|(row, _)| *row)
            .chain(self.others.iter().copied());
        let length = description.chars().count();
        if length > MOST_CHARACTERS {
            return Err(format!(
                "it has {length} characters, and the limit is {MOST_CHARACTERS}"
            ));
        } else if description.contains(['<', '>']) || description.contains(char::is_control) {
            return Err("it holds an angle bracket or a control character".into());
        } else if description == one_line(self.description) || self.tried.contains(&description) {
            return Err("it has been tried".into());
        }
        let requests = requests.map(|row| row.case.prompt.as_str());
        if let Some(run) = copied(description, requests, &desk.skill.description, COPIED_WORDS) {
            return Err(format!("it copies \"{run}\" from a request"));
        }
        let text = skilltrial_formats::with_description(&desk.skill.text, description)?;
        desk.new_faults(&text)
            .into_iter()
            .next()
            .map_or(Ok(text), Err)
    }
}
