//! Ends a trial once nothing that the agent could still do would change its result.

use skilltrial_agents::Flow;
use skilltrial_core::{Case, Check, Rule, Transcript, User};
use skilltrial_grade::live;

use crate::hash;
use crate::plan::Arm;

pub(super) enum EarlyStop<'a> {
    Never,
    /// Every check is about this one skill, so its loading decides them all.
    AfterSkill(&'a str),
    /// Once every check is decided, or as the checks with `stop_early` ask.
    WhenDecided {
        checks: &'a [Check],
        threshold: f64,
    },
}

/// A conversation that ends once the checks pass depends on them too.
pub(super) fn checks_that_end_it(case: &Case) -> &[Check] {
    match case.user.as_deref() {
        Some(User::Simulated(persona)) if persona.stop_on_pass => &case.checks,
        _ => &[],
    }
}

impl<'a> EarlyStop<'a> {
    pub fn new(case: &'a Case, arm: &'a Arm) -> Self {
        let limits = &arm.limits;
        let token_limits = [
            limits.max_input_tokens,
            limits.max_output_tokens,
            limits.max_total_tokens,
        ];
        // What a whole trial uses is itself on test under these.
        let has_usage_limit = token_limits.iter().any(Option::is_some) || limits.max_usd.is_some();
        let is_armed = case.checks.iter().any(|check| check.stop_early.is_some());
        let can_decide_live = |check: &Check| {
            matches!(
                check.rule,
                Rule::SkillTriggered { .. } | Rule::ToolCalls(_) | Rule::ToolOrder(_)
            )
        };
        if limits.never_stop_early
            || (arm.scores_every_skill && !is_armed)
            || !(is_armed || (!has_usage_limit && case.checks.iter().all(can_decide_live)))
        {
            return Self::Never;
        }
        let mut skills = case.checks.iter().map(|check| match &check.rule {
            Rule::SkillTriggered { skill, .. }
                if check.stop_early.is_none_or(|it| it.decide_within.is_none()) =>
            {
                arm.skills
                    .skills()
                    .find(|it| it.answers_to(skill.rsplit(':').next().unwrap_or(skill)))
                    .map(|it| it.name.as_str())
            }
            _ => None,
        });
        match skills.next().flatten() {
            Some(first) if skills.all(|other| other == Some(first)) => Self::AfterSkill(first),
            _ => Self::WhenDecided {
                checks: &case.checks,
                threshold: limits.stop_early_threshold.unwrap_or(1.0),
            },
        }
    }

    /// The agent can stop here by itself, which is cleaner than being stopped.
    pub fn after_skill(&self) -> Option<&'a str> {
        match self {
            Self::AfterSkill(skill) => Some(skill),
            _ => None,
        }
    }

    /// Trials that stopped by different rules are not interchangeable.
    pub fn identity(&self) -> String {
        match self {
            Self::Never => String::new(),
            Self::AfterSkill(skill) => (*skill).to_owned(),
            Self::WhenDecided { checks, threshold } => hash::of(&(checks, threshold)),
        }
    }

    pub fn watch(&self, so_far: &Transcript) -> Flow {
        let Self::WhenDecided { checks, threshold } = self else {
            return Flow::Continue;
        };
        let verdicts: Vec<_> = checks
            .iter()
            .map(|check| (check, live(check, so_far)))
            .collect();
        let all_decided = verdicts.iter().all(|(_, verdict)| verdict.is_some());
        if all_decided || armed_checks_say_stop(&verdicts, *threshold) {
            Flow::Stop
        } else {
            Flow::Continue
        }
    }
}

/// Coder Eval's rule: wait for every armed check that could still pass, then stop on enough failed weight,
/// or on enough passed weight among those that ask to stop on a pass.
fn armed_checks_say_stop(verdicts: &[(&Check, Option<bool>)], threshold: f64) -> bool {
    let armed = || {
        verdicts
            .iter()
            .filter(|(check, _)| check.stop_early.is_some())
    };
    let can_pass_early = |check: &Check| match &check.rule {
        Rule::SkillTriggered { expected, .. } => *expected,
        Rule::ToolCalls(rule) => rule.count.min > 0 && rule.count.max.is_none(),
        _ => false,
    };
    if armed().any(|(check, verdict)| verdict.is_none() && can_pass_early(check)) {
        return false;
    }
    let share = |among: &dyn Fn(&Check) -> bool| {
        let weights = || armed().filter(|(check, _)| among(check));
        let total: f64 = weights().map(|(check, _)| check.weight).sum();
        let standing: f64 = weights()
            .filter(|(_, verdict)| *verdict != Some(false))
            .map(|(check, _)| check.weight)
            .sum();
        (total > 0.0).then(|| standing / total)
    };
    let stops_on_pass =
        |check: &Check| check.stop_early.is_some_and(|it| it.on_pass) && can_pass_early(check);
    share(&|_| true).is_some_and(|share| share < threshold)
        || share(&stops_on_pass).is_some_and(|share| share >= threshold)
}
