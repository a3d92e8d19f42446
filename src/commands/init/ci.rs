//! The files of `examples/`, fitted to the project's agent.

use clap::ValueEnum;
use skilltrial_core::AgentKind;

/// No account can have this name, so a workflow that keeps it fails instead of running a stranger's action.
pub(super) const PLACEHOLDER: &str = "SKILLTRIAL_OWNER/skilltrial@v0";

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(super) enum Service {
    /// Workflows for pull requests, for those from forks, and for every night
    Github,
    /// Jobs for merge requests and schedules, to include from .gitlab-ci.yml
    Gitlab,
}

impl Service {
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
        let (package, key) = needs(agent);
        let (example_package, example_key) = needs(AgentKind::ClaudeCode);
        let fit = |text: &str| {
            text.replace(PLACEHOLDER, action.unwrap_or(PLACEHOLDER))
                .replace(example_package, package)
                .replace(example_key, key)
        };
        examples
            .iter()
            .map(|&(path, text)| (path, fit(text)))
            .collect()
    }
}

/// The agent's npm package, and the variable that signs it in.
pub(super) fn needs(agent: AgentKind) -> (&'static str, &'static str) {
    match agent {
        AgentKind::ClaudeCode | AgentKind::Builtin => {
            ("@anthropic-ai/claude-code", "ANTHROPIC_API_KEY")
        }
        AgentKind::Codex => ("@openai/codex", "CODEX_API_KEY"),
        AgentKind::Gemini => ("@google/gemini-cli", "GEMINI_API_KEY"),
        AgentKind::Opencode | AgentKind::Command => ("opencode-ai", "ANTHROPIC_API_KEY"),
    }
}

/// Accepts `OWNER/REPO@REF`, which is safe to put in YAML as it is.
pub(super) fn action(text: &str) -> Result<String, &'static str> {
    let is_plain = |part: &str| {
        !part.is_empty()
            && part
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "-_./".contains(c))
    };
    match text.split_once('@') {
        Some((repository, reference))
            if repository.contains('/') && is_plain(repository) && is_plain(reference) =>
        {
            Ok(text.to_owned())
        }
        _ => Err("give OWNER/REPO@REF"),
    }
}
