//! Turns repeated answers into one grade.

use skilltrial_core::text::count;
use skilltrial_core::{Grader, Outcome, Unmeasured};

use super::reply::unusable;
use super::session::JudgeSession;

#[derive(Clone)]
pub struct Vote {
    pub held: bool,
    pub score: f64,
    pub evidence: String,
}

pub type VoteResult = Result<Vote, Unmeasured>;

/// The votes of the side that has more than half of `vote_count`. A failed or missing vote counts
/// for neither side, since it could have gone either way.
pub fn majority(votes: &[VoteResult], vote_count: u32) -> Option<Vec<&Vote>> {
    let side = |held| {
        votes
            .iter()
            .flatten()
            .filter(|vote| vote.held == held)
            .collect::<Vec<_>>()
    };
    [true, false]
        .into_iter()
        .map(side)
        .find(|votes| votes.len() * 2 > vote_count as usize)
}

impl JudgeSession<'_> {
    /// Gives the median score of the majority. Without a majority the check is unmeasured.
    pub(super) fn tally(
        &self,
        votes: &[VoteResult],
        vote_count: u32,
        is_blind: bool,
    ) -> (Grader, Outcome) {
        let mut winning = majority(votes, vote_count).unwrap_or_default();
        winning.sort_by(|a, b| a.score.total_cmp(&b.score));
        let outcome = match winning.get(winning.len().saturating_sub(1) / 2) {
            Some(vote) => Outcome::scored(vote.score, vote.evidence.as_str()),
            None => Outcome::Unmeasured(why_no_majority(votes)),
        };
        let model = self.model.clone().unwrap_or_default();
        (
            Grader::Judge {
                model,
                votes: votes.len() as u32,
                agreeing: winning.len() as u32,
                blind: Some(is_blind),
            },
            outcome,
        )
    }
}

fn why_no_majority(votes: &[VoteResult]) -> Unmeasured {
    if let Some(last_fault) = votes.iter().rev().find_map(|vote| vote.as_ref().err()) {
        return last_fault.clone();
    }
    unusable(format!(
        "the judge's {} were tied",
        count(votes.len(), "vote")
    ))
}
