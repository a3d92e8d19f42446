//! Asks for candidate descriptions, and refuses those that could not be used.

use serde::{Deserialize, Serialize};
use skilltrial_core::text::{one_line, shorten};
use skilltrial_grade::blocks;

use super::requests::{LabelledRequest, MeasuredRequest};
use crate::error::AuthorError;
use crate::schema::{list, object, text};
use crate::session::AuthorSession;
use crate::session::ask::AuthorQuestion;
use crate::wording::copied_passage;

const CANDIDATES_PER_ROUND: usize = 3;
/// The Agent Skills specification sets this limit on a description.
const MOST_CHARACTERS: usize = 1024;
/// The model is shown this many requests of each label that were not run.
const NOT_RUN_SHOWN: usize = 20;

#[derive(Clone, Serialize, Deserialize)]
pub struct Candidate {
    pub description: String,
    pub idea: String,
    /// The skill's file with that description.
    #[serde(skip)]
    pub skill_text: String,
}

#[derive(Deserialize)]
struct CandidatesReply {
    candidates: Vec<Candidate>,
}

/// What the model is told of the search so far. No held-out request is part of it.
pub struct ProposerInput<'a> {
    /// The best description so far.
    pub description: &'a str,
    /// How that description did.
    pub results: &'a [MeasuredRequest<'a>],
    /// The other requests that the search may use.
    pub not_run: Vec<&'a LabelledRequest>,
    /// Descriptions that did no better.
    pub tried: Vec<&'a str>,
    pub neighbours_block: &'a str,
}

pub fn candidates(
    session: &AuthorSession<'_>,
    round: usize,
    input: &ProposerInput<'_>,
) -> Result<Vec<Candidate>, AuthorError> {
    let candidate = object([("idea", text()), ("description", text())]);
    let question = AuthorQuestion {
        step: &format!("proposing descriptions for round {round}"),
        instructions: include_str!("propose.txt"),
        material: input.blocks(),
        schema: object([("candidates", list(candidate))]),
    };
    session.ask(&question, |CandidatesReply { candidates }, faults| {
        let mut usable: Vec<Candidate> = Vec::new();
        for (number, candidate) in (1..).zip(candidates) {
            let description = one_line(&candidate.description);
            if usable.iter().any(|other| other.description == description) {
                continue;
            }
            match input.validate(session, &description) {
                Ok(skill_text) => usable.push(Candidate {
                    description,
                    idea: one_line(&candidate.idea),
                    skill_text,
                }),
                Err(why) => faults.push(format!("candidate {number}: {why}")),
            }
        }
        usable.truncate(CANDIDATES_PER_ROUND);
        if usable.is_empty() && faults.is_empty() {
            faults.push("it holds no candidate".to_owned());
        }
        (!usable.is_empty()).then_some(usable)
    })
}

impl ProposerInput<'_> {
    fn blocks(&self) -> String {
        [
            self.neighbours_block.to_owned(),
            blocks::write("description to improve", self.description),
            blocks::write(
                "should fire, and was missed",
                &self.result_lines(true, false),
            ),
            blocks::write(
                "should stay quiet, and fired",
                &self.result_lines(false, true),
            ),
            blocks::write("should fire, and did", &self.result_lines(true, true)),
            blocks::write(
                "should stay quiet, and did",
                &self.result_lines(false, false),
            ),
            blocks::write("should fire, not run", &self.not_run_lines(true)),
            blocks::write("should stay quiet, not run", &self.not_run_lines(false)),
            blocks::write(
                "descriptions that were tried and did no better",
                &self.tried.join("\n"),
            ),
        ]
        .concat()
    }

    fn result_lines(&self, should_fire: bool, fired: bool) -> String {
        let mut lines = String::new();
        for MeasuredRequest { request, result } in self.results {
            if request.should_fire == should_fire && result.fired == fired {
                lines += &short_prompt(request);
                if let Some(rival) = &result.rival {
                    lines += &format!(" [{rival} fired]");
                }
                lines.push('\n');
            }
        }
        lines
    }

    fn not_run_lines(&self, should_fire: bool) -> String {
        self.not_run
            .iter()
            .filter(|request| request.should_fire == should_fire)
            .take(NOT_RUN_SHOWN)
            .map(|request| short_prompt(request) + "\n")
            .collect()
    }

    /// Returns the skill's file with this description, or why the description may not be tried.
    fn validate(&self, session: &AuthorSession<'_>, description: &str) -> Result<String, String> {
        let length = description.chars().count();
        if length > MOST_CHARACTERS {
            return Err(format!(
                "it has {length} characters, and the limit is {MOST_CHARACTERS}"
            ));
        }
        if description.contains(['<', '>']) || description.contains(char::is_control) {
            return Err("it holds an angle bracket or a control character".into());
        }
        if description == one_line(self.description) || self.tried.contains(&description) {
            return Err("it has been tried".into());
        }
        let prompts = self
            .results
            .iter()
            .map(|measured| measured.request)
            .chain(self.not_run.iter().copied())
            .map(|request| request.case.prompt.as_str());
        if let Some(passage) = copied_passage(description, prompts, &session.skill.description) {
            return Err(format!("it copies \"{passage}\" from a request"));
        }
        let skill_text = skilltrial_formats::with_description(&session.skill.text, description)?;
        match session.new_lint_faults(&skill_text).into_iter().next() {
            Some(fault) => Err(fault),
            None => Ok(skill_text),
        }
    }
}

fn short_prompt(request: &LabelledRequest) -> String {
    shorten(&one_line(&request.case.prompt), 600)
}
