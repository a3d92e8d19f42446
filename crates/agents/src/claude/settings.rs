//! The settings of one Claude Code session: its permissions, its own sandbox and the stop hook.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::{Value, json};
use skilltrial_core::text::shell_quote;
use skilltrial_core::{Isolation, names_tool};

use crate::credentials::Credentials;
use crate::sandbox::{credential_paths, shown_paths};
use crate::user_config::merge;
use crate::{AgentRequest, Area, Sandbox};

const WRITING_TOOLS: [&str; 3] = ["Write", "Edit", "NotebookEdit"];

/// The user's carried settings, with the suite's and then ours merged in.
pub(super) fn for_trial(
    request: &AgentRequest<'_>,
    sandbox: &Sandbox<'_>,
    credentials: &Credentials,
) -> Value {
    let mut ours = json!({"permissions": permissions(request, sandbox)});
    if credentials.is_dummy {
        // A workspace's own settings would win over the environment, and could name a provider.
        ours["env"] = json!(credentials.variables);
    }
    if !sandbox.is_enclosed() {
        ours["claudeMdExcludes"] = json!(memory_files_above(sandbox.root()));
    }
    if sandbox.policy.isolation == Isolation::AgentSandbox {
        ours["sandbox"] = own_sandbox(sandbox);
    }
    if hooks_would_escape(request, sandbox) {
        ours["disableAllHooks"] = json!(true);
    } else if let Some(hook) = stop_hook(request) {
        ours["hooks"] = json!({"PostToolUse": [{"matcher": "Skill", "hooks": [hook]}]});
    }
    let mut settings = credentials.carried.clone();
    merge(
        &mut settings,
        request.settings.claude_settings.clone().into(),
    );
    merge(&mut settings, ours);
    settings
}

fn permissions(request: &AgentRequest<'_>, sandbox: &Sandbox<'_>) -> Value {
    let grants = &request.grants;
    let mut allow = grants.allowed.clone();
    if !sandbox.is_enclosed() && WRITING_TOOLS.iter().any(|tool| grants.allows(tool)) {
        // Granted without a path, these tools could write anywhere on the user's machine.
        allow.retain(|rule| !WRITING_TOOLS.contains(&rule.as_str()));
        for area in [Area::Workspace, Area::Home, Area::Temp] {
            allow.push(format!("Edit(/{}/**)", sandbox.inside(area).display()));
        }
    }
    let skill_would_grant_shell = request
        .skills
        .iter()
        .flat_map(|installed| &installed.skill.allowed_tools)
        .any(|rule| names_tool(rule, "Bash"));
    let is_unconfined = sandbox.policy.isolation == Isolation::TemporaryFolder;
    let mut ask = Vec::new();
    if is_unconfined && skill_would_grant_shell && !grants.allows("Bash") {
        // An `ask` rule beats a skill's own grant, and with nobody to ask it denies.
        ask.push("Bash");
    }
    let mut deny = Vec::new();
    if !sandbox.is_enclosed() {
        // Its own sandbox covers only the shell, so the file tools need rules of their own.
        for path in credential_paths(sandbox.host)
            .iter()
            .filter(|path| path.exists())
        {
            let below = if path.is_dir() { "/**" } else { "" };
            deny.push(format!("Read(/{}{below})", path.display()));
        }
    }
    json!({"allow": allow, "ask": ask, "deny": deny})
}

/// The settings of the sandbox that Claude Code puts around its shell.
fn own_sandbox(sandbox: &Sandbox<'_>) -> Value {
    let writable = [Area::Home, Area::Temp, Area::Tools]
        .map(|area| sandbox.inside(area).to_string_lossy().into_owned());
    let domains: &[&str] = if sandbox.policy.network { &["*"] } else { &[] };
    let mut unreadable = unreadable_projects(sandbox);
    let mut readable = BTreeSet::new();
    if let Some(home) = sandbox.host.home().filter(|home| home.parent().is_some()) {
        unreadable.extend(home.to_str());
        let needed = shown_paths(sandbox)
            .into_iter()
            .chain([sandbox.root().to_owned()]);
        for path in needed.filter(|path| path.starts_with(home) && path.exists()) {
            readable.insert(path.to_string_lossy().into_owned());
        }
    }
    json!({
        "enabled": true,
        "failIfUnavailable": true,
        "allowUnsandboxedCommands": false,
        "autoAllowBashIfSandboxed": false,
        "filesystem": {"allowWrite": writable, "denyRead": unreadable, "allowRead": readable},
        "network": {"allowedDomains": domains, "allowLocalBinding": sandbox.policy.network},
    })
}

/// The hidden folders that the shell may not read. The model is told these paths, so only whole
/// projects are listed, and never a path that names a skill or a test.
fn unreadable_projects<'a>(sandbox: &'a Sandbox<'_>) -> Vec<&'a str> {
    let policy = &sandbox.policy;
    let mut needed = vec![sandbox.root()];
    needed.extend(sandbox.host.path_dirs());
    needed.extend(policy.readable.iter().map(|path| path.as_path()));

    let mut projects = Vec::new();
    for path in &policy.hidden {
        let is_nested = policy
            .hidden
            .iter()
            .any(|other| other != path && path.starts_with(other));
        let is_project = path.is_dir() && !path.join("SKILL.md").exists();
        let is_needed = needed.iter().any(|needed| needed.starts_with(path));
        if !is_nested && is_project && !is_needed {
            projects.extend(path.to_str());
        }
    }
    projects
}

/// Hooks run outside Claude Code's permissions and its sandbox, so a skill's hook would be a shell
/// that nobody granted.
fn hooks_would_escape(request: &AgentRequest<'_>, sandbox: &Sandbox<'_>) -> bool {
    let is_granted =
        sandbox.policy.isolation == Isolation::TemporaryFolder && request.grants.allows("Bash");
    let has_hooks = request.skills.iter().any(|installed| installed.has_hooks);
    has_hooks && !sandbox.is_enclosed() && !is_granted
}

/// A hook that ends the session once the skill has loaded. Claude Code then sends no further
/// request, and still reports the full cost.
fn stop_hook(request: &AgentRequest<'_>) -> Option<Value> {
    let name = request.stop_after?;
    let mut skills = request.skills.iter();
    let skill = skills.find(|installed| installed.skill.name == name)?;
    let patterns = skill.listed_names().map(|name| {
        format!(
            "*{}*",
            shell_quote(&format!("\"commandName\":{}", json!(name)))
        )
    });
    let command = format!(
        r#"case "$(cat)" in {}) echo '{{"continue":false}}';; esac"#,
        patterns.join("|")
    );
    Some(json!({"type": "command", "command": command}))
}

/// The memory files of the folders above a trial, which Claude Code would otherwise read.
fn memory_files_above(root: &Path) -> Vec<String> {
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
