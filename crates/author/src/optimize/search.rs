//! The search: rounds of candidates that race over the same requests, within a number of trials.
//!
//! Each request is run once, so a round's winner may owe its win to luck. That is why no figure
//! from here is a verdict.

use serde::Serialize;
use skilltrial_core::text::{count, shorten};
use skilltrial_core::{Code, Problem};

use super::propose::{self, Candidate, ProposerInput};
use super::race::{Entrant, Racer};
use super::requests::{LabelledRequest, MeasuredRequest, TriggerSuites};
use crate::error::AuthorError;
use crate::session::AuthorSession;
use crate::session::neighbours::neighbours_block;

const MOST_ROUNDS: usize = 8;
/// The search gives up after this many rounds in a row without a winner.
const MOST_ROUNDS_WITHOUT_WINNER: usize = 2;

#[derive(Serialize)]
pub struct DescriptionSearch {
    /// How many requests the candidates raced over.
    requests: usize,
    /// How many of them the current description got right.
    right: usize,
    trials: usize,
    rounds: Vec<Vec<Entrant>>,
    /// Why the search went no further.
    pub ended: &'static str,
}

impl DescriptionSearch {
    /// Searches on some of the requests in `pool`, in at most `most_trials` paid trials.
    pub fn run(
        session: &AuthorSession<'_>,
        suites: &TriggerSuites,
        pool: &[LabelledRequest],
        most_trials: usize,
    ) -> Result<Self, AuthorError> {
        let mut racer = Racer::new(session, suites, most_trials);
        // These are the requests of the races, with the results of the best description so far.
        let mut best = racer.measure_current(pool)?;
        let mut search = Self {
            requests: best.len(),
            right: best.iter().filter(|measured| measured.is_right()).count(),
            trials: 0,
            rounds: Vec::new(),
            ended: "",
        };
        let neighbours_block = neighbours_block(&suites.neighbours(session));
        search.ended = loop {
            if let Some(reason) = search.reason_to_end(&best, racer.trials_left()) {
                break reason;
            }
            let is_raced = |request| {
                best.iter()
                    .any(|raced| std::ptr::eq(raced.request, request))
            };
            let input = ProposerInput {
                description: search
                    .finalist()
                    .map_or(&session.skill.description, |winner| &winner.description),
                results: &best,
                not_run: pool.iter().filter(|request| !is_raced(*request)).collect(),
                tried: search.losing_descriptions(),
                neighbours_block: &neighbours_block,
            };
            let round = search.rounds.len() + 1;
            let candidates = match propose::candidates(session, round, &input) {
                Err(AuthorError::UnusableReply(why)) if round > 1 => {
                    session.report(Problem::warning(Code::UnusableReply, why));
                    break "the model had no further candidate";
                }
                candidates => candidates?,
            };
            search
                .rounds
                .push(racer.race(round, candidates, &mut best)?);
        };
        search.trials = racer.trials_paid;
        Ok(search)
    }

    /// The last winner, which beat all those before it.
    pub fn finalist(&self) -> Option<&Candidate> {
        let winner = self.rounds.iter().flatten().rfind(|entrant| entrant.won)?;
        Some(&winner.candidate)
    }

    pub fn lines(&self) -> Vec<String> {
        let requests = count(self.requests, "request");
        let trials = count(self.trials, "trial");
        let mut lines = vec![
            format!("Search   {trials}; {}", self.ended),
            format!(
                "  current  right on {} of the {requests} chosen for the race, failures first",
                self.right
            ),
        ];
        for (round, entrants) in (1..).zip(&self.rounds) {
            lines.extend(entrants.iter().map(|entrant| entrant_line(round, entrant)));
        }
        if !self.rounds.is_empty() {
            let rule =
                "  those ahead go on to more requests; in a tie, the shorter description does";
            lines.push(rule.to_owned());
        }
        lines
    }

    fn losing_descriptions(&self) -> Vec<&str> {
        let losers = self.rounds.iter().flatten().filter(|entrant| !entrant.won);
        losers
            .map(|entrant| entrant.candidate.description.as_str())
            .collect()
    }

    fn reason_to_end(
        &self,
        best: &[MeasuredRequest<'_>],
        trials_left: usize,
    ) -> Option<&'static str> {
        let is_all_right = best.iter().all(MeasuredRequest::is_right);
        let rounds_without_winner = self
            .rounds
            .iter()
            .rev()
            .take_while(|round| !round.iter().any(|entrant| entrant.won))
            .count();
        if is_all_right && self.rounds.is_empty() {
            Some("the description got every request of the search right")
        } else if is_all_right {
            Some("no failure was left")
        } else if rounds_without_winner >= MOST_ROUNDS_WITHOUT_WINNER {
            Some("no candidate did better for two rounds")
        } else if trials_left < best.len() || self.rounds.len() >= MOST_ROUNDS {
            Some("the search used up its trials")
        } else {
            None
        }
    }
}

fn entrant_line(round: usize, entrant: &Entrant) -> String {
    let fate = if entrant.won { "kept" } else { "dropped" };
    let score = format!(
        "fixed {}, broke {} of {:<3}",
        entrant.fixed, entrant.broke, entrant.tried_on
    );
    let idea = shorten(&entrant.candidate.idea, 60);
    let mut line = format!("  round {round}  {fate:<8} {score} {idea}");
    if let Some(rival) = &entrant.takes_from {
        line += &format!(" (takes from {rival})");
    }
    line
}
