//! The agents that a trial can run on. `AgentSpec` in the `agents` crate describes each.

use std::fmt;

use serde::{Deserialize, Serialize};

/// The hidden folders, in a project or a user's home, in whose `skills` some agent looks.
pub const AGENT_HOMES: [&str; 8] = [
    ".claude",
    ".agents",
    ".codex",
    ".copilot",
    ".cursor",
    ".gemini",
    ".github",
    ".opencode",
];

/// Copilot CLI's name for each tool, and the one that transcripts use. Its adapter needs these, and so
/// do the suites that are written for it. OpenAI's models get `apply_patch` and `rg` in place of
/// `create`, `edit` and `grep`.
pub const COPILOT_TOOLS: [(&str, &str); 13] = [
    ("skill", "Skill"),
    ("bash", "Bash"),
    ("view", "Read"),
    ("create", "Write"),
    ("edit", "Edit"),
    ("apply_patch", "Edit"),
    ("apply_patch", "Write"),
    ("glob", "Glob"),
    ("grep", "Grep"),
    ("rg", "Grep"),
    ("web_fetch", "WebFetch"),
    ("web_search", "WebSearch"),
    ("task", "Agent"),
];

/// For some tools: Copilot CLI's name for an argument, and the one that transcripts use.
pub const COPILOT_ARGUMENTS: [(&[&str], &str, &str); 6] = [
    (&["Read", "Write", "Edit"], "path", "file_path"),
    (&["Write"], "file_text", "content"),
    (&["Edit"], "old_str", "old_string"),
    (&["Edit"], "new_str", "new_string"),
    (&["Glob", "Grep"], "paths", "path"),
    (&["Agent"], "agent_type", "subagent_type"),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum AgentKind {
    ClaudeCode,
    Codex,
    Gemini,
    Opencode,
    Copilot,
    Builtin,
    /// Any other agent, through an adapter of the user's.
    Command,
}

impl AgentKind {
    /// Every agent, in the order in which a default is chosen.
    pub const ALL: [Self; 7] = [
        Self::ClaudeCode,
        Self::Codex,
        Self::Gemini,
        Self::Opencode,
        Self::Copilot,
        Self::Builtin,
        Self::Command,
    ];

    /// The name that users write.
    pub fn name(self) -> &'static str {
        match self {
            Self::ClaudeCode => "claude-code",
            Self::Codex => "codex",
            Self::Gemini => "gemini",
            Self::Opencode => "opencode",
            Self::Copilot => "copilot",
            Self::Builtin => "builtin",
            Self::Command => "command",
        }
    }
}

impl fmt::Display for AgentKind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name())
    }
}
