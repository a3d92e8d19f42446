//! The one table that describes each agent. A new [`AgentKind`] does not compile until it has a row.

use skilltrial_core::AgentKind;

/// What is known of an agent before it is looked for on this machine.
#[derive(Debug)]
pub struct AgentSpec {
    pub kind: AgentKind,
    /// `None` for the builtin agent and for a user's adapter.
    pub program: Option<ProgramSpec>,
    /// Tells a user how to sign in.
    pub sign_in_hint: &'static str,
    /// The variable that signs it in on a CI runner. A user's adapter names its own.
    pub key_variable: Option<&'static str>,
    /// Its set-up and logins below the user's home, which trials must not see.
    pub private_paths: &'static [&'static str],
    /// Each variable that moves those paths, and where they then lie below the variable's value.
    pub home_variables: &'static [(&'static str, &'static str)],
    /// Where loose skills are installed for it, inside a sandbox's skills area.
    pub skills_folder: &'static str,
    pub capabilities: &'static [Capability],
}

/// An agent's own program.
#[derive(Clone, Copy, Debug)]
pub struct ProgramSpec {
    /// Its name on `PATH`.
    pub name: &'static str,
    pub npm_package: &'static str,
    /// The version that the conformance tests run on, and that the golden files came from.
    pub tested_version: &'static str,
}

/// Something that skilltrial can do with some agents and not with others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Capability {
    /// A trial can start from a stored conversation.
    StoredConversation,
    /// It honours `permission_mode: plan`.
    PlanMode,
    /// It loads sub-agent files.
    SubagentFiles,
    McpServers,
    McpMocks,
    /// It honours a suite's `claude_settings`.
    ClaudeSettings,
    /// It runs a skill's hooks.
    Hooks,
    /// A prompt can load a skill as `/name`, which `--force-skill` relies on.
    SlashCommands,
    /// It honours `effort`.
    Effort,
    /// It honours `context_window`.
    ContextWindow,
    /// It lists a plugin's skills as `plugin:name`, and not by their names alone.
    PluginPrefixes,
    /// It hides from the model a skill that sets `disable-model-invocation`.
    DisableModelInvocation,
    /// It passes a question's images on to the model.
    Images,
}

impl AgentSpec {
    /// Every agent, in the order in which a default is chosen.
    pub fn all() -> [&'static Self; AgentKind::ALL.len()] {
        AgentKind::ALL.map(Self::of)
    }

    pub const fn of(kind: AgentKind) -> &'static Self {
        match kind {
            AgentKind::ClaudeCode => &CLAUDE_CODE,
            AgentKind::Codex => &CODEX,
            AgentKind::Gemini => &GEMINI,
            AgentKind::Opencode => &OPENCODE,
            AgentKind::Copilot => &COPILOT,
            AgentKind::Builtin => &BUILTIN,
            AgentKind::Command => &COMMAND,
        }
    }

    pub fn supports(&self, capability: Capability) -> bool {
        self.capabilities.contains(&capability)
    }
}

const CLAUDE_CODE: AgentSpec = AgentSpec {
    kind: AgentKind::ClaudeCode,
    program: Some(ProgramSpec {
        name: "claude",
        npm_package: "@anthropic-ai/claude-code",
        tested_version: "2.1.358",
    }),
    sign_in_hint: "run `claude` and /login, or set ANTHROPIC_API_KEY or CLAUDE_CODE_OAUTH_TOKEN",
    key_variable: Some("ANTHROPIC_API_KEY"),
    private_paths: &[".claude", ".claude.json"],
    home_variables: &[("CLAUDE_CONFIG_DIR", "")],
    skills_folder: ".claude/skills",
    capabilities: &[
        Capability::StoredConversation,
        Capability::PlanMode,
        Capability::SubagentFiles,
        Capability::McpServers,
        Capability::McpMocks,
        Capability::ClaudeSettings,
        Capability::Hooks,
        Capability::SlashCommands,
        Capability::Effort,
        Capability::ContextWindow,
        Capability::PluginPrefixes,
        Capability::DisableModelInvocation,
        Capability::Images,
    ],
};

const CODEX: AgentSpec = AgentSpec {
    kind: AgentKind::Codex,
    program: Some(ProgramSpec {
        name: "codex",
        npm_package: "@openai/codex",
        tested_version: "0.177.3",
    }),
    sign_in_hint: "run `codex login`, or set CODEX_API_KEY",
    key_variable: Some("CODEX_API_KEY"),
    // Other agents look for skills in `.agents` too.
    private_paths: &[".agents", ".codex"],
    home_variables: &[("CODEX_HOME", "")],
    skills_folder: "skills",
    capabilities: &[
        Capability::SlashCommands,
        Capability::Effort,
        Capability::ContextWindow,
        Capability::Images,
    ],
};

const GEMINI: AgentSpec = AgentSpec {
    kind: AgentKind::Gemini,
    program: Some(ProgramSpec {
        name: "gemini",
        npm_package: "@google/gemini-cli",
        tested_version: "0.72.0",
    }),
    sign_in_hint: "set GEMINI_API_KEY, or set up Vertex AI in `gemini`",
    key_variable: Some("GEMINI_API_KEY"),
    private_paths: &[".gemini"],
    home_variables: &[("GEMINI_CLI_HOME", ".gemini")],
    skills_folder: "skills",
    capabilities: &[],
};

const OPENCODE: AgentSpec = AgentSpec {
    kind: AgentKind::Opencode,
    program: Some(ProgramSpec {
        name: "opencode",
        npm_package: "opencode-ai",
        tested_version: "1.19.5",
    }),
    sign_in_hint: "run `opencode auth login`, or set a provider's API key",
    key_variable: Some("ANTHROPIC_API_KEY"),
    private_paths: &[".config/opencode", ".local/share/opencode"],
    home_variables: &[
        ("XDG_CONFIG_HOME", "opencode"),
        ("XDG_DATA_HOME", "opencode"),
    ],
    skills_folder: "skills",
    capabilities: &[
        Capability::SlashCommands,
        Capability::Effort,
        Capability::Images,
    ],
};

const COPILOT: AgentSpec = AgentSpec {
    kind: AgentKind::Copilot,
    program: Some(ProgramSpec {
        name: "copilot",
        npm_package: "@github/copilot",
        tested_version: "1.0.102",
    }),
    sign_in_hint: "set COPILOT_GITHUB_TOKEN, for example to what `gh auth token` prints, or set \
                   COPILOT_PROVIDER_BASE_URL; trials cannot reach a login in the keychain",
    key_variable: Some("COPILOT_GITHUB_TOKEN"),
    private_paths: &[".copilot"],
    home_variables: &[("COPILOT_HOME", "")],
    skills_folder: "skills",
    capabilities: &[
        Capability::McpServers,
        Capability::McpMocks,
        Capability::Effort,
        Capability::DisableModelInvocation,
        Capability::Images,
    ],
};

const BUILTIN: AgentSpec = AgentSpec {
    kind: AgentKind::Builtin,
    program: None,
    sign_in_hint: "set ANTHROPIC_API_KEY, or OPENAI_API_KEY or OPENAI_BASE_URL and pass --model",
    key_variable: Some("ANTHROPIC_API_KEY"),
    private_paths: &[],
    home_variables: &[],
    skills_folder: "skills",
    capabilities: &[
        Capability::McpMocks,
        Capability::SlashCommands,
        Capability::PluginPrefixes,
        Capability::DisableModelInvocation,
        Capability::Images,
    ],
};

const COMMAND: AgentSpec = AgentSpec {
    kind: AgentKind::Command,
    program: None,
    sign_in_hint: "set SKILLTRIAL_AGENT_COMMAND",
    key_variable: None,
    private_paths: &[],
    home_variables: &[],
    skills_folder: "skills",
    capabilities: &[
        Capability::SlashCommands,
        Capability::Effort,
        Capability::Images,
    ],
};
