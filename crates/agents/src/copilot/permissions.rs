//! Turns a trial's grants into Copilot CLI's flags. With nobody to ask, it denies whatever needs
//! approval and has none.

use super::tools::TOOLS;
use crate::Area;
use crate::grants::ShellPattern;
use crate::headless::{Launch, LaunchContext};

/// These act on the commands that `bash` has left running.
const SHELL_HELPERS: [&str; 3] = ["read_bash", "stop_bash", "list_bash"];
/// With a GitHub login, these can search the user's other sessions and repositories.
const ACCOUNT_SEARCHES: [&str; 2] = ["session_store_sql", "semantic_code_search"];

pub(super) fn add(launch: &mut Launch, context: &LaunchContext<'_>) {
    choose_tools(launch, context);
    approve_tools(launch, context);
    approve_paths(launch, context);
}

/// Decides which tools the model is offered.
fn choose_tools(launch: &mut Launch, context: &LaunchContext<'_>) {
    let mut offered = Vec::new();
    for tool in TOOLS.iter() {
        if context.permits(tool) {
            offered.push(tool.own);
        }
    }
    if context.request.grants.allows_some_shell() {
        offered.push("bash");
        offered.extend(SHELL_HELPERS);
    }
    if context.is_role() {
        // An empty list would offer every tool.
        offered.push("none");
        launch.option("--available-tools", Some(&offered.join(",")));
        return;
    }
    let known = TOOLS.iter().map(|tool| tool.own).chain(SHELL_HELPERS);
    let mut withheld = Vec::from_iter(known.filter(|name| !offered.contains(name)));
    withheld.extend(ACCOUNT_SEARCHES);
    // A suite may also disallow a tool that only Copilot CLI has.
    let disallowed = context.request.grants.disallowed.iter();
    let is_own_name = |rule: &&String| rule.chars().all(|it| it.is_ascii_lowercase() || it == '_');
    withheld.extend(disallowed.filter(is_own_name).map(String::as_str));
    launch.option("--excluded-tools", Some(&withheld.join(",")));
}

fn approve_tools(launch: &mut Launch, context: &LaunchContext<'_>) {
    let grants = context.request.grants;
    if grants.allows("Bash") {
        // Nothing narrower approves every redirection, or a command that names an address.
        launch.arguments(&["--allow-all-tools"]);
    }
    if grants.allows("Bash") || grants.allows("WebFetch") {
        launch.arguments(&["--allow-all-urls"]);
    }
    if grants.allows("Write") || grants.allows("Edit") {
        launch.option("--allow-tool", Some("write"));
    }
    for pattern in grants.shell_patterns() {
        let flag = if pattern.is_allowed {
            "--allow-tool"
        } else {
            "--deny-tool"
        };
        launch.option(flag, Some(&shell_rule(&pattern)));
    }
    for rule in &grants.allowed {
        launch.option("--allow-tool", mcp_rule(rule).as_deref());
    }
    for rule in &grants.disallowed {
        launch.option("--deny-tool", mcp_rule(rule).as_deref());
    }
}

/// Without these, only the workspace and the temporary folder can be used.
fn approve_paths(launch: &mut Launch, context: &LaunchContext<'_>) {
    if context.sandbox.is_enclosed() || context.request.grants.allows("Bash") {
        launch.arguments(&["--allow-all-paths"]);
        return;
    }
    launch.option("--add-dir", Some(&context.path(Area::Skills, "")));
    for folder in &context.request.settings.readable_dirs {
        launch.option("--add-dir", Some(&folder.to_string_lossy()));
    }
}

/// Copilot CLI matches a whole command or its first words. Where a glob says more than that, the
/// rule errs towards denying.
fn shell_rule(pattern: &ShellPattern) -> String {
    let glob = &pattern.glob;
    match glob.split_once('*') {
        Some((start, rest)) if rest.is_empty() || !pattern.is_allowed => match start.trim() {
            "" => "shell".to_owned(),
            words => format!("shell({words}:*)"),
        },
        _ => format!("shell({glob})"),
    }
}

/// `mcp__server__tool` is `server(tool)`, and `mcp__server` is `server`.
fn mcp_rule(rule: &str) -> Option<String> {
    let name = rule.strip_prefix("mcp__")?;
    Some(match name.split_once("__") {
        None => name.to_owned(),
        Some((server, "*")) => server.to_owned(),
        Some((server, tool)) => format!("{server}({tool})"),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_glob_that_copilot_cannot_match_allows_less_and_denies_more() {
        for (glob, allowed, denied) in [
            ("git *", "shell(git:*)", "shell(git:*)"),
            ("git status", "shell(git status)", "shell(git status)"),
            ("git * main", "shell(git * main)", "shell(git:*)"),
            ("* --force", "shell(* --force)", "shell"),
        ] {
            let rule = |is_allowed| {
                let glob = glob.to_owned();
                shell_rule(&ShellPattern { glob, is_allowed })
            };
            assert_eq!([rule(true), rule(false)], [allowed, denied]);
        }
    }
}
