//! Translates an agent's names for its tools into Claude Code's, which transcripts and grants use.

/// Claude Code lets the model use these without asking, so the other agents do too.
const HARMLESS: [&str; 5] = ["Read", "Glob", "Grep", "Agent", "TodoWrite"];

pub(crate) struct ToolName {
    /// Claude Code's name.
    pub common: &'static str,
    /// The agent's own name.
    pub own: &'static str,
}

impl ToolName {
    pub const fn new(common: &'static str, own: &'static str) -> Self {
        Self { common, own }
    }

    /// Claude Code's name for the tool that the agent calls `own`, if it has such a tool.
    pub fn common_for(own: &str, table: &[Self]) -> Option<&'static str> {
        Some(table.iter().find(|tool| tool.own == own)?.common)
    }

    pub(super) fn is_harmless(&self) -> bool {
        HARMLESS.contains(&self.common)
    }
}
