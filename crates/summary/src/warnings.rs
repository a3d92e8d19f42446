//! The warnings that only a run's results can give.

use std::collections::BTreeSet;

use skilltrial_core::text::count;
use skilltrial_core::{Code, ModelSource, PlannedSuite, Problem, RunPlan};

use crate::trials::{ArmTrials, is_counted};
use crate::{Summary, TrialCounts, turns};

/// Leaves out the codes that were silenced when the run was made. `stored_results` is how many
/// results the run's folder holds.
pub(crate) fn of_run(
    plan: &RunPlan,
    arms: &[ArmTrials],
    stored_results: usize,
    summary: &Summary,
) -> Vec<Problem> {
    let mut warnings = Vec::new();
    let mut warn = |warning: Option<Problem>, silenced: &[Code]| {
        warnings.extend(warning.filter(|warning| !silenced.contains(&warning.code)));
    };
    warn(
        stray_results(stored_results, summary.trials),
        &plan.silenced,
    );
    for suite in &plan.suites {
        warn(unchecked_cases(suite), &suite.silenced);
    }
    for arm in arms {
        warn(turns::window_too_short(arm), &arm.suite.silenced);
    }
    let was_warned = |problem: &Problem| problem.code == Code::JudgeIsAgent;
    if plan.model_source == ModelSource::Model && !summary.problems.iter().any(was_warned) {
        for model in models_that_judged_themselves(plan, summary) {
            warn(Some(judged_itself(model)), &plan.silenced);
        }
    }
    warnings
}

fn stray_results(stored_results: usize, counts: TrialCounts) -> Option<Problem> {
    let stray = stored_results.saturating_sub(counts.measured + counts.unmeasured);
    if stray == 0 {
        return None;
    }
    let message = format!(
        "left out {} that the run's plan has no place for",
        count(stray, "stored result")
    );
    Some(Problem::warning(Code::StrayResult, message).remedy("give each run a folder of its own"))
}

/// Cases with no counted check are in no rate, so the others could pass a run in which they were
/// never tested.
fn unchecked_cases(suite: &PlannedSuite) -> Option<Problem> {
    let mut unchecked = suite
        .cases
        .iter()
        .filter(|case| !case.checks.iter().any(is_counted));
    let first = unchecked.next()?;
    let message = format!(
        "no check counts in {} of {}, starting with `{}`",
        count(unchecked.count() + 1, "case"),
        suite.id,
        first.id
    );
    let warning = Problem::warning(Code::CaseNotGraded, message).at(&first.source);
    Some(warning.remedy("add a check with a weight above 0"))
}

fn models_that_judged_themselves<'s>(plan: &RunPlan, summary: &'s Summary) -> BTreeSet<&'s str> {
    let mut models = BTreeSet::new();
    for suite in &summary.suites {
        let Some(judge) = &suite.judge else { continue };
        let is_silenced = |planned: &PlannedSuite| {
            planned.silenced.contains(&Code::JudgeIsAgent) && planned.id == suite.id
        };
        if plan.suites.iter().any(is_silenced) {
            continue;
        }
        for model in &suite.models {
            if judge.models.contains(model) {
                models.insert(model.as_str());
            }
        }
    }
    models
}

fn judged_itself(model: &str) -> Problem {
    let message = format!("{model} judged its own work, and may overlook its own mistakes");
    Problem::warning(Code::JudgeIsAgent, message).remedy("choose another model with --judge-model")
}
