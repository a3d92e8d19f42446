//! Tells a leaked password from the same word in its ordinary use.
//!
//! With `POSTGRES_PASSWORD=postgres`, masking every `postgres` would protect nothing, and would
//! change what judges and later checks read.

use serde::Serialize;
use skilltrial_agents::Policy;
use skilltrial_core::Isolation;

use crate::agent_cache::AgentCache;
use crate::select::Selection;

/// Stops masking a value of ordinary text if the skills or tests spell it out themselves, or if no
/// trial can have come by it. `isolation` is the weakest that the agent has.
pub(crate) fn spare<'a>(
    agents: &AgentCache<'_>,
    selection: &Selection,
    isolation: Isolation,
    policies: impl Iterator<Item = &'a Policy> + Clone,
) {
    agents.spare_ordinary_text(|value| {
        let is_out_of_reach = isolation == Isolation::Bubblewrap
            && policies.clone().all(|policy| withholds(policy, value))
            && !is_in_settings(value, selection, agents);
        is_out_of_reach || is_spelt_out(value, selection)
    });
}

fn withholds(policy: &Policy, value: &str) -> bool {
    // A container's image may have been built with the value.
    policy.isolation == Isolation::Bubblewrap && !holds(&policy.env, value)
}

/// Trials also get the proxy's address, and the variables that the agent's settings refer to.
fn is_in_settings(value: &str, selection: &Selection, agents: &AgentCache<'_>) -> bool {
    let mut variables = agents.host.variables().iter();
    variables.any(|(name, text)| name.to_uppercase().ends_with("_PROXY") && text.contains(value))
        || selection
            .with_variants()
            .any(|suite| holds(&suite.agent, value))
}

fn is_spelt_out(value: &str, selection: &Selection) -> bool {
    let mut skills = selection.skills.iter();
    let mut cases = selection.with_variants().flat_map(|suite| &suite.cases);
    skills.any(|skill| skill.text.contains(value))
        || cases.any(|case| holds(&(&case.prompt, &case.expected_output, &case.checks), value))
}

/// Ordinary text has nothing that JSON escapes.
fn holds(part: &impl Serialize, value: &str) -> bool {
    serde_json::to_string(part).is_ok_and(|json| json.contains(value))
}
