//! Which requests the search may use, and which are held out to confirm its finalist on.

use skilltrial_stats::sample::Generator;

use super::requests::{LabelledRequest, alternate, count_label, has_both_labels};
use crate::wording::{are_near_duplicates, distinctive_keywords};

/// How many requests a finalist is confirmed on.
pub const HELD_OUT: usize = 30;
/// If fewer requests would be left for the search, none is held out.
const FEWEST_SEARCHED: usize = 16;

pub struct RequestSplit {
    /// These are in random order, with the labels alternating.
    pub searched: Vec<LabelledRequest>,
    /// These are near-duplicates neither of a searched request nor of each other. There are
    /// [`HELD_OUT`] of them, or none if the suite cannot spare so many.
    pub held_out: Vec<LabelledRequest>,
}

impl RequestSplit {
    pub fn new(mut requests: Vec<LabelledRequest>, seed: u64) -> Self {
        Generator::new(seed).shuffle(&mut requests);
        let requests = alternate(requests, |request| request.should_fire);
        let keywords =
            distinctive_keywords(requests.iter().map(|request| request.case.prompt.as_str()));
        let mut left = Vec::from_iter(requests.iter().zip(&keywords));
        let mut held_out = Vec::new();
        while held_out.len() < HELD_OUT {
            // A third of each label always stays for the search.
            let can_spare = |label: &bool| {
                let remaining = count_label(left.iter().map(|(request, _)| *request), *label);
                3 * remaining.saturating_sub(1) >= count_label(&requests, *label)
            };
            let scarcer_label = count_label(&held_out, true) <= count_label(&held_out, false);
            let label = [scarcer_label, !scarcer_label].into_iter().find(can_spare);
            let next = left
                .iter()
                .rfind(|(request, _)| Some(request.should_fire) == label);
            let Some(&(request, own_keywords)) = next else {
                break;
            };
            left.retain(|(_, other)| !are_near_duplicates(own_keywords, other));
            held_out.push(request.clone());
        }
        let searched = left
            .into_iter()
            .map(|(request, _)| request.clone())
            .collect();
        let searched = alternate(searched, |request| request.should_fire);
        if held_out.len() == HELD_OUT
            && searched.len() >= FEWEST_SEARCHED
            && has_both_labels(&searched)
            && has_both_labels(&held_out)
        {
            Self { searched, held_out }
        } else {
            Self {
                searched: requests,
                held_out: Vec::new(),
            }
        }
    }
}
