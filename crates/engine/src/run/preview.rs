//! Keeps the project's commands out of the rehearsal of a mere plan, wherever they would not be
//! confined. A plan is the first thing that is run in a repository that was just cloned.

use std::sync::Arc;

use serde_json::Map;
use skilltrial_agents::Host;
use skilltrial_core::{Case, Code, Form, Install, Problem};

use crate::arm::{Arm, SuitePlan};
use crate::select::{Selection, loader_variables, passed_variables};

/// Claude Code's settings that switch off hooks and a skill's inline commands.
const NO_COMMANDS: [&str; 2] = ["disableAllHooks", "disableSkillShellExecution"];
/// The parts of a plugin that bring programs which no setting switches off.
const PLUGIN_PROGRAMS: [&str; 4] = ["bin", ".lsp.json", "monitors", "settings.json"];
/// The keys by which a plugin's manifest brings such programs.
const MANIFEST_PROGRAMS: [&str; 3] = ["lspServers", "monitors", "settings"];

/// The suites as they can safely be rehearsed, and notes of what that leaves out.
pub(super) fn safe_to_rehearse(
    suites: &[SuitePlan],
    selection: &Selection,
    host: &Host,
) -> (Vec<SuitePlan>, Vec<Problem>) {
    let mut suites = suites.to_vec();
    let mut notes = Vec::new();
    if selection.request.lifts_confinement() {
        return (suites, notes);
    }
    let distrusts_variables = selection.with_variants().any(|suite| {
        !loader_variables(suite, selection).is_empty()
            || !passed_variables(suite, selection, host).is_empty()
    });
    let has_programs = selection.with_variants().any(|suite| {
        let neighbours = selection
            .library(suite)
            .into_iter()
            .flat_map(|it| &it.installs);
        suite.installs.iter().chain(neighbours).any(brings_programs)
    });
    for arm in suites.iter_mut().flat_map(|suite| &mut suite.arms) {
        if arm.agent.is_none() {
            continue;
        }
        if arm.policy.isolation.encloses() {
            if distrusts_variables {
                notes.push(drop_variables(arm));
            }
        } else if has_programs || has_subagent_with_servers(arm) {
            arm.agent = None;
            notes.push(unconfined(
                "nothing was rehearsed, since a plugin's or sub-agent's own programs",
            ));
        } else {
            notes.extend(drop_commands(arm));
        }
    }
    (suites, notes)
}

/// The servers go too, since they may hold such a variable's value or need it.
fn drop_variables(arm: &mut Arm) -> Problem {
    arm.policy.env.clear();
    arm.agent_settings.mcp_servers.clear();
    let message = "the rehearsal had no variables or MCP servers, since the project's files pass on \
                   variables of yours or set the loader's";
    let remedy = "name your variables with --env to rehearse with them";
    Problem::note(Code::RehearsalReduced, message).remedy(remedy)
}

/// Variables, settings and starting files all go, since each has ways to make an agent run a command.
fn drop_commands(arm: &mut Arm) -> Option<Problem> {
    let settings = &mut arm.agent_settings;
    let has_files = arm
        .cases
        .first()
        .is_some_and(|case| !case.workspace.inputs.is_empty());
    let has_inline_commands = arm.skills.skills().any(|skill| skill.has_inline_commands());
    let parts = [
        ("MCP servers", !settings.mcp_servers.is_empty()),
        ("hooks", arm.skills.has_hooks()),
        ("inline commands", has_inline_commands),
        ("agent settings", !settings.claude_settings.is_empty()),
        ("variables", !arm.policy.env.is_empty()),
        ("starting files", has_files),
    ];
    let left_out = Vec::from_iter(parts.iter().filter(|(_, has)| *has).map(|(name, _)| *name));

    settings.mcp_servers.clear();
    settings.claude_settings = Map::from_iter(NO_COMMANDS.map(|key| (key.to_owned(), true.into())));
    arm.policy.env.clear();
    // A rehearsal has the files of the first case.
    let empty_case = arm.cases.first().map(|case| Case {
        workspace: Arc::default(),
        ..case.clone()
    });
    arm.cases = Arc::from_iter(empty_case.into_iter().chain(arm.cases.iter().cloned()));
    if left_out.is_empty() {
        return None;
    }
    let left_out = left_out.join(", ");
    Some(unconfined(&format!(
        "the rehearsal left out the project's {left_out}, since their commands"
    )))
}

fn unconfined(start: &str) -> Problem {
    Problem::note(
        Code::RehearsalReduced,
        format!("{start} would run unconfined"),
    )
    .remedy("choose an --isolation on the command line to rehearse all of it")
}

fn brings_programs(install: &Install) -> bool {
    let Install::Plugin(plugin) = install else {
        return false;
    };
    let manifest = skilltrial_formats::installed_manifest(plugin).unwrap_or_default();
    let has_key = |key: &&str| {
        manifest
            .get(key)
            .or(manifest["experimental"].get(key))
            .is_some()
    };
    MANIFEST_PROGRAMS.iter().any(has_key)
        || PLUGIN_PROGRAMS
            .iter()
            .any(|name| plugin.root.join(name).exists())
}

fn has_subagent_with_servers(arm: &Arm) -> bool {
    let mut skills = arm.skills.skills();
    skills.any(|skill| skill.form == Form::Subagent && skill.text.contains("mcpServers"))
}
