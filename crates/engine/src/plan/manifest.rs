//! The plan as it is stored and summarised.

use std::time::SystemTime;

use serde_json::json;
use skilltrial_core::{
    Case, Isolation, Manifest, Method, PlannedCase, PlannedCheck, PlannedSuite, Problem, Realism, Rule,
    Spend, Suite,
};
use skilltrial_store::{Floors, Store};

use super::{Plan, Roster, SuitePlan, gates};
use crate::hash::Contents;
use crate::{Selection, hash, trial};

pub(super) fn new(
    selection: &Selection,
    suites: Vec<PlannedSuite>,
    isolation: Isolation,
    roster: &Roster<'_>,
    mut problems: Vec<Problem>,
) -> Manifest {
    let agents = roster.agents();
    problems.extend(agents.iter().filter_map(|agent| agent.sign_in().caveat));
    if suites.is_empty() && !problems.iter().any(Problem::is_error) {
        problems.push(
            Problem::error("no-cases", "no case is left to run")
                .remedy("add trigger tests, or use a real model"),
        );
    }
    let estimated = agents.iter().map(|agent| agent.realism()).find(|realism| *realism != Realism::Model);
    Manifest {
        id: Store::new_run_id(),
        plan_hash: String::new(),
        started_at: humantime::format_rfc3339_seconds(SystemTime::now()).to_string(),
        duration_ms: None,
        paths: selection.request.paths.clone(),
        isolation,
        realism: if selection.request.scripted {
            Realism::Scripted
        } else if selection.options.method == Some(Method::Simulated) {
            Realism::Simulated
        } else {
            estimated.unwrap_or(Realism::Model)
        },
        suites,
        min_pass_rate: selection.options.min_pass_rate,
        draw_seed: (selection.options.until_decided == Some(true)).then_some(selection.seed),
        rehearsals: Vec::new(),
        preferences: Vec::new(),
        part: None,
        other_spend: Spend::NOTHING,
        stopped: None,
        problems,
    }
}

pub(super) fn planned_suite(
    suite: &Suite,
    plan: &SuitePlan,
    selection: &Selection,
    floors: &Floors,
) -> PlannedSuite {
    let skill = suite.skill.as_ref().map(|skill| skill.name.clone());
    let candidate = plan.arms.iter().find(|arm| arm.is_candidate());
    let mut skill_files =
        candidate.zip(skill.as_ref()).map(|(arm, name)| arm.skills.files_of(name)).unwrap_or_default();
    skill_files.retain(|file| file != "SKILL.md");
    PlannedSuite {
        id: suite.id.clone(),
        kind: suite.kind,
        format: suite.format,
        source: suite.source.clone(),
        skill,
        purpose: selection.settings(suite).purpose,
        skill_files,
        skill_hashes: suite.skill.as_deref().map(crate::skill_hashes).unwrap_or_default(),
        tests_hash: String::new(),
        window: candidate.and_then(|arm| arm.window),
        gates: gates(suite, selection, floors),
        arms: plan.arms.iter().map(|arm| arm.planned.clone()).collect(),
        cases: planned_cases(&suite.cases, plan.arms.iter().any(|arm| arm.planned.against.is_some())),
    }
}

/// When arms are compared, a check that only the skill can pass would make any skill look helpful.
pub(crate) fn planned_cases(cases: &[Case], is_compared: bool) -> Vec<PlannedCase> {
    let planned = cases.iter().map(|case| {
        let has_fair_check = case.checks.iter().any(|check| !check.with_skill_only && check.weight > 0.0);
        let checks = case.checks.iter().map(|check| PlannedCheck {
            description: check.description.clone(),
            kind: check.rule.kind().to_owned(),
            weight: if is_compared && has_fair_check && check.with_skill_only { 0.0 } else { check.weight },
            pass_threshold: check.pass_threshold,
            category: check.category,
            expected_label: check.rule.expected_label().map(String::from),
            skill: match &check.rule {
                Rule::SkillTriggered { skill, .. } => Some(skill.clone()),
                _ => None,
            },
        });
        PlannedCase {
            id: case.id.clone(),
            prompt: case.prompt.clone(),
            source: case.source.clone(),
            checks: checks.collect(),
        }
    });
    planned.collect()
}

/// Of the cases as each variant has them.
pub(crate) fn tests_hash<'a>(variants: impl IntoIterator<Item = &'a [Case]>, contents: &Contents) -> String {
    let of_case = |case: &Case| {
        hash::of(&(&case.id, trial::case_hash(case, contents), &case.checks, &case.expected_output))
    };
    let mut hashes: Vec<_> =
        variants.into_iter().map(|cases| hash::of(&Vec::from_iter(cases.iter().map(of_case)))).collect();
    hashes.dedup();
    hash::of(&hashes)
}

impl Plan<'_> {
    /// Fills in the hashes that tell whether two runs had the same tests, and the same plan.
    pub(super) fn hash_inputs(&mut self) {
        let mut arms = Vec::new();
        for (suite, planned) in self.suites.iter().zip(&mut self.manifest.suites) {
            let mut variants: Vec<&[Case]> = suite.arms.iter().map(|arm| &*arm.cases).collect();
            variants.dedup_by(|a, b| std::ptr::eq(*a, *b));
            planned.tests_hash = tests_hash(variants, &self.contents);
            let setups =
                suite.arms.iter().map(|arm| json!([arm.planned, arm.setup_hash(), arm.limits, arm.window]));
            arms.push(json!([suite.id, planned.tests_hash, Vec::from_iter(setups)]));
        }
        self.manifest.plan_hash = hash::of(&arms);
    }
}
