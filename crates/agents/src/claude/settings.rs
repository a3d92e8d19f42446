//! The settings that one Claude Code session gets: permissions, its own sandbox, and the clean stop.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use skilltrial_core::Isolation;

use crate::grants::names_tool;
use crate::{AgentRequest, Area, Sandbox, quote};

const WRITING_TOOLS: [&str; 3] = ["Write", "Edit", "NotebookEdit"];

pub(super) fn for_trial(
    brief: &AgentRequest<'_>,
    sandbox: &Sandbox<'_>,
    enforced: Option<&BTreeMap<String, String>>,
) -> Value {
    let mut settings = Value::Object(brief.settings.claude_settings.clone());
    merge(
        &mut settings,
        json!({"permissions": permissions(brief, sandbox)}),
    );
    if let Some(variables) = enforced {
        merge(&mut settings, json!({ "env": variables }));
    }
    if !sandbox.is_enclosed() {
        merge(
            &mut settings,
            json!({"claudeMdExcludes": memory_above(sandbox.root())}),
        );
    }
    if sandbox.policy.isolation == Isolation::AgentSandbox {
        merge(&mut settings, json!({"sandbox": own_sandbox(sandbox)}));
    }
    if hooks_would_escape(brief, sandbox) {
        merge(&mut settings, json!({"disableAllHooks": true}));
    } else if let Some(hook) = stop_hook(brief) {
        merge(
            &mut settings,
            json!({"hooks": {"PostToolUse": [{"matcher": "Skill", "hooks": [hook]}]}}),
        );
    }
    settings
}

fn permissions(brief: &AgentRequest<'_>, sandbox: &Sandbox<'_>) -> Value {
    let mut allow = brief.grants.allowed.clone();
    if !sandbox.is_enclosed() && WRITING_TOOLS.iter().any(|tool| brief.grants.allows(tool)) {
        // Granted bare, these would write anywhere on the user's machine.
        allow.retain(|rule| !WRITING_TOOLS.contains(&rule.as_str()));
        let areas = [Area::Workspace, Area::Home, Area::Temp];
        allow.extend(areas.map(|area| format!("Edit(/{}/**)", sandbox.inside(area).display())));
    }
    let asks_for_shell = |rule: &String| names_tool(rule, "Bash");
    let skill_would_grant_shell = brief
        .skills
        .iter()
        .any(|it| it.skill.allowed_tools.iter().any(asks_for_shell));
    let is_unconfined = sandbox.policy.isolation == Isolation::TemporaryFolder;
    // An `ask` rule beats a skill's own grant, and with nobody to ask it denies.
    let ask = (is_unconfined && skill_would_grant_shell && !brief.grants.allows("Bash"))
        .then_some("Bash");
    json!({"allow": allow, "ask": Vec::from_iter(ask)})
}

fn own_sandbox(sandbox: &Sandbox<'_>) -> Value {
    let writable = [Area::Home, Area::Temp, Area::Tools].map(|area| sandbox.inside(area));
    let is_needed = |hidden: &&PathBuf| {
        let mut needed = sandbox
            .host
            .path_dirs()
            .chain(sandbox.policy.readable.iter().map(|it| it.as_path()));
        sandbox.root().starts_with(hidden) || needed.any(|path| path.starts_with(hidden))
    };
    // The model is told these paths, so they are only whole projects: no skill's or test's name.
    let hidden = &sandbox.policy.hidden;
    let is_outermost = |path: &&PathBuf| {
        !hidden
            .iter()
            .any(|other| other != *path && path.starts_with(other))
    };
    let is_project = |path: &&PathBuf| path.is_dir() && !path.join("SKILL.md").exists();
    let unreadable = hidden
        .iter()
        .filter(|path| is_outermost(path) && is_project(path) && !is_needed(path));
    let unreadable: Vec<_> = unreadable.filter_map(|path| path.to_str()).collect();
    json!({
        "enabled": true,
        "failIfUnavailable": true,
        "allowUnsandboxedCommands": false,
        "autoAllowBashIfSandboxed": false,
        "filesystem": {"allowWrite": writable.map(|it| it.to_string_lossy().into_owned()), "denyRead": unreadable},
        "network": {"allowedDomains": Vec::from_iter(sandbox.policy.network.then_some("*"))},
    })
}

/// Hooks run outside Claude Code's permissions and its sandbox, so they would be a shell that nobody granted.
fn hooks_would_escape(brief: &AgentRequest<'_>, sandbox: &Sandbox<'_>) -> bool {
    let is_granted =
        sandbox.policy.isolation == Isolation::TemporaryFolder && brief.grants.allows("Bash");
    !sandbox.is_enclosed() && !is_granted && brief.skills.iter().any(|it| it.has_hooks)
}

/// Ends the session after the skill loads, with no further request and with the full cost reported.
fn stop_hook(brief: &AgentRequest<'_>) -> Option<Value> {
    let skill = brief
        .skills
        .iter()
        .find(|it| Some(it.skill.name.as_str()) == brief.stop_after)?;
    let patterns = skill
        .listed_names()
        .map(|name| format!("*{}*", quote(&format!("\"commandName\":{}", json!(name)))));
    let command = format!(
        r#"case "$(cat)" in {}) echo '{{"continue":false}}';; esac"#,
        patterns.join("|")
    );
    Some(json!({"type": "command", "command": command}))
}

/// The memory files of the folders above a trial, which Claude Code would otherwise read.
fn memory_above(root: &Path) -> Vec<String> {
    let names = [
        "CLAUDE.md",
        "CLAUDE.local.md",
        "AGENTS.md",
        ".claude/CLAUDE.md",
        ".claude/rules/**",
    ];
    root.ancestors()
        .flat_map(|dir| names.map(|name| dir.join(name).to_string_lossy().into_owned()))
        .collect()
}

/// Maps merge and lists grow, so that a suite's own settings survive beside ours.
fn merge(into: &mut Value, from: Value) {
    match (into, from) {
        (Value::Object(into), Value::Object(from)) => {
            for (key, value) in from {
                merge(into.entry(key).or_insert(Value::Null), value);
            }
        }
        (Value::Array(into), Value::Array(from)) => into.extend(from),
        (into, from) => *into = from,
    }
}
