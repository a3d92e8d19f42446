//! The files of `examples/`, fitted to the project's agent.

use clap::ValueEnum;
use skilltrial_agents::AgentSpec;
use skilltrial_core::AgentKind;

/// No account can have this name, so a workflow that keeps it fails instead of running a stranger's
/// action.
pub(super) const PLACEHOLDER: &str = "SKILLTRIAL_OWNER/skilltrial@v0";
/// The examples name this agent's package and variable.
const EXAMPLE_AGENT: AgentKind = AgentKind::ClaudeCode;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(super) enum CiService {
    /// Workflows for pull requests, for those from forks, and for every night
    Github,
    /// Jobs for merge requests and schedules, to include from .gitlab-ci.yml
    Gitlab,
}

impl CiService {
    /// Each file's place in the repository, and its text.
    pub fn files(self, agent: AgentKind, action: Option<&str>) -> Vec<(&'static str, String)> {
        let examples: &[_] = match self {
            Self::Github => &[
                (
                    ".github/workflows/skills-pr.yml",
                    include_str!("../../../examples/github/skills-pr.yml"),
                ),
                (
                    ".github/workflows/skills-fork.yml",
                    include_str!("../../../examples/github/skills-fork.yml"),
                ),
                (
                    ".github/workflows/skills-nightly.yml",
                    include_str!("../../../examples/github/skills-nightly.yml"),
                ),
            ],
            Self::Gitlab => &[(
                "skills.gitlab-ci.yml",
                include_str!("../../../examples/gitlab/skills.gitlab-ci.yml"),
            )],
        };
        let fit = |text: &str| {
            text.replace(PLACEHOLDER, action.unwrap_or(PLACEHOLDER))
                .replace(npm_package(EXAMPLE_AGENT), npm_package(agent))
                .replace(key_variable(EXAMPLE_AGENT), key_variable(agent))
        };
        examples
            .iter()
            .map(|&(path, text)| (path, fit(text)))
            .collect()
    }
}

/// The package that CI installs. An agent with no program of its own leaves the examples' one.
fn npm_package(agent: AgentKind) -> &'static str {
    let example = AgentSpec::of(EXAMPLE_AGENT).program;
    let program = AgentSpec::of(agent).program.or(example);
    program.map_or("", |program| program.npm_package)
}

/// The variable that signs the agent in. An agent with none of its own leaves the examples' one.
pub(super) fn key_variable(agent: AgentKind) -> &'static str {
    let example = AgentSpec::of(EXAMPLE_AGENT).key_variable;
    let variable = AgentSpec::of(agent).key_variable.or(example);
    variable.unwrap_or_default()
}

/// Accepts `OWNER/REPO@REF`, which is safe to put in YAML as it is.
pub(super) fn parse_action(text: &str) -> Result<String, &'static str> {
    if let Some((repository, reference)) = text.split_once('@')
        && repository.contains('/')
        && is_plain(repository)
        && is_plain(reference)
    {
        Ok(text.to_owned())
    } else {
        Err("give OWNER/REPO@REF")
    }
}

fn is_plain(text: &str) -> bool {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || "-_./".contains(c);
    !text.is_empty() && text.chars().all(is_allowed)
}
