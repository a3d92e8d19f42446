//! Pairs of skills of which one fires on the other's requests.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::Serialize;

use super::{chosen, meant_for};
use crate::trials::ArmTrials;

/// Counts trials of the requests meant for either skill.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Overlap {
    pub skills: [String; 2],
    /// How often each fired on the other's request, and the other did not.
    pub took: [usize; 2],
    /// How often both fired on a request meant for one.
    pub together: usize,
}

pub(super) fn overlaps(group: &[&ArmTrials]) -> Vec<Overlap> {
    let mut pairs = BTreeMap::<[&str; 2], ([usize; 2], usize)>::new();
    for case in group.iter().flat_map(|arm| &arm.cases) {
        let wanted = meant_for(case.case);
        for fired in case.trials.iter().filter_map(chosen) {
            let meetings = fired
                .difference(&wanted)
                .flat_map(|rival| wanted.iter().map(move |owner| (*rival, *owner)));
            for (rival, owner) in meetings {
                let ([first, second], together) = pairs
                    .entry([rival.min(owner), rival.max(owner)])
                    .or_default();
                let taken = if rival < owner { first } else { second };
                *if fired.contains(owner) {
                    together
                } else {
                    taken
                } += 1;
            }
        }
    }
    let overlaps = pairs.into_iter().map(|(skills, (took, together))| Overlap {
        skills: skills.map(String::from),
        took,
        together,
    });
    let mut overlaps: Vec<_> = overlaps.collect();
    overlaps.sort_by_key(|it| Reverse(it.took.iter().sum::<usize>() + it.together));
    overlaps
}
