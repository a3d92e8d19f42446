//! Turns repeated answers into one grade.

use skilltrial_core::text::count;
use skilltrial_core::{Grader, Outcome, Unmeasured};

use super::Panel;
use super::reply::unusable;

#[derive(Clone)]
pub struct Vote {
    pub held: bool,
    pub score: f64,
    pub evidence: String,
}

pub type Ballot = Result<Vote, Unmeasured>;

/// The votes of the side that has more than half of `seats`. A spoilt or missing vote could have gone either way.
pub fn majority(ballots: &[Ballot], seats: u32) -> Option<Vec<&Vote>> {
    let side = |held| {
        ballots
            .iter()
            .flatten()
            .filter(|vote| vote.held == held)
            .collect::<Vec<_>>()
    };
    [true, false]
        .into_iter()
        .map(side)
        .find(|votes| votes.len() * 2 > seats as usize)
}

impl Panel<'_> {
    /// The middle score of the majority stands.
    pub(super) fn tally(&self, ballots: &[Ballot], seats: u32) -> (Grader, Outcome) {
        let mut winning = majority(ballots, seats).unwrap_or_default();
        winning.sort_by(|a, b| a.score.total_cmp(&b.score));
        let outcome = match winning.get(winning.len().saturating_sub(1) / 2) {
            Some(vote) => Outcome::scored(vote.score, vote.evidence.as_str()),
            None => Outcome::Unmeasured(
                match ballots
                    .iter()
                    .rev()
                    .find_map(|ballot| ballot.as_ref().err())
                {
                    Some(fault) => fault.clone(),
                    None => unusable(format!(
                        "the judge's {} were tied",
                        count(ballots.len(), "vote")
                    )),
                },
            ),
        };
        let model = self.model.clone().unwrap_or_default();
        (
            Grader::Judge {
                model,
                votes: ballots.len() as u32,
                agreeing: winning.len() as u32,
            },
            outcome,
        )
    }
}
