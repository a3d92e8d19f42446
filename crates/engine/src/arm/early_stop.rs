//! Ends a trial once nothing that the agent could still do would change its result.

use serde::Serialize;
use skilltrial_agents::{Flow, SkillSet};
use skilltrial_core::{Case, Check, Limits, Transcript};

#[derive(Serialize)]
pub(crate) enum EarlyStop<'a> {
    Never,
    /// Every check is about this one skill, so its loading decides them all.
    AfterSkill(&'a str),
    /// The trial ends once every check is decided, or as the checks with `stop_early` ask.
    WhenDecided {
        checks: &'a [Check],
        threshold: f64,
    },
}

/// A check, and whether it holds, if the transcript so far decides that.
struct LiveCheck<'a> {
    check: &'a Check,
    holds: Option<bool>,
}

impl<'a> EarlyStop<'a> {
    pub(super) fn new(
        case: &'a Case,
        limits: &Limits,
        skills: &'a SkillSet,
        scores_every_skill: bool,
    ) -> Self {
        let checks = &case.checks;
        // Under a limit on tokens or cost, what a whole trial uses is itself being tested.
        let limits_usage = limits.max_input_tokens.is_some()
            || limits.max_output_tokens.is_some()
            || limits.max_total_tokens.is_some()
            || limits.max_usd.is_some();
        let file_asks_for_it = checks.iter().any(|check| check.stop_early.is_some());
        let loses_nothing = !limits_usage
            && !scores_every_skill
            && checks
                .iter()
                .all(|check| check.rule.needs().decidable_early);
        if limits.never_stop_early || !(file_asks_for_it || loses_nothing) {
            return Self::Never;
        }
        let mut deciders = checks.iter().map(|check| deciding_skill(check, skills));
        if let Some(Some(first)) = deciders.next()
            && deciders.all(|other| other == Some(first))
        {
            return Self::AfterSkill(first);
        }
        Self::WhenDecided {
            checks,
            threshold: limits.stop_early_threshold.unwrap_or(1.0),
        }
    }

    /// The agent can stop after this skill by itself, which is cleaner than being stopped.
    pub fn after_skill(&self) -> Option<&'a str> {
        match self {
            Self::AfterSkill(skill) => Some(skill),
            _ => None,
        }
    }

    pub fn watch(&self, so_far: &Transcript) -> Flow {
        let Self::WhenDecided { checks, threshold } = self else {
            return Flow::Continue;
        };
        let live = Vec::from_iter(checks.iter().map(|check| LiveCheck {
            check,
            holds: skilltrial_grade::live(check, so_far),
        }));
        let are_all_decided = live.iter().all(|live| live.holds.is_some());
        if are_all_decided || armed_checks_say_stop(&live, *threshold) {
            Flow::Stop
        } else {
            Flow::Continue
        }
    }
}

/// The installed skill whose loading decides this check, however late that comes.
fn deciding_skill<'a>(check: &Check, skills: &'a SkillSet) -> Option<&'a str> {
    if check
        .stop_early
        .is_some_and(|stop| stop.decide_within.is_some())
    {
        return None;
    }
    let named = check.rule.needs().skill?;
    let without_plugin = named.rsplit(':').next().unwrap_or(named);
    let skill = skills
        .skills()
        .find(|skill| skill.answers_to(without_plugin))?;
    Some(&skill.name)
}

/// This is Coder Eval's rule for the checks that have `stop_early`, which it calls armed. The trial
/// goes on while any of them could still pass. It then stops on enough failed weight, or on enough
/// passed weight among those that ask to stop on a pass.
fn armed_checks_say_stop(live: &[LiveCheck<'_>], threshold: f64) -> bool {
    let can_pass_early = |live: &LiveCheck<'_>| live.check.rule.needs().can_pass_early;
    let armed = || live.iter().filter(|live| live.check.stop_early.is_some());
    if armed().any(|live| live.holds.is_none() && can_pass_early(live)) {
        return false;
    }
    let stopping_on_pass = armed().filter(|live| {
        live.check.stop_early.is_some_and(|stop| stop.on_pass) && can_pass_early(live)
    });
    share_not_failed(armed()).is_some_and(|share| share < threshold)
        || share_not_failed(stopping_on_pass).is_some_and(|share| share >= threshold)
}

/// The share is by weight, and is `None` when the checks have no weight.
fn share_not_failed<'a>(checks: impl Iterator<Item = &'a LiveCheck<'a>>) -> Option<f64> {
    let mut total = 0.0;
    let mut not_failed = 0.0;
    for live in checks {
        total += live.check.weight;
        if live.holds != Some(false) {
            not_failed += live.check.weight;
        }
    }
    (total > 0.0).then(|| not_failed / total)
}
