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

/// The pairs that were confused most often come first.
pub(super) fn overlaps(group: &[&ArmTrials]) -> Vec<Overlap> {
    let mut pairs = BTreeMap::new();
    for case in group.iter().flat_map(|arm| &arm.cases) {
        let owners = meant_for(case.case);
        for fired in case.trials.iter().filter_map(chosen) {
            for rival in fired
                .iter()
                .filter(|skill| !owners.contains(skill.as_str()))
            {
                for &owner in &owners {
                    let mut skills = [rival.clone(), owner.to_owned()];
                    skills.sort();
                    let overlap = pairs.entry(skills.clone()).or_insert(Overlap {
                        skills,
                        took: [0, 0],
                        together: 0,
                    });
                    if fired.contains(owner) {
                        overlap.together += 1;
                    } else if overlap.skills[0] == *rival {
                        overlap.took[0] += 1;
                    } else {
                        overlap.took[1] += 1;
                    }
                }
            }
        }
    }
    let mut overlaps = Vec::from_iter(pairs.into_values());
    overlaps.sort_by_key(|overlap| Reverse(overlap.took.iter().sum::<usize>() + overlap.together));
    overlaps
}
