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
        for rehearsal in rehearsals
            .iter()
            .filter(|rehearsal| !rehearsal.neighbours.is_empty())
        {
            let (arm, installed) = arms.entry(&rehearsal.arm).or_default();
            // A skill under test that is absent is a baseline's, or has stopped the run.
            let tested = rehearsal
                .offers
                .iter()
                .filter(|offer| offer.listed != Listed::Absent);
            for offer in tested.chain(&rehearsal.neighbours) {
                installed.insert(&offer.skill);
                let skills = match offer.listed {
                    Listed::InFull => continue,
                    Listed::InPart => &mut arm.cut,
                    Listed::NameOnly => &mut arm.name_only,
                    Listed::Absent => &mut arm.unlisted,
                };
                skills.insert(offer.skill.clone());
            }
        }
        let mut crowded = Vec::new();
        for (arm, (mut crowding, installed)) in arms {
            if crowding.cut.is_empty()
                && crowding.name_only.is_empty()
                && crowding.unlisted.is_empty()
            {
                continue;
            }
            crowding.arm = arm.clone();
            crowding.installed = installed.len();
            crowded.push(crowding);
        }
        crowded
    }
}
