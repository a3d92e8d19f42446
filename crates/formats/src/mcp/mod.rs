//! The MCP servers that a trial is given: real ones as in `.mcp.json`, and mocks.

mod mocks;
mod servers;

use skilltrial_core::{Config, Suite};

pub use mocks::{Mocks, named_mocks};
pub use servers::servers;

/// Gives a suite the servers and mocks of `skilltrial.yaml`. Where names clash, the suite's own
/// entry wins, and otherwise a mock wins over a server.
pub fn add_configured(suite: &mut Suite, config: &Config) {
    let settings = config.for_skill(suite.skill.as_ref().map(|skill| skill.name.as_str()));
    let variants = suite
        .variants
        .iter_mut()
        .map(|variant| &mut variant.suite.agent);
    for agent in variants
        .chain([&mut suite.agent])
        .filter(|agent| !agent.absent)
    {
        for mock in &settings.mocks {
            if !agent.mcp_servers.contains_key(&mock.name)
                && agent.mocks.iter().all(|own| own.name != mock.name)
            {
                agent.mocks.push(mock.clone());
            }
        }
        for (name, server) in &settings.mcp_servers {
            agent
                .mcp_servers
                .entry(name.clone())
                .or_insert_with(|| server.clone());
        }
        agent
            .mcp_servers
            .retain(|name, _| agent.mocks.iter().all(|mock| mock.name != *name));
    }
}
