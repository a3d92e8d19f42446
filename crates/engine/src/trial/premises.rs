//! Checks what a trial's result rests on: that the skill was offered, that it loaded when it was
//! chosen, and that a baseline had no copy of it. The rehearsal sees only one case of a suite.

use std::path::Path;

use skilltrial_agents::{AgentOutput, Installed};
use skilltrial_core::text::{one_line, shorten};
use skilltrial_core::{Case, Cause, ToolCall, ToolStatus, Transcript, Unmeasured};
use skilltrial_files::paths::is_hidden;

use crate::arm::{Arm, SuitePlan, copies_of};

/// The first premise that did not hold in a trial that has ended.
pub(super) fn failed(
    suite: &SuitePlan,
    arm: &Arm,
    case: &Case,
    installed: &[Installed],
    output: &AgentOutput,
) -> Option<Unmeasured> {
    if let Some(forced) = &arm.forced
        && !has_loaded(forced, &output.transcript)
    {
        let detail = format!("/{forced} did not load the skill");
        return Some(Unmeasured::new(Cause::NotOffered, detail));
    }
    let mut tested = installed
        .iter()
        .filter(|installed| suite.depends_on(&installed.skill, case));
    tested.find_map(|skill| {
        not_loaded(skill, arm, output).or_else(|| not_offered(skill, case, output))
    })
}

/// A model that chose the skill has not missed it, whatever then kept it from loading.
fn not_loaded(installed: &Installed, arm: &Arm, output: &AgentOutput) -> Option<Unmeasured> {
    let skill = &installed.skill;
    let name = &skill.name;
    if output.shadowed_skills.contains(name) {
        let detail = format!("a command or another skill called {name} loaded in its place");
        return Some(Unmeasured::new(Cause::NotLoaded, detail));
    }
    if has_loaded(name, &output.transcript)
        || !skill.model_invocable
        || arm.grants.withheld_by_suite("Skill")
    {
        return None;
    }
    let is_failed_load = |call: &&ToolCall| {
        let called = call.input["skill"].as_str().unwrap_or_default();
        call.name == "Skill"
            && matches!(call.status, ToolStatus::Error | ToolStatus::Denied)
            && (installed.is_listed_as(called) || skill.answers_to(called))
    };
    let call = output.transcript.tool_calls().find(is_failed_load)?;
    let reason = shorten(&one_line(&call.output), 240);
    let detail = format!("the model chose {name}, which failed to load: {reason}");
    Some(Unmeasured::new(Cause::NotLoaded, detail))
}

/// A real login, the case's files and the skill's `paths:` can all change the listing.
fn not_offered(installed: &Installed, case: &Case, output: &AgentOutput) -> Option<Unmeasured> {
    let skill = &installed.skill;
    let listing = output.listing.as_ref()?;
    if case.explicit_skill().is_some()
        || has_loaded(&skill.name, &output.transcript)
        || listing.keys().any(|entry| installed.is_listed_as(entry))
    {
        return None;
    }
    let mut detail = format!("the model was not told of {}", skill.name);
    if skill.path_gated {
        detail += ", since it opened no file that matches the skill's `paths:`";
    }
    Some(Unmeasured::new(Cause::NotOffered, detail))
}

pub(super) fn has_loaded(skill: &str, transcript: &Transcript) -> bool {
    let mut activations = transcript.activations.iter();
    activations.any(|activation| activation.skill == skill)
}

/// Finds a skill that the arm is meant to lack, in a place of the workspace from which an agent
/// would offer it. That is known before the agent starts, so such a trial costs nothing.
pub(super) fn copy_in_workspace(
    suite: &SuitePlan,
    arm: &Arm,
    workspace: &Path,
) -> Option<Unmeasured> {
    for skill in suite.withheld_from(arm) {
        for copy in copies_of(skill, workspace) {
            if let Ok(place) = copy.strip_prefix(workspace)
                && is_where_agents_look(place)
            {
                let detail = format!(
                    "the case's files hold {} in {}, and this arm is meant to lack it",
                    skill.name,
                    place.display()
                );
                return Some(Unmeasured::new(Cause::Contaminated, detail));
            }
        }
    }
    None
}

/// Whether the path ends like `.claude/skills/NAME` or `.claude/commands/NAME`, for any agent.
fn is_where_agents_look(path: &Path) -> bool {
    let mut above = path.iter().rev().skip(1);
    above
        .next()
        .is_some_and(|name| name == "skills" || name == "commands")
        && above.next().is_some_and(|name| is_hidden(Path::new(name)))
}
