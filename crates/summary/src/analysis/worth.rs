//! Whether the skill earns its place: its gain, its cost, and what it was written for.

use skilltrial_core::text::count;
use skilltrial_core::{Category, CheckKind, PlannedCheck, Purpose};

use super::{CandidateArm, Finding, FindingKind, percent};
use crate::checks::score_over;
use crate::{Comparison, Direction, RETIREMENT_MARGIN, Status};

/// A smaller rise in tokens is not worth a remark.
const NOTABLE_RISE: f64 = 0.25;

pub(super) fn findings(candidate: &CandidateArm) -> impl Iterator<Item = Finding> {
    let purpose = match candidate.trials.suite.purpose {
        Some(Purpose::CapabilityUplift) => uplift(candidate),
        Some(Purpose::EncodedPreference) => Some(fidelity(candidate)),
        None => None,
    };
    [
        harms(candidate),
        too_few_trials(candidate).or_else(|| cost(candidate)),
        purpose,
    ]
    .into_iter()
    .flatten()
}

pub(super) fn regressed(comparison: &Comparison) -> Option<Finding> {
    let Comparison {
        suite,
        arm,
        against,
        ..
    } = comparison;
    if comparison.gate != Some(Status::Fail) {
        return None;
    }
    Some(Finding {
        kind: FindingKind::Regressed,
        suite: suite.clone(),
        arm: arm.clone(),
        message: format!("{arm} is worse than {against}"),
        advice: "review what changed since the older version, which passes more of these cases"
            .to_owned(),
        subjects: Vec::new(),
    })
}

fn harms(candidate: &CandidateArm) -> Option<Finding> {
    let (_, comparison) = candidate.without_skill()?;
    if comparison.pass_rate.verdict != Direction::Worse {
        return None;
    }
    let message = "the agent does better on these cases without the skill".to_owned();
    let advice = "compare the two arms' transcripts to find the instruction that misleads it";
    Some(candidate.finding(FindingKind::Harms, message, advice, Vec::new()))
}

/// A skill that is ahead, or that no result could have put ahead, must not be told that it adds nothing.
fn too_few_trials(candidate: &CandidateArm) -> Option<Finding> {
    let (baseline, comparison) = candidate.without_skill()?;
    let effects = [
        ("pass rate", &comparison.pass_rate),
        ("score", &comparison.score),
    ];
    if effects
        .iter()
        .any(|(_, effect)| effect.verdict != Direction::NotShown)
        || candidate.never_loaded()
    {
        return None;
    }
    let lead = effects.into_iter().find_map(|(name, effect)| {
        let may_matter = effect.delta.high? >= RETIREMENT_MARGIN;
        Some((
            name,
            effect
                .delta
                .value
                .filter(|&gain| gain > 1e-9 && may_matter)?,
        ))
    });
    let (own, other) = (candidate.summary.trials, baseline.trials);
    let (measured, planned) = (own.measured + other.measured, own.planned + other.planned);
    let is_thin = comparison.detectable.effect.is_none() || measured * 2 <= planned;
    let trials = count(measured, "measured trial");
    let message = match lead {
        Some((name, gain)) => {
            format!(
                "the skill leads by {:.0} points of {name}, which {trials} cannot tell from chance",
                gain * 100.0
            )
        }
        None if is_thin && measured > 0 => format!("{trials} cannot show whether the skill helps"),
        None => return None,
    };
    let advice = if measured < planned {
        "measure the missing trials before you judge the skill"
    } else {
        "add repeats or cases before you judge the skill"
    };
    Some(candidate.finding(FindingKind::TooFewTrials, message, advice, Vec::new()))
}

fn cost(candidate: &CandidateArm) -> Option<Finding> {
    let (_, comparison) = candidate.without_skill()?;
    let rise = comparison
        .benchmark
        .tokens
        .relative()
        .filter(|&rise| rise >= NOTABLE_RISE)?;
    let price = format!("the skill takes {} more tokens", percent(rise));
    let gain = [
        ("pass rate", &comparison.pass_rate),
        ("score", &comparison.score),
    ]
    .into_iter()
    .find(|(_, effect)| effect.verdict == Direction::Better)
    .and_then(|(name, effect)| {
        Some(format!(
            "{:.0} points of {name}",
            effect.delta.value? * 100.0
        ))
    });
    let (kind, message, advice) = match gain {
        Some(gain) => (
            FindingKind::CostOfGain,
            format!("{price} for {gain}"),
            "keep it if the gain is worth that",
        ),
        None => (
            FindingKind::CostWithoutGain,
            format!(
                "{price}, and no gain is shown: it did about as well as the agent alone, or worse"
            ),
            "trim what the model does not need, or add cases that need the skill",
        ),
    };
    Some(candidate.finding(kind, message, advice, Vec::new()))
}

/// Finding no difference is not enough to retire a skill: a gain as large as the margin must be
/// ruled out.
fn uplift(candidate: &CandidateArm) -> Option<Finding> {
    if candidate.never_loaded() {
        return None;
    }
    let (_, comparison) = candidate.without_skill()?;
    let most_gain = comparison.pass_rate.most_gain()?;
    let most_gain = most_gain.max(comparison.score.most_gain()?);
    let margin = RETIREMENT_MARGIN * 100.0;
    let firing = candidate.summary.firing;
    let is_better = comparison.pass_rate.verdict == Direction::Better
        || comparison.score.verdict == Direction::Better;
    let (kind, message, advice) = if is_better {
        (
            FindingKind::Keep,
            "the skill still lifts this model".to_owned(),
            "keep it",
        )
    } else if most_gain >= RETIREMENT_MARGIN {
        let message = format!(
            "the skill may still add up to {:.0} points; retiring it needs that below {margin:.0}",
            most_gain * 100.0
        );
        (
            FindingKind::Keep,
            message,
            "keep it, or add cases to narrow that down",
        )
    } else if comparison.exploratory || firing.fired * 2 < firing.chances {
        let message =
            "the bare model looks no worse, but trials were reused or the skill seldom fired"
                .to_owned();
        (
            FindingKind::Keep,
            message,
            "keep it until fresh trials in which it fires agree",
        )
    } else {
        let message =
            format!("the bare model is no worse than with the skill, within {margin:.0} points");
        (
            FindingKind::Retire,
            message,
            "consider retiring the skill for this model",
        )
    };
    Some(candidate.finding(kind, message, advice, Vec::new()))
}

/// How closely the agent keeps to the workflow, whatever the quality of the result.
fn fidelity(candidate: &CandidateArm) -> Finding {
    let aspects = ["step order", "required steps", "format and rules"];
    let scored = |name| {
        let score = score_over(candidate.trials, |check| aspect(check) == Some(name))?.value?;
        Some((format!("{name} {}", percent(score)), score))
    };
    let (parts, scores): (Vec<String>, Vec<f64>) = aspects.into_iter().filter_map(scored).unzip();
    let (message, advice) = if parts.is_empty() {
        (
            "workflow fidelity was not measured".to_owned(),
            "add process and compliance checks, or checks on tool calls",
        )
    } else if scores.iter().all(|&score| score >= 1.0) {
        (
            format!("workflow fidelity: {}", parts.join(", ")),
            "keep the skill: a better model cannot guess your workflow",
        )
    } else {
        (
            format!("workflow fidelity: {}", parts.join(", ")),
            "spell out the steps and rules that were not followed",
        )
    };
    candidate.finding(FindingKind::WorkflowFidelity, message, advice, Vec::new())
}

fn aspect(check: &PlannedCheck) -> Option<&'static str> {
    match (check.kind, check.category) {
        (CheckKind::ToolOrder, _) => Some("step order"),
        (_, Some(Category::Compliance)) => Some("format and rules"),
        (CheckKind::SkillTriggered, _) => None,
        (CheckKind::ToolCalls | CheckKind::CliCalled, _) | (_, Some(Category::Process)) => {
            Some("required steps")
        }
        _ => None,
    }
}
