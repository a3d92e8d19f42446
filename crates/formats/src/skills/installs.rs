//! Questions about the skills that a list of installs offers.

use std::sync::Arc;

use skilltrial_core::{Install, Skill, without_plugin};

pub fn offered(installs: &[Install]) -> impl Iterator<Item = &Arc<Skill>> {
    installs.iter().flat_map(Install::skills)
}

/// The skill, if exactly one is offered.
pub fn only_skill(installs: &[Install]) -> Option<Arc<Skill>> {
    let mut skills = offered(installs);
    match (skills.next(), skills.next()) {
        (Some(only), None) => Some(Arc::clone(only)),
        _ => None,
    }
}

/// A skill's name without the slash or plugin prefix that it may be called with.
pub fn bare_name(name: &str) -> &str {
    without_plugin(name.trim().trim_start_matches('/'))
}
