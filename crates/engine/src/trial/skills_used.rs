//! Which skills a trial may have used. In doubt, one counts as used.

use std::collections::BTreeMap;

use skilltrial_agents::{Installed, SkillSet};
use skilltrial_core::{Ending, ToolCall, ToolStatus, Transcript};

/// The skills whose files may have shaped the trial, each with the hash of its files. An edit to
/// one of them keeps the trial from being reused.
pub(super) fn with_hashes(
    installed: &[Installed],
    set: &SkillSet,
    transcript: &Transcript,
) -> BTreeMap<String, String> {
    let mut used = BTreeMap::new();
    for skill in installed {
        let name = &skill.skill.name;
        if (reached_the_model(name, transcript) || is_named_in_a_call(skill, transcript))
            && let Some(hash) = set.hash_of(name)
        {
            used.insert(name.clone(), hash.to_owned());
        }
    }
    used
}

/// A skill whose loading ended the trial was never sent to the model.
fn reached_the_model(skill: &str, transcript: &Transcript) -> bool {
    let last_call = transcript.tool_calls().last();
    let was_ended_by_a_load =
        transcript.ending == Ending::Decided && last_call.is_some_and(|call| !call.in_subagent);
    transcript.activations.iter().any(|activation| {
        let ended_the_trial = was_ended_by_a_load && activation.turn == transcript.turns;
        activation.skill == skill && !ended_the_trial
    })
}

fn is_named_in_a_call(installed: &Installed, transcript: &Transcript) -> bool {
    // The activations already account for these calls.
    let is_a_load = |call: &ToolCall| {
        (call.name == "Skill" && call.status == ToolStatus::Ok)
            || (call.name == "Agent" && call.status == ToolStatus::Unfinished)
    };
    let names = [&installed.folder, &installed.skill.name];
    transcript
        .tool_calls()
        .filter(|call| !is_a_load(call))
        .any(|call| {
            let input = call.input.to_string();
            names
                .iter()
                .any(|name| input.contains(*name) || call.output.contains(*name))
        })
}
