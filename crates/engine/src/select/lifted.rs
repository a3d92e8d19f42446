//! What the project's files take away from the confinement, without the command line asking for it.

use std::collections::BTreeSet;

use skilltrial_agents::Host;
use skilltrial_core::{
    AgentSettings, Code, Container, ImageSource, Isolation, IsolationChoice, Problem, Suite,
};
use skilltrial_project::{Secret, secrets};

use super::Selection;
use crate::isolation;

impl Selection {
    /// A note of all that the files lift and pass on, which the user should see before it happens.
    pub fn lifted(&self, host: &Host) -> Option<Problem> {
        let mut lifts = BTreeSet::new();
        let mut variables = BTreeSet::new();
        for suite in self.with_variants() {
            lifts.extend(self.lifts_of(suite, host));
            variables.extend(passed_variables(suite, self, host));
        }
        let mut lifts = Vec::from_iter(lifts);
        if !variables.is_empty() {
            lifts.push(format!("pass on your {}", listed(&variables)));
        }
        if lifts.is_empty() {
            return None;
        }
        let message = format!("in a run, the project's files {}", lifts.join("; "));
        let remedy = "read skilltrial.yaml and the tests first if they are not your own";
        Some(Problem::note(Code::ConfinementLifted, message).remedy(remedy))
    }

    fn lifts_of(&self, suite: &Suite, host: &Host) -> Vec<String> {
        let flags = &self.request.flags;
        let settings = self.settings_for(suite);
        let choice = settings.isolation;
        let mut lifts = Vec::new();
        for path in &self.config_for(suite).needs.readable {
            lifts.push(format!("let trials read {}", path.display()));
        }
        for name in loader_variables(suite, self) {
            lifts.push(format!(
                "set {name}, which loads code outside the confinement"
            ));
        }
        if let Some(container) = &suite.agent.container
            && choice == IsolationChoice::Auto
        {
            if builds_with_secrets(container, host) {
                lifts.push("give a Dockerfile secrets of yours".to_owned());
            }
            for mount in &container.mounts {
                lifts.push(format!("mount {} in a container", mount.outside.display()));
            }
            return lifts;
        }
        let is_enclosed = isolation::choose(choice, None, host).is_ok_and(Isolation::encloses);
        if is_enclosed || self.request.lifts_confinement() {
            return lifts;
        }
        match choice {
            IsolationChoice::None => lifts.push("set `isolation: none`".to_owned()),
            IsolationChoice::Agent => lifts.push("set `isolation: agent`".to_owned()),
            IsolationChoice::Auto | IsolationChoice::Bubblewrap => {}
        }
        let agent = &suite.agent;
        let mut grants = agent.allowed_tools.clone();
        if flags.allow_tools.is_none() {
            grants.extend(settings.allow_tools);
        }
        if grants.iter().any(|rule| rule.starts_with("Bash"))
            || agent.permission_mode.as_deref() == Some("bypassPermissions")
        {
            lifts.push("grant the agent a shell on this machine".to_owned());
        }
        for name in agent.mcp_servers.keys() {
            lifts.push(format!("start the MCP server {name} unconfined"));
        }
        if !agent.claude_settings.is_empty() {
            let names = listed(agent.claude_settings.keys());
            lifts.push(format!("give an unconfined agent the settings {names}"));
        }
        lifts
    }

    /// A container is built and started while the plan is made, so a mere plan must take away what
    /// would open this machine to it.
    pub(super) fn confine_containers(&mut self, host: &Host) {
        let mut notes = BTreeSet::new();
        for suite in &mut self.suites {
            notes.extend(confine_container(&mut suite.agent, host));
            for variant in &mut suite.variants {
                notes.extend(confine_container(&mut variant.suite.agent, host));
            }
        }
        for message in notes {
            let remedy = "a run has it all; read the task first if it is not your own";
            self.problems
                .push(Problem::note(Code::RehearsalReduced, message).remedy(remedy));
        }
    }
}

/// Says what it took away.
fn confine_container(agent: &mut AgentSettings, host: &Host) -> Option<&'static str> {
    let container = agent.container.as_mut()?;
    if builds_with_secrets(container, host) {
        agent.container = None;
        agent.mcp_servers.clear();
        return Some(
            "a task whose Dockerfile is given secrets was rehearsed without its container or MCP servers",
        );
    }
    if container.mounts.is_empty() {
        return None;
    }
    container.mounts.clear();
    // A server may need what was mounted.
    agent.mcp_servers.clear();
    Some("a task with `extra_mounts` was rehearsed without them, or its MCP servers")
}

fn builds_with_secrets(container: &Container, host: &Host) -> bool {
    let Some(ImageSource::Dockerfile {
        args,
        secrets: mounted,
        ..
    }) = &container.image
    else {
        return false;
    };
    let is_in_arguments =
        |secret: &Secret| args.values().any(|value| value.contains(&secret.value));
    !mounted.is_empty() || secrets(host.variables()).iter().any(is_in_arguments)
}

/// The names of the user's variables that the files hand to the suite's trials, and no flag does.
pub(crate) fn passed_variables(suite: &Suite, selection: &Selection, host: &Host) -> Vec<String> {
    let of_config = selection.config_for(suite).options.env.iter().flatten();
    let mut names = Vec::from_iter(of_config.chain(&suite.agent.pass_env).cloned());
    // A server's entry and a build's arguments refer to variables, whose values are filled in by now.
    let entries = serde_json::json!([suite.agent.mcp_servers, suite.agent.container]).to_string();
    if !suite.agent.mcp_servers.is_empty() || suite.agent.container.is_some() {
        let secrets = secrets(host.variables()).into_iter();
        let filled_in = secrets.filter(|secret| entries.contains(&secret.value));
        names.extend(filled_in.map(|secret| secret.variable));
    }
    let of_flags = selection.request.flags.env.as_deref().unwrap_or_default();
    names.retain(|name| host.variables().contains_key(name) && !of_flags.contains(name));
    names
}

/// The files' variables for the dynamic loader. The program that sets up the confinement obeys them too.
pub(crate) fn loader_variables<'a>(suite: &'a Suite, selection: &'a Selection) -> Vec<&'a str> {
    let config = selection.config_for(suite);
    let with_values = config.env_values.keys().chain(suite.agent.env.keys());
    let entries = with_values.chain(config.options.env.iter().flatten());
    let names = entries.filter_map(|entry| entry.split('=').next());
    names
        .filter(|name| skilltrial_agents::is_loader_variable(name))
        .collect()
}

fn listed<'a>(names: impl IntoIterator<Item = &'a String>) -> String {
    Vec::from_iter(names.into_iter().map(String::as_str)).join(", ")
}
