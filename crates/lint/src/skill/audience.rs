//! Which agents a skill is for, as far as its project shows.

use std::collections::BTreeSet;
use std::path::Path;

use skilltrial_core::AgentKind::{self, ClaudeCode, Codex, Copilot, Gemini, Opencode};
use skilltrial_core::{Config, Skill};

use crate::paths::enclosing_folders;

/// Stands for any agent that lint knows no more of than that it follows the specification.
const OTHER: AgentKind = AgentKind::Command;
/// The agents whose handling of faulty skills has been observed.
pub const OBSERVED: [AgentKind; 4] = [ClaudeCode, Codex, Gemini, Opencode];

/// Where a project keeps the skills that it uses itself.
const SKILL_FOLDERS: [(&str, &[AgentKind]); 8] = [
    (".claude/skills", &[ClaudeCode]),
    (".agents/skills", &[Codex, OTHER]),
    (".codex/skills", &[Codex]),
    (".gemini/skills", &[Gemini]),
    (".opencode/skills", &[Opencode]),
    (".opencode/skill", &[Opencode]),
    (".github/skills", &[Copilot]),
    (".cursor/skills", &[OTHER]),
];
/// What a project adds in order to publish its skills for an agent.
const MANIFESTS: [(&str, AgentKind); 11] = [
    (".claude-plugin/plugin.json", ClaudeCode),
    (".claude-plugin/marketplace.json", ClaudeCode),
    (".codex-plugin/plugin.json", Codex),
    (".agents/plugins/marketplace.json", Codex),
    (".codex/INSTALL.md", Codex),
    ("gemini-extension.json", Gemini),
    (".opencode/INSTALL.md", Opencode),
    (".cursor-plugin", OTHER),
    (".github/plugin", Copilot),
    (".plugin/plugin.json", OTHER),
    (".tessl-plugin/plugin.json", OTHER),
];
/// A skill's own settings for Codex.
pub const CODEX_SETTINGS: &str = "agents/openai.yaml";

/// The agents for which there is evidence. Many projects give none.
pub struct Audience(BTreeSet<AgentKind>);

impl Audience {
    pub fn of(skill: &Skill, config: &Config) -> Self {
        let configured = &config.for_skill(Some(&skill.name)).options.agent;
        let mut agents: BTreeSet<AgentKind> = configured.iter().flatten().copied().collect();
        // The built-in agent is a way to test, and nobody publishes for it.
        agents.remove(&AgentKind::Builtin);
        if skill.dir.join(CODEX_SETTINGS).exists() {
            agents.insert(Codex);
        }
        for folder in enclosing_folders(&skill.dir) {
            agents.extend(published_for(folder));
            agents.extend(installed_for(skill, folder));
        }
        Self(agents)
    }

    pub fn includes(&self, agent: AgentKind) -> bool {
        self.0.contains(&agent)
    }

    /// Whether there is evidence of an agent that is none of these.
    pub fn goes_beyond(&self, agents: &[AgentKind]) -> bool {
        self.0.iter().any(|agent| !agents.contains(agent))
    }

    /// Whether there is evidence, and all of it is of agents among these.
    pub fn is_within(&self, agents: &[AgentKind]) -> bool {
        !self.0.is_empty() && !self.goes_beyond(agents)
    }
}

fn published_for(folder: &Path) -> impl Iterator<Item = AgentKind> {
    MANIFESTS
        .into_iter()
        .filter(|(manifest, _)| folder.join(manifest).exists())
        .map(|(_, agent)| agent)
}

/// The agents whose skills under `folder` include this one, or a link to it, or a copy.
fn installed_for(skill: &Skill, folder: &Path) -> Vec<AgentKind> {
    let mut agents = Vec::new();
    for (skills, readers) in SKILL_FOLDERS {
        if folder.ends_with(skills) || folder.join(skills).join(skill.folder_name()).exists() {
            agents.extend(readers);
        }
    }
    agents
}
