//! The trials of the search. A race runs one round's candidates in heats, each on a part of the
//! requests, and after each heat only those that are ahead go on.

use serde::Serialize;
use skilltrial_core::text::count;
use skilltrial_history::StoredRun;

use super::propose::Candidate;
use super::requests::{LabelledRequest, MeasuredRequest, TriggerResult, TriggerSuites, alternate};
use crate::error::AuthorError;
use crate::session::AuthorSession;
use crate::session::trials::{TrialBatch, is_mostly_measured};
use crate::session::versions::SkillVersion;

/// The search's trials are shared out so as to last for this many rounds.
pub const USUAL_ROUNDS: usize = 2;
const HEATS: usize = 3;
/// At most this many sets of requests are run on the current description to find its failures.
const MOST_FIRST_RUNS: usize = 5;

/// How many requests a race has. Measuring the current description takes that many trials, and a
/// round at most twice as many.
pub fn race_size(search_trials: usize) -> usize {
    (search_trials / (1 + 2 * USUAL_ROUNDS)).max(HEATS)
}

/// Runs the search's trials, and keeps them within their number.
pub struct Racer<'a, 's> {
    session: &'a AuthorSession<'s>,
    suites: &'a TriggerSuites,
    most_trials: usize,
    pub trials_paid: usize,
}

/// A candidate, and how it did against the best description before it.
#[derive(Serialize)]
pub struct Entrant {
    #[serde(flatten)]
    pub candidate: Candidate,
    /// How many requests only this candidate got right.
    pub fixed: usize,
    /// How many requests only the best description got right.
    pub broke: usize,
    pub tried_on: usize,
    /// A neighbour that fired alone on a near-miss where this candidate fires.
    pub takes_from: Option<String>,
    pub won: bool,
    /// The name of its arm.
    #[serde(skip)]
    version_name: String,
    /// Its results, each with the position of its request in the race.
    #[serde(skip)]
    results: Vec<(usize, TriggerResult)>,
}

impl<'a, 's> Racer<'a, 's> {
    pub fn new(
        session: &'a AuthorSession<'s>,
        suites: &'a TriggerSuites,
        most_trials: usize,
    ) -> Self {
        Self {
            session,
            suites,
            most_trials,
            trials_paid: 0,
        }
    }

    pub fn trials_left(&self) -> usize {
        self.most_trials.saturating_sub(self.trials_paid)
    }

    /// Runs the current description until it has failed often enough to fill a first heat, and
    /// returns the requests to race on.
    pub fn measure_current<'r>(
        &mut self,
        pool: &'r [LabelledRequest],
    ) -> Result<Vec<MeasuredRequest<'r>>, AuthorError> {
        let size = race_size(self.most_trials);
        let mut measured: Vec<MeasuredRequest<'_>> = Vec::new();
        for requests in pool.chunks(size).take(MOST_FIRST_RUNS) {
            let failures = measured
                .iter()
                .filter(|measured| !measured.is_right())
                .count();
            let has_enough_failures = 2 * HEATS * failures >= size;
            // Trials are kept back for a whole round. While nothing has failed there may be no
            // round at all, so only enough for one candidate are.
            let reserve = if failures == 0 { size } else { 2 * size };
            let is_affordable = self.trials_left() >= requests.len() + reserve;
            if !measured.is_empty() && (has_enough_failures || !is_affordable) {
                break;
            }
            let step = if measured.is_empty() {
                "measuring the current description"
            } else {
                "looking for its failures on more requests"
            };
            let run = self.run(step, requests, &[])?;
            for request in requests {
                if let Some(result) = self.suites.results(&run, None, request).pop() {
                    measured.push(MeasuredRequest { request, result });
                }
            }
        }
        let mut measured = alternate(measured, |measured| !measured.is_right());
        measured.truncate(size);
        Ok(measured)
    }

    /// Races the candidates against the results in `best`. If one wins, its own results replace
    /// those.
    pub fn race(
        &mut self,
        round: usize,
        candidates: Vec<Candidate>,
        best: &mut Vec<MeasuredRequest<'_>>,
    ) -> Result<Vec<Entrant>, AuthorError> {
        *best = in_heat_order(std::mem::take(best));
        let mut entrants = Vec::new();
        for (number, candidate) in (1..).zip(candidates) {
            entrants.push(Entrant::new(
                format!("candidate-{round}.{number}"),
                candidate,
            ));
        }
        let mut running = Vec::from_iter(&mut entrants);
        let heat_size = best.len().div_ceil(HEATS).max(1);
        for (heats_run, heat) in best.chunks(heat_size).enumerate() {
            let first_position = heats_run * heat_size;
            // Enough trials must be left over for the leader to finish the race.
            let later_requests = best.len() - first_position - heat.len();
            let affordable = self.trials_left().saturating_sub(later_requests) / heat.len();
            running.truncate(affordable.min(HEATS - heats_run));
            if running.is_empty() {
                break;
            }
            self.run_heat(round, &mut running, heat, first_position)?;
            keep_leaders(&mut running);
        }
        if let Some(winner) = running.first_mut() {
            winner.won = true;
            // A request on which the winner was not measured says nothing about it, and is dropped.
            let measured = winner.results.iter().filter_map(|(position, result)| {
                Some(MeasuredRequest {
                    request: best.get(*position)?.request,
                    result: result.clone(),
                })
            });
            *best = measured.collect();
        }
        Ok(entrants)
    }

    fn run_heat(
        &mut self,
        round: usize,
        running: &mut [&mut Entrant],
        heat: &[MeasuredRequest<'_>],
        first_position: usize,
    ) -> Result<(), AuthorError> {
        let step = format!(
            "round {round}: {} on {}",
            count(running.len(), "candidate"),
            count(heat.len(), "request")
        );
        let versions = Vec::from_iter(running.iter().map(|entrant| entrant.version()));
        let run = self.run(&step, heat.iter().map(|best| best.request), &versions)?;
        for entrant in running {
            for (position, best) in (first_position..).zip(heat) {
                for result in self
                    .suites
                    .results(&run, Some(&entrant.version_name), best.request)
                {
                    entrant.record(position, best, result);
                }
            }
        }
        Ok(())
    }

    fn run<'r>(
        &mut self,
        step: &str,
        requests: impl IntoIterator<Item = &'r LabelledRequest>,
        versions: &[SkillVersion],
    ) -> Result<StoredRun, AuthorError> {
        let batch = TrialBatch {
            suites: self.suites.with_requests(requests),
            versions,
            repeats: Some(1),
            decides_verdict: false,
            round: None,
        };
        let run = self.session.run(step, &batch)?;
        self.trials_paid += run.results.iter().filter(|result| !result.reused).count();
        if !is_mostly_measured(&run) {
            let trials = run.summary().trials;
            let detail = format!(
                "only {} of {} trials were measured, too few to search on",
                trials.measured, trials.planned
            );
            return Err(AuthorError::too_few_measured(&run, detail));
        }
        Ok(run)
    }
}

impl Entrant {
    fn new(version_name: String, candidate: Candidate) -> Self {
        Self {
            candidate,
            fixed: 0,
            broke: 0,
            tried_on: 0,
            takes_from: None,
            won: false,
            version_name,
            results: Vec::new(),
        }
    }

    fn version(&self) -> SkillVersion {
        SkillVersion::new(&self.version_name, &self.candidate.skill_text)
    }

    fn lead(&self) -> isize {
        self.fixed.cast_signed() - self.broke.cast_signed()
    }

    fn record(&mut self, position: usize, best: &MeasuredRequest<'_>, result: TriggerResult) {
        self.tried_on += 1;
        let is_right = result.fired == best.request.should_fire;
        if is_right && !best.is_right() {
            self.fixed += 1;
        } else if !is_right && best.is_right() {
            self.broke += 1;
            if result.fired && self.takes_from.is_none() {
                self.takes_from.clone_from(&best.result.rival);
            }
        }
        self.results.push((position, result));
    }
}

/// Orders the requests so that each heat has failures to fix and successes to break. Among the
/// successes near-misses come first, since they are the first to break when a description widens.
fn in_heat_order(requests: Vec<MeasuredRequest<'_>>) -> Vec<MeasuredRequest<'_>> {
    let (right, wrong) = requests.into_iter().partition(MeasuredRequest::is_right);
    let mut ordered = alternate(wrong, |measured| measured.request.should_fire);
    ordered.extend(alternate(right, |measured| !measured.request.should_fire));
    alternate(ordered, |measured| !measured.is_right())
}

/// Keeps those that are ahead of the best description, take from no neighbour, and are within one
/// request of the leader. The leader comes first; in a tie, that is the shorter description.
fn keep_leaders(running: &mut Vec<&mut Entrant>) {
    running.retain(|entrant| entrant.lead() > 0 && entrant.takes_from.is_none());
    running.sort_by_key(|entrant| (-entrant.lead(), entrant.candidate.description.len()));
    let best_lead = running.first().map_or(0, |leader| leader.lead());
    running.retain(|entrant| entrant.lead() + 1 >= best_lead);
}
