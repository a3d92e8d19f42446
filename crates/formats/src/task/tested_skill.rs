//! Which of the skills that a task installs it is testing.

use std::collections::BTreeSet;
use std::sync::Arc;

use skilltrial_core::{Case, Install, Rule, Skill};

use crate::reader::Reader;
use crate::skills;

/// The first of these that is installed: the skill given by `--skill`, the only one that checks
/// expect to fire, the only one that checks name, and the only one there is.
pub fn find(cases: &[Case], installs: &[Install], reader: &Reader) -> Option<Arc<Skill>> {
    let installed = |name: &str| {
        skills::offered(installs)
            .find(|skill| skill.name == name)
            .cloned()
    };
    if let Some(skill) = reader
        .given_skill()
        .and_then(|given| installed(&given.name))
    {
        return Some(skill);
    }

    let mut named = BTreeSet::new();
    let mut expected_to_fire = BTreeSet::new();
    for check in cases.iter().flat_map(|case| &case.checks) {
        if let Rule::SkillTriggered { skill, expected } = &check.rule {
            named.insert(skill);
            if *expected {
                expected_to_fire.insert(skill);
            }
        }
    }
    for names in [expected_to_fire, named] {
        if names.len() == 1
            && let Some(skill) = names.first().and_then(|name| installed(name))
        {
            return Some(skill);
        }
    }
    skills::only_skill(installs)
}
