//! Finds requests with nearly the same keywords by MinHash, without comparing every pair.

use super::prompt::{CasePrompt, Term, hash};

/// The share of their keywords that two similar requests have in common.
const SIMILAR: f64 = 0.8;
/// Shorter requests have too few keywords to tell.
const MIN_TERMS: usize = 4;
/// A pair at the threshold shares one of ten bands of three hashes 999 times in 1,000.
const BANDS: u64 = 10;
const HASHES_PER_BAND: usize = 3;
/// How many others in its band a request is compared with, which keeps a crowded band linear.
const NEIGHBOURS: usize = 4;

/// A request that is no exact copy of an earlier one.
pub struct DistinctPrompt<'a> {
    request: &'a CasePrompt<'a>,
    /// A hash of the case's files and expectations. Only requests of one class are compared.
    class: u64,
    /// Its keywords, sorted and each once.
    terms: Vec<Term>,
}

impl<'a> DistinctPrompt<'a> {
    /// `None` if the request is too short to compare.
    pub fn new(request: &'a CasePrompt<'a>, class: u64) -> Option<Self> {
        let mut terms = request.terms.clone();
        terms.sort_unstable();
        terms.dedup();
        if terms.len() < MIN_TERMS {
            return None;
        }
        Some(Self {
            request,
            class,
            terms,
        })
    }

    fn band_key(&self, orders: [u64; HASHES_PER_BAND]) -> u64 {
        let least =
            orders.map(|order| self.terms.iter().map(|term| term.wrapping_mul(order)).min());
        hash((self.class, least))
    }

    fn is_similar_to(&self, other: &Self) -> bool {
        let is_shared = |term: &&Term| other.terms.binary_search(term).is_ok();
        let shared = self.terms.iter().filter(is_shared).count();
        let in_either = self.terms.len() + other.terms.len() - shared;
        shared as f64 >= SIMILAR * in_either as f64
    }
}

/// Each request that is much like an earlier one, with that one.
pub fn similar_pairs<'a>(
    all: &[DistinctPrompt<'a>],
) -> Vec<(&'a CasePrompt<'a>, &'a CasePrompt<'a>)> {
    let mut similar_to: Vec<Option<usize>> = vec![None; all.len()];
    for band in 0..BANDS {
        // Terms are hashes already, so an odd multiplier is enough to order them afresh.
        let orders = std::array::from_fn(|row| hash((band, row)) | 1);
        let mut keyed = Vec::new();
        for (index, prompt) in all.iter().enumerate() {
            if similar_to[index].is_none() {
                keyed.push((prompt.band_key(orders), index));
            }
        }
        keyed.sort_unstable();
        for bucket in keyed.chunk_by(|(one, _), (other, _)| one == other) {
            for (position, &(_, index)) in bucket.iter().enumerate() {
                let earlier = bucket[..position].iter().rev().take(NEIGHBOURS);
                similar_to[index] = earlier
                    .map(|(_, other)| *other)
                    .find(|other| all[index].is_similar_to(&all[*other]));
            }
        }
    }
    all.iter()
        .zip(similar_to)
        .filter_map(|(later, earlier)| Some((later.request, all[earlier?].request)))
        .collect()
}
