//! Keys of the frontmatter that the specification does not have.

use skilltrial_core::{AgentKind, Code};
use skilltrial_formats::nearest;

use super::file::SkillFile;
use crate::findings::{Findings, key_names};

const SPECIFIED_KEYS: [&str; 6] = [
    "name",
    "description",
    "license",
    "compatibility",
    "metadata",
    "allowed-tools",
];
const CLAUDE_CODE_KEYS: [&str; 14] = [
    "when_to_use",
    "disable-model-invocation",
    "user-invocable",
    "argument-hint",
    "arguments",
    "disallowed-tools",
    "model",
    "effort",
    "context",
    "agent",
    "background",
    "paths",
    "hooks",
    "shell",
];
/// A shorter key that is one letter away from a known one is often a word of its own, as `mode` is.
const MIN_MISTYPED: usize = 7;

pub fn lint(file: &SkillFile<'_>, findings: &mut Findings) {
    let mut claude_only = Vec::new();
    let mut extra = Vec::new();
    for key in &file.front.keys {
        let name = key.name.as_str();
        if SPECIFIED_KEYS.contains(&name) {
            continue;
        }
        if CLAUDE_CODE_KEYS.contains(&name) {
            claude_only.push(name);
        } else if let Some(meant) = meant_by(name)
            // Beside the right spelling, the other is there for another tool.
            && file.front.key(meant).is_none()
        {
            findings.add(
                Code::MisspeltKey,
                &file.line(key.line),
                format!("`{name}` is ignored, since the key is spelt `{meant}`"),
                format!("Rename it to `{meant}`."),
            );
        } else {
            extra.push(name);
        }
    }
    if file.audience.includes(AgentKind::ClaudeCode) {
        claude_only.clear();
    }
    for (code, names, remedy) in [
        (
            Code::ClaudeOnlyKey,
            claude_only,
            "If the skill is for Claude Code, put `agent: claude-code` in skilltrial.yaml.",
        ),
        (
            Code::ExtraKey,
            extra,
            "Move your own fields under `metadata:`.",
        ),
    ] {
        if let Some(first) = names.first() {
            let at = file.line_of(first);
            let names = key_names(names);
            let message = format!("the specification has no {names}, so uploads refuse the skill");
            findings.add(code, &at, message, remedy);
        }
    }
}

/// The known key that this one is a misspelling of.
fn meant_by(name: &str) -> Option<&'static str> {
    let letters = |key: &str| key.to_lowercase().replace(['-', '_'], "");
    let known = || SPECIFIED_KEYS.into_iter().chain(CLAUDE_CODE_KEYS);
    if let Some(meant) = known().find(|key| letters(key) == letters(name)) {
        return Some(meant);
    }
    if name.len() < MIN_MISTYPED {
        return None;
    }
    // A longer key, such as `description_zh`, is a variant and no slip.
    nearest(
        name,
        known().filter(|key| key.len().abs_diff(name.len()) <= 1),
    )
}
