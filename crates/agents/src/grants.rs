//! Which tools an agent may use without asking.
//!
//! Nobody grants more during a trial, so every other tool is denied.

use serde::Serialize;
use skilltrial_core::{AgentSettings, Isolation, names_tool};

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
        let mut allowed: Vec<String> = allowed.into_iter().map(String::from).collect();
        allowed.extend_from_slice(&suite.allowed_tools);
        allowed.extend_from_slice(from_flag);
        let mocks = suite.mocks.iter().map(|mock| &mock.name);
        for server in suite.mcp_servers.keys().chain(mocks) {
            allowed.push(format!("mcp__{server}"));
        }
        let mut disallowed = suite.disallowed_tools.clone();
        if !network {
            disallowed.extend(WEB_TOOLS.map(String::from));
        }
        allowed.retain(|rule| !disallowed.contains(rule));
        allowed.sort_unstable();
        allowed.dedup();
        Self {
            allowed,
            disallowed,
            chosen_by_suite,
        }
    }

    /// Grants exactly these tools.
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

    /// The narrow rules for the shell. Those that disallow come last.
    pub(crate) fn shell_patterns(&self) -> Vec<ShellPattern> {
        let mut patterns = Vec::new();
        for (rules, is_allowed) in [(&self.allowed, true), (&self.disallowed, false)] {
            for glob in rules.iter().filter_map(|rule| shell_glob(rule)) {
                patterns.push(ShellPattern { glob, is_allowed });
            }
        }
        patterns
    }

    /// Whether a denial of this tool is the suite's doing and not ours.
    pub fn withheld_by_suite(&self, tool: &str) -> bool {
        self.disallowed.iter().any(|rule| names_tool(rule, tool))
            || (self.chosen_by_suite && !self.allows(tool))
    }
}

/// A rule for some of the shell's commands.
pub(crate) struct ShellPattern {
    /// The commands that it is about, such as `git *`.
    pub glob: String,
    pub is_allowed: bool,
}

/// The glob in a rule such as `Bash(git *)`, or in its older spelling `Bash(git:*)`.
fn shell_glob(rule: &str) -> Option<String> {
    let pattern = rule.strip_prefix("Bash(")?.strip_suffix(')')?;
    Some(pattern.replace(":*", " *"))
}
