//! Which tools an agent may use without asking. Nobody grants more during a trial, so all others are denied.

use serde::Serialize;
use skilltrial_core::{AgentSettings, Isolation};

const FILE_TOOLS: [&str; 4] = ["Read", "Write", "Edit", "NotebookEdit"];
const WEB_TOOLS: [&str; 2] = ["WebFetch", "WebSearch"];

/// Entries are Claude Code's permission rules: `Bash`, or a narrower `Bash(git *)`.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Grants {
    pub(crate) allowed: Vec<String>,
    pub(crate) disallowed: Vec<String>,
    /// The suite chose the tools itself, so a denial is part of its test.
    chosen_by_suite: bool,
}

impl Grants {
    /// `from_flag` is `--allow-tools`. A skill's own `allowed-tools` is never an input here.
    pub fn new(
        suite: &AgentSettings,
        from_flag: &[String],
        isolation: Isolation,
        network: bool,
    ) -> Self {
        let grants_all = suite.permission_mode.as_deref() == Some("bypassPermissions");
        let chosen_by_suite = !suite.allowed_tools.is_empty() && !grants_all;
        let mut allowed = vec!["Skill"];
        if !chosen_by_suite {
            allowed.extend(FILE_TOOLS);
            if grants_all || isolation != Isolation::TemporaryFolder {
                allowed.push("Bash");
                allowed.extend(WEB_TOOLS);
            }
        }
        allowed.extend(
            suite
                .allowed_tools
                .iter()
                .chain(from_flag)
                .map(String::as_str),
        );
        let servers = suite
            .mcp_servers
            .keys()
            .chain(suite.mocks.iter().map(|mock| &mock.name));
        let servers: Vec<_> = servers.map(|name| format!("mcp__{name}")).collect();
        allowed.extend(servers.iter().map(String::as_str));
        let mut disallowed = suite.disallowed_tools.clone();
        if !network {
            disallowed.extend(WEB_TOOLS.map(String::from));
        }
        allowed.retain(|rule| !disallowed.iter().any(|tool| tool == rule));
        allowed.sort_unstable();
        allowed.dedup();
        Self {
            allowed: allowed.into_iter().map(String::from).collect(),
            disallowed,
            chosen_by_suite,
        }
    }

    /// Exactly these tools.
    pub(crate) fn only(tools: &[&str]) -> Self {
        Self {
            allowed: tools.iter().map(|&tool| tool.to_owned()).collect(),
            ..Self::default()
        }
    }

    /// Whether every use of the tool is granted.
    pub fn allows(&self, tool: &str) -> bool {
        self.allowed.iter().any(|rule| rule == tool)
    }

    /// Whether at least some shell commands are granted.
    pub fn allows_some_shell(&self) -> bool {
        self.allowed.iter().any(|rule| names_tool(rule, "Bash"))
    }

    /// Whether the suite names the whole tool among those it disallows.
    pub(crate) fn forbids(&self, tool: &str) -> bool {
        self.disallowed.iter().any(|rule| rule == tool)
    }

    /// The narrow rules for the shell as globs, such as `git *`, each with whether it allows. Those that
    /// disallow come last.
    pub(crate) fn shell_patterns(&self) -> impl Iterator<Item = (bool, String)> {
        let rules = self
            .allowed
            .iter()
            .map(|it| (true, it))
            .chain(self.disallowed.iter().map(|it| (false, it)));
        rules.filter_map(|(allows, rule)| {
            Some((
                allows,
                rule.strip_prefix("Bash(")?
                    .strip_suffix(')')?
                    .replace(":*", " *"),
            ))
        })
    }

    /// Whether a denial of this tool is the suite's doing and not ours.
    pub fn withheld_by_suite(&self, tool: &str) -> bool {
        self.disallowed.iter().any(|rule| names_tool(rule, tool))
            || (self.chosen_by_suite && !self.allows(tool))
    }
}

pub(crate) fn names_tool(rule: &str, tool: &str) -> bool {
    rule.split('(').next() == Some(tool)
}
