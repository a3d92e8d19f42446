//! What a suite asks of an agent that not every agent can do. None of it is dropped in silence.

use skilltrial_core::{AgentSettings, Case, Code, Form, Problem};

use crate::{AgentSpec, Capability, Grants, SkillSet};

pub struct RequiredCapabilities<'a> {
    pub settings: &'a AgentSettings,
    pub grants: &'a Grants,
    pub skills: &'a SkillSet,
    pub cases: &'a [Case],
    /// Every prompt is to load the skill by name.
    pub forces_skill: bool,
}

impl RequiredCapabilities<'_> {
    /// A problem for each thing that the suite uses and the agent lacks.
    pub(crate) fn unmet(&self, agent: &AgentSpec) -> Vec<Problem> {
        let mut check = CapabilityCheck {
            agent,
            problems: Vec::new(),
        };
        let settings = self.settings;
        if settings.history.is_some() {
            check.require(Capability::StoredConversation, "a stored conversation");
        }
        if settings.permission_mode.as_deref() == Some("plan") {
            check.require(Capability::PlanMode, "`permission_mode: plan`");
        }
        if self.skills.skills().any(|it| it.form == Form::Subagent) {
            check.require(Capability::SubagentFiles, "sub-agent files");
        }
        if !settings.mcp_servers.is_empty() {
            check.require(Capability::McpServers, "MCP servers");
        }
        if !settings.mocks.is_empty() {
            check.require(Capability::McpMocks, "MCP mocks");
        }
        if !settings.claude_settings.is_empty() {
            check.prefer(Capability::ClaudeSettings, "Claude Code's settings");
        }
        if self.skills.has_hooks() {
            check.prefer(Capability::Hooks, "a skill's hooks");
        }
        if self.forces_skill {
            check.require(Capability::SlashCommands, "--force-skill");
        }
        if self.cases.iter().any(|it| it.explicit_skill().is_some()) {
            check.prefer(Capability::SlashCommands, "/name");
        }
        if settings.effort.is_some() {
            check.prefer(Capability::Effort, "effort");
        }
        if settings.context_window.is_some() {
            check.prefer(Capability::ContextWindow, "context_window");
        }
        check.problems
    }
}

struct CapabilityCheck<'a> {
    agent: &'a AgentSpec,
    problems: Vec<Problem>,
}

impl CapabilityCheck<'_> {
    /// The suite cannot run without this.
    fn require(&mut self, capability: Capability, feature: &str) {
        if !self.agent.supports(capability) {
            self.add(Problem::error(Code::AgentCannot, self.message(feature)));
        }
    }

    /// The suite runs without this, but a setting then has no effect.
    fn prefer(&mut self, capability: Capability, feature: &str) {
        if !self.agent.supports(capability) {
            let message = format!("{}, so it has no effect", self.message(feature));
            self.add(Problem::warning(Code::AgentCannot, message));
        }
    }

    fn message(&self, feature: &str) -> String {
        let agent = self.agent.kind;
        format!("on {agent}, skilltrial does not support {feature}")
    }

    fn add(&mut self, problem: Problem) {
        let remedy = "leave it out, or run this suite with --agent claude-code";
        self.problems.push(problem.remedy(remedy));
    }
}
