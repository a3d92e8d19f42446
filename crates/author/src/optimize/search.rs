//! The search: rounds of candidates that race over the same requests, within a number of trials.
//!
//! Each request is run once, so a round's winner may be luck. That is why no figure from here is a verdict.

use serde::Serialize;
use skilltrial_core::text::{count, shorten};
use skilltrial_core::{Cause, Code, Problem, Unmeasured};
use skilltrial_engine::Finished;

use super::propose::{self, Briefing, Candidate};
use super::rows::{Row, Rows, Seen, alternate};
use crate::desk::{AuthorSession, Batch, Version, is_mostly_measured};
use crate::outcome::Stop;

pub const USUAL_ROUNDS: usize = 2;
const MOST_ROUNDS: usize = 8;
/// After so many rounds in a row without a winner, the signal is flat.
const FLAT_ROUNDS: usize = 2;
/// A race runs in this many heats, and after each fewer candidates go on.
const HEATS: usize = 3;
/// How many sets of requests are run on the current description in order to find its failures.
const MOST_LOOKS: usize = 5;

/// How many requests a race has. Measuring the current description takes that many trials, and a round at
/// most twice as many.
pub fn width(trials: usize) -> usize {
    (trials / (1 + 2 * USUAL_ROUNDS)).max(HEATS)
}

#[derive(Serialize)]
pub struct Search {
    /// How many requests the candidates raced over, and how many of them the current description got right.
    requests: usize,
    right: usize,
    trials: usize,
    rounds: Vec<Vec<Entrant>>,
    /// Why it went no further.
    pub ended: String,
}

#[derive(Serialize)]
struct Entrant {
    #[serde(flatten)]
    candidate: Candidate,
    /// Against the best description so far, on the requests where both were measured.
    fixed: usize,
    broke: usize,
    tried_on: usize,
    takes_from: Option<String>,
    won: bool,
    /// By position in the course.
    #[serde(skip)]
    seen: Vec<(usize, Seen)>,
}

/// The requests of the races, each with what the best description so far did.
type Course<'r> = Vec<(&'r Row, Seen)>;

struct Track<'a, 'd> {
    desk: &'a AuthorSession<'d>,
    rows: &'a Rows,
    budget: usize,
    spent: usize,
}

fn is_right((row, seen): &(&Row, Seen)) -> bool {
    row.fires == seen.fired
}

impl Search {
    pub fn run(
        desk: &AuthorSession<'_>,
        rows: &Rows,
        pool: &[Row],
        budget: usize,
    ) -> Result<Self, Stop> {
        let mut track = Track {
            desk,
            rows,
            budget,
            spent: 0,
        };
        let mut course = track.find_failures(pool)?;
        let right = course.iter().filter(|it| is_right(it)).count();
        let mut search = Self {
            requests: course.len(),
            right,
            trials: 0,
            rounds: Vec::new(),
            ended: String::new(),
        };
        let neighbours = desk.neighbours_block(&rows.neighbours(desk));
        search.ended = loop {
            if let Some(why) = search.reason_to_end(&course, track.left()) {
                break why.to_owned();
            }
            let losers = search
                .rounds
                .iter()
                .flatten()
                .filter(|entrant| !entrant.won);
            let briefing = Briefing {
                description: search
                    .finalist()
                    .map_or(&desk.skill.description, |best| &best.description),
                results: course.iter().map(|(row, seen)| (*row, seen)).collect(),
                others: pool
                    .iter()
                    .filter(|row| !course.iter().any(|(raced, _)| std::ptr::eq(*raced, *row)))
                    .collect(),
                tried: losers
                    .map(|entrant| entrant.candidate.description.as_str())
                    .collect(),
                neighbours: &neighbours,
            };
            let round = search.rounds.len() + 1;
            let candidates = match propose::candidates(desk, round, &briefing) {
                Err(Stop::Unusable(why)) if round > 1 => {
                    desk.report(Problem::warning(Code::UnusableReply, why));
                    break "the model had no further candidate".to_owned();
                }
                candidates => candidates?,
            };
            search
                .rounds
                .push(track.race(round, candidates, &mut course)?);
        };
        search.trials = track.spent;
        Ok(search)
    }

    fn reason_to_end(&self, course: &Course<'_>, trials_left: usize) -> Option<&'static str> {
        let flat = self
            .rounds
            .iter()
            .rev()
            .take_while(|round| !round.iter().any(|it| it.won))
            .count();
        if course.iter().all(is_right) {
            Some(if self.rounds.is_empty() {
                "the description got every request of the search right"
            } else {
                "no failure was left"
            })
        } else if flat >= FLAT_ROUNDS {
            Some("no candidate did better for two rounds")
        } else if trials_left < course.len() || self.rounds.len() >= MOST_ROUNDS {
            Some("the search used up its trials")
        } else {
            None
        }
    }

    /// The last winner, which beat all those before it.
    pub fn finalist(&self) -> Option<&Candidate> {
        self.rounds
            .iter()
            .flatten()
            .rfind(|entrant| entrant.won)
            .map(|entrant| &entrant.candidate)
    }

    pub fn lines(&self) -> Vec<String> {
        let head = format!(
            "Search   {}, {}; {}",
            count(self.requests, "request"),
            count(self.trials, "trial"),
            self.ended
        );
        let mut lines = vec![
            head,
            format!("  current  {} of {} right", self.right, self.requests),
        ];
        for (number, round) in (1..).zip(&self.rounds) {
            for Entrant {
                candidate,
                fixed,
                broke,
                tried_on,
                takes_from,
                won,
                ..
            } in round
            {
                let fate = if *won { "kept" } else { "dropped" };
                let taken = takes_from
                    .as_ref()
                    .map(|rival| format!(" (takes from {rival})"))
                    .unwrap_or_default();
                let idea = shorten(&candidate.idea, 60);
                lines.push(format!(
                    "  round {number}  {fate:<8} +{fixed} −{broke} on {tried_on:<3} {idea}{taken}"
                ));
            }
        }
        lines
    }
}

impl Entrant {
    fn lead(&self) -> isize {
        self.fixed.cast_signed() - self.broke.cast_signed()
    }

    fn record(&mut self, position: usize, (row, best): &(&Row, Seen), seen: Seen) {
        self.tried_on += 1;
        if seen.fired != best.fired {
            *(if seen.fired == row.fires {
                &mut self.fixed
            } else {
                &mut self.broke
            }) += 1;
            self.takes_from = self
                .takes_from
                .take()
                .or(best.rival.clone().filter(|_| seen.fired && !row.fires));
        }
        self.seen.push((position, seen));
    }
}

impl Track<'_, '_> {
    fn left(&self) -> usize {
        self.budget.saturating_sub(self.spent)
    }

    /// Runs the current description until it has failed often enough to fill a first heat.
    fn find_failures<'r>(&mut self, pool: &'r [Row]) -> Result<Course<'r>, Stop> {
        let (width, mut course) = (width(self.budget), Course::new());
        for rows in pool.chunks(width).take(MOST_LOOKS) {
            let failures = course.iter().filter(|it| !is_right(it)).count();
            // With no failure at all, there is no round to keep trials for but the last.
            let kept = if failures == 0 { width } else { 2 * width };
            if !course.is_empty()
                && (2 * HEATS * failures >= width || self.left() < rows.len() + kept)
            {
                break;
            }
            let run = self.run(
                "measuring the current description",
                &Vec::from_iter(rows),
                &[],
            )?;
            course.extend(
                rows.iter()
                    .filter_map(|row| Some((row, self.rows.seen(&run, None, row).pop()?))),
            );
        }
        let mut course = alternate(course, |it| !is_right(it));
        course.truncate(width);
        Ok(course)
    }

    /// If a candidate wins, the course then holds its results.
    fn race(
        &mut self,
        round: usize,
        candidates: Vec<Candidate>,
        course: &mut Course<'_>,
    ) -> Result<Vec<Entrant>, Stop> {
        // Each heat has failures to fix, and successes to break. Near-misses break first when a description widens.
        let (right, wrong): (Course<'_>, Course<'_>) =
            std::mem::take(course).into_iter().partition(is_right);
        let ordered = [
            alternate(wrong, |(row, _)| row.fires),
            alternate(right, |(row, _)| !row.fires),
        ]
        .concat();
        *course = alternate(ordered, |it| !is_right(it));
        let entrant = |candidate| Entrant {
            candidate,
            fixed: 0,
            broke: 0,
            tried_on: 0,
            takes_from: None,
            won: false,
            seen: Vec::new(),
        };
        let mut entrants = Vec::from_iter(candidates.into_iter().map(entrant));
        let mut running = Vec::from_iter((1..).zip(&mut entrants));
        let places = Vec::from_iter(course.iter().enumerate());
        let mut to_go = places.len();
        for (heat, places) in places
            .chunks(places.len().div_ceil(HEATS).max(1))
            .enumerate()
        {
            to_go -= places.len();
            // The leader must be able to finish within the budget.
            running.truncate((HEATS - heat).min(self.left().saturating_sub(to_go) / places.len()));
            if running.is_empty() {
                break;
            }
            let name = |number: usize| format!("candidate-{round}.{number}");
            let version = |(number, it): &(usize, &mut Entrant)| Version {
                name: name(*number),
                text: it.candidate.text.clone(),
            };
            let step = format!(
                "round {round}: {} on {}",
                count(running.len(), "candidate"),
                count(places.len(), "request")
            );
            let rows = Vec::from_iter(places.iter().map(|(_, (row, _))| *row));
            let run = self.run(&step, &rows, &Vec::from_iter(running.iter().map(version)))?;
            for (number, entrant) in &mut running {
                for (position, best) in places {
                    let seen = self.rows.seen(&run, Some(&name(*number)), best.0);
                    seen.into_iter()
                        .for_each(|seen| entrant.record(*position, best, seen));
                }
            }
            running.retain(|(_, entrant)| entrant.lead() > 0 && entrant.takes_from.is_none());
            running
                .sort_by_key(|(_, entrant)| (-entrant.lead(), entrant.candidate.description.len()));
            let best = running.first().map_or(0, |(_, leader)| leader.lead());
            running.retain(|(_, entrant)| entrant.lead() + 1 >= best);
        }
        if let Some((_, winner)) = running.into_iter().next() {
            winner.won = true;
            // A request on which it was not measured says nothing about it.
            *course = winner
                .seen
                .iter()
                .filter_map(|(position, seen)| Some((course.get(*position)?.0, seen.clone())))
                .collect();
        }
        Ok(entrants)
    }

    fn run(&mut self, step: &str, rows: &[&Row], versions: &[Version]) -> Result<Finished, Stop> {
        let batch = Batch {
            suites: self.rows.suites(rows.iter().copied()),
            versions,
            repeats: Some(1),
            decides: false,
        };
        let run = self.desk.run(step, &batch)?;
        self.spent += run.results.iter().filter(|result| !result.reused).count();
        if !is_mostly_measured(&run) {
            let summary = run.summary();
            let cause = summary
                .unmeasured
                .first()
                .map_or(Cause::CheckBroken, |gap| gap.cause);
            let (measured, planned) = (summary.trials.measured, summary.trials.planned);
            let detail =
                format!("only {measured} of {planned} trials were measured, too few to search on");
            return Err(Stop::Fault(Unmeasured::new(cause, detail)));
        }
        Ok(run)
    }
}
