//! The descriptions that the agent cut or left out of a listing with neighbours.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use skilltrial_core::{Listed, Rehearsal};

/// What the rehearsals of one arm showed of the skills that it installs.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Crowding {
    pub arm: String,
    pub installed: usize,
    /// Listed with part of their description.
    pub cut: BTreeSet<String>,
    pub name_only: BTreeSet<String>,
    pub unlisted: BTreeSet<String>,
}

impl Crowding {
    /// One for each arm in which some description is not whole.
    pub fn of(rehearsals: &[Rehearsal]) -> Vec<Self> {
        let mut arms = BTreeMap::<_, (Self, BTreeSet<_>)>::new();
        for rehearsal in rehearsals.iter().filter(|it| !it.neighbours.is_empty()) {
            let (arm, installed) = arms.entry(&rehearsal.arm).or_default();
            // A skill under test that is absent is a baseline's, or has stopped the run.
            let tested = rehearsal
                .offers
                .iter()
                .filter(|offer| offer.listed != Listed::Absent);
            for offer in tested.chain(&rehearsal.neighbours) {
                installed.insert(&offer.skill);
                match offer.listed {
                    Listed::InFull => continue,
                    Listed::InPart => &mut arm.cut,
                    Listed::NameOnly => &mut arm.name_only,
                    Listed::Absent => &mut arm.unlisted,
                }
                .insert(offer.skill.clone());
            }
        }
        let arms = arms.into_iter().map(|(arm, (it, installed))| Self {
            arm: arm.clone(),
            installed: installed.len(),
            ..it
        });
        arms.filter(|it| it.cut.len() + it.name_only.len() + it.unlisted.len() > 0)
            .collect()
    }
}
