//! What a suite asks of an agent that not every agent can do. None of it is dropped in silence.

use skilltrial_core::{AgentKind, AgentSettings, Case, Code, Form, Problem, Severity};

use crate::{Grants, SkillSet};

pub struct RequiredCapabilities<'a> {
    pub settings: &'a AgentSettings,
    pub grants: &'a Grants,
    pub skills: &'a SkillSet,
    pub cases: &'a [Case],
    /// Every prompt is to load the skill by name.
    pub forces_skill: bool,
}

impl RequiredCapabilities<'_> {
    /// A problem for each demand that is made and that only Claude Code meets, or that `lacks` names.
    pub(crate) fn unmet(&self, agent: AgentKind, lacks: &[&str]) -> Vec<Problem> {
        let settings = self.settings;
        let calls_by_name = self
            .cases
            .iter()
            .any(|case| case.explicit_skill().is_some());
        let claude_only = [
            (
                "a stored conversation",
                settings.history.is_some(),
                Severity::Error,
            ),
            (
                "`permission_mode: plan`",
                settings.permission_mode.as_deref() == Some("plan"),
                Severity::Error,
            ),
            (
                "sub-agent files",
                self.skills.skills().any(|it| it.form == Form::Subagent),
                Severity::Error,
            ),
            (
                "MCP servers",
                !settings.mcp_servers.is_empty(),
                Severity::Error,
            ),
            (
                "MCP mocks",
                !settings.mocks.is_empty() && agent != AgentKind::Builtin,
                Severity::Error,
            ),
            (
                "Claude Code's settings",
                !settings.claude_settings.is_empty(),
                Severity::Warning,
            ),
            (
                "a skill's hooks",
                self.skills.has_hooks(),
                Severity::Warning,
            ),
        ];
        let others = [
            ("--force-skill", self.forces_skill, Severity::Error),
            ("/name", calls_by_name, Severity::Warning),
            ("effort", settings.effort.is_some(), Severity::Warning),
            (
                "context_window",
                settings.context_window.is_some(),
                Severity::Warning,
            ),
        ];
        let unmet = claude_only
            .into_iter()
            .chain(others.into_iter().filter(|(name, ..)| lacks.contains(name)));
        let problem = |(name, _, severity)| {
            let outcome = if severity == Severity::Error {
                ""
            } else {
                ", so it has no effect"
            };
            Problem::new(
                severity,
                Code::AgentCannot,
                format!("on {agent}, skilltrial does not support {name}{outcome}"),
            )
            .remedy("leave it out, or run this suite with --agent claude-code")
        };
        unmet
            .filter(|(_, is_made, _)| *is_made)
            .map(problem)
            .collect()
    }
}
