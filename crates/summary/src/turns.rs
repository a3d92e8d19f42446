//! When in a trial the skill fired, and whether the window was long enough to see it.

use std::collections::BTreeMap;

use skilltrial_core::text::count;
use skilltrial_core::{ArmRole, Code, Ending, Problem};

use crate::trials::{ArmTrials, MarkedTrial};

/// The turn in which the model first chose the skill under test, or any skill if there is none.
fn first_turn(arm: &ArmTrials, trial: &MarkedTrial) -> Option<u32> {
    let is_under_test = |loaded: &skilltrial_core::LoadedSkill| {
        arm.suite.skill.as_ref().is_none_or(|skill| loaded == skill)
    };
    trial
        .usable_result()?
        .activations
        .iter()
        .find(|activation| !activation.explicit && is_under_test(&activation.skill))
        .map(|activation| activation.turn)
}

pub(crate) fn fired_in_turn(arm: &ArmTrials) -> BTreeMap<u32, usize> {
    let mut trials = BTreeMap::new();
    for turn in arm.trials().filter_map(|trial| first_turn(arm, trial)) {
        *trials.entry(turn).or_default() += 1;
    }
    trials
}

/// Warns of misses in which the agent was still at work when the window closed.
pub(crate) fn window_too_short(arm: &ArmTrials) -> Option<Problem> {
    if arm.arm.role != ArmRole::Candidate {
        return None;
    }
    let window = arm.suite.window?;
    let is_cut_off = |trial: &&MarkedTrial| {
        trial
            .usable_result()
            .is_some_and(|result| result.ending == Ending::WindowClosed)
            && trial.has_failed()
            && first_turn(arm, trial).is_none()
    };
    let positives = arm
        .cases
        .iter()
        .filter(|case| case.should_trigger() == Some(true));
    let cut_off = positives
        .flat_map(|case| &case.trials)
        .filter(is_cut_off)
        .count();
    if cut_off == 0 {
        return None;
    }
    let message = format!(
        "in {} of {} on {}, the agent was still at work after {}, so the skill might have fired later",
        count(cut_off, "missed trial"),
        arm.suite.id,
        arm.arm.id.name(),
        count(window as usize, "turn"),
    );
    let remedy = format!("try --window {}", window.saturating_mul(2));
    Some(Problem::warning(Code::WindowTooShort, message).remedy(remedy))
}
