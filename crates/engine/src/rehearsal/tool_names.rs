//! Finds the checks that forbid a tool which the agent does not have, and so cannot fail.

use std::collections::HashSet;

use skilltrial_core::{AgentKind, Check, Code, Problem, Rehearsal, Rule};

use crate::arm::{Arm, SuitePlan};

/// The names that transcripts give to the tools of agents which call them otherwise.
const TRANSLATED: [&str; 11] = [
    "Agent",
    "Bash",
    "Edit",
    "Glob",
    "Grep",
    "Read",
    "Skill",
    "TodoWrite",
    "WebFetch",
    "WebSearch",
    "Write",
];

/// Warns once for each such tool in a test file. An agent that was not rehearsed is passed over.
pub(crate) fn unknown_tools(suites: &[SuitePlan], rehearsals: &[Rehearsal]) -> Vec<Problem> {
    let mut problems = Vec::new();
    let mut reported = HashSet::new();
    for arm in suites.iter().flat_map(|suite| &suite.arms) {
        let agent = arm.planned.agent;
        // Arms share rehearsals, so the tools of all the agent's count.
        let of_agent = rehearsals
            .iter()
            .filter(|rehearsal| rehearsal.agent == agent);
        let offered = Vec::from_iter(of_agent.flat_map(|it| &it.tools).map(String::as_str));
        if offered.is_empty() || arm.planned.id.is_simulated() {
            continue;
        }
        for check in arm.cases.iter().flat_map(|case| &case.checks) {
            if let Some(tool) = forbidden_tool(check)
                && !may_be_called(tool, arm, &offered)
                && reported.insert((agent, tool, &check.source.file))
            {
                problems.push(cannot_fail(check, tool, agent, &offered));
            }
        }
    }
    problems
}

/// The tool that the check limits without requiring it.
fn forbidden_tool(check: &Check) -> Option<&str> {
    let Rule::ToolCalls(rule) = &check.rule else {
        return None;
    };
    if check.weight == 0.0 || rule.count.min > 0 || rule.count.max.is_none() {
        return None;
    }
    rule.calls.tool.as_deref()
}

fn may_be_called(tool: &str, arm: &Arm, offered: &[&str]) -> bool {
    let settings = &arm.agent_settings;
    // A tool that the suite withholds is real, and a model may still try it.
    if offered.contains(&tool) || settings.disallowed_tools.iter().any(|rule| rule == tool) {
        return true;
    }
    if translates(arm.planned.agent) && TRANSLATED.contains(&tool) {
        return true;
    }
    // The tools of a server that the rehearsal left out are unknown.
    let mocks = settings.mocks.iter().map(|mock| &mock.name);
    settings.mcp_servers.keys().chain(mocks).any(|server| {
        let prefix = format!("mcp__{server}__");
        tool.starts_with(&prefix) && !offered.iter().any(|name| name.starts_with(&prefix))
    })
}

fn translates(agent: AgentKind) -> bool {
    !matches!(agent, AgentKind::ClaudeCode | AgentKind::Builtin)
}

fn cannot_fail(check: &Check, tool: &str, agent: AgentKind, offered: &[&str]) -> Problem {
    let message = format!(
        "the check \"{}\" can never fail: {agent} offers no tool called `{tool}`",
        check.description
    );
    let mut names = if translates(agent) {
        TRANSLATED.to_vec()
    } else {
        offered.to_vec()
    };
    names.sort_unstable();
    names.dedup();
    Problem::warning(Code::CannotFail, message)
        .at(&check.source)
        .remedy(format!("name one of {}", names.join(", ")))
}
