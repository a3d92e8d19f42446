//! The plan as it is stored and summarised.

use std::path::Path;
use std::time::SystemTime;

use serde_json::{Map, Value, json};
use skilltrial_core::text::is_secret;
use skilltrial_core::{
    Case, Code, Isolation, Manifest, Method, ModelSource, Options, PlannedCase, PlannedCheck,
    PlannedSuite, Problem, Rule, RunOutcome, RunPlan, Suite,
};
use skilltrial_store::{Floors, Store};

use super::{AgentCache, Plan, SuitePlan, gates};
use crate::hash::Contents;
use crate::{Request, Selection, hash, trial};

pub(super) fn new(
    selection: &Selection,
    suites: Vec<PlannedSuite>,
    isolation: Isolation,
    roster: &AgentCache<'_>,
    mut problems: Vec<Problem>,
) -> Manifest {
    let agents = roster.agents();
    problems.extend(agents.iter().filter_map(|agent| agent.sign_in().caveat));
    if suites.is_empty() && !problems.iter().any(Problem::is_error) {
        problems.push(
            Problem::error(Code::NoCases, "no case is left to run")
                .remedy("add trigger tests, or use a real model"),
        );
    }
    let estimated = agents
        .iter()
        .map(|agent| agent.realism())
        .find(|realism| *realism != ModelSource::Model);
    let plan = RunPlan {
        id: Store::new_run_id(),
        plan_hash: String::new(),
        started_at: humantime::format_rfc3339_seconds(SystemTime::now()).to_string(),

        paths: selection.request.paths.clone(),
        flags: flags(&selection.request),
        isolation,
        model_source: if selection.request.scripted {
            ModelSource::Scripted
        } else if selection.options.method == Some(Method::Simulated) {
            ModelSource::Simulated
        } else {
            estimated.unwrap_or(ModelSource::Model)
        },
        suites,
        min_pass_rate: selection.options.min_pass_rate,
        draw_seed: (selection.options.until_decided == Some(true)).then_some(selection.seed),
        rehearsals: Vec::new(),
        part: None,
    };
    Manifest {
        plan,
        outcome: RunOutcome::NOT_STARTED,
        problems,
    }
}

/// Those that say what is measured, and not how much may be spent on it this time.
pub(crate) fn lasting_flags(flags: &Options) -> Map<String, Value> {
    let without_secret = |entry: &String| match entry.split_once('=') {
        Some((name, value)) if is_secret(name, value) => name.to_owned(),
        _ => entry.clone(),
    };
    let env = flags
        .env
        .as_ref()
        .map(|entries| entries.iter().map(without_secret).collect());
    let lasting = Options {
        max_trials: None,
        max_cost: None,
        fresh: None,
        yes: None,
        run_dir: None,
        env,
        ..flags.clone()
    };
    given(json!(lasting))
}

fn flags(request: &Request) -> Map<String, Value> {
    let target =
        json!({"skill": request.skill, "experiment": request.experiment, "set": request.overrides});
    given(target)
        .into_iter()
        .chain(lasting_flags(&request.flags))
        .collect()
}

fn given(flags: Value) -> Map<String, Value> {
    let all = flags.as_object().cloned().into_iter().flatten();
    all.filter(|(_, value)| !value.is_null() && *value != json!([]))
        .collect()
}

pub(super) fn planned_suite(
    suite: &Suite,
    plan: &SuitePlan,
    selection: &Selection,
    floors: &Floors,
) -> PlannedSuite {
    let skill = suite.skill.as_ref().map(|skill| skill.name.clone());
    let candidate = plan.arms.iter().find(|arm| arm.is_candidate());
    let mut skill_files = candidate
        .zip(skill.as_ref())
        .map(|(arm, name)| arm.skills.files_of(name))
        .unwrap_or_default();
    skill_files.retain(|file| file != "SKILL.md");
    PlannedSuite {
        id: suite.id.clone(),
        kind: suite.kind,
        format: suite.format,
        source: suite.source.clone(),
        skill,
        purpose: selection.settings(suite).purpose,
        skill_files,
        skill_hashes: suite
            .skill
            .as_deref()
            .map(crate::skill_hashes)
            .unwrap_or_default(),
        tests_hash: String::new(),
        window: candidate.and_then(|arm| arm.window),
        gates: gates(suite, selection, floors),
        arms: plan.arms.iter().map(|arm| arm.planned.clone()).collect(),
        cases: planned_cases(
            &suite.cases,
            plan.arms.iter().any(|arm| arm.planned.against.is_some()),
        ),
    }
}

/// When arms are compared, a check that only the skill can pass would make any skill look helpful.
pub(crate) fn planned_cases(cases: &[Case], is_compared: bool) -> Vec<PlannedCase> {
    let planned = cases.iter().map(|case| {
        let has_fair_check = case
            .checks
            .iter()
            .any(|check| !check.with_skill_only && check.weight > 0.0);
        let checks = case.checks.iter().map(|check| PlannedCheck {
            description: check.description.clone(),
            kind: check.rule.kind(),
            weight: if is_compared && has_fair_check && check.with_skill_only {
                0.0
            } else {
                check.weight
            },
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
            hash: String::new(),
            forbids_skills: case.checks.iter().any(|check| match &check.rule {
                Rule::ToolCalls(rule) => {
                    rule.calls.tool.as_deref() == Some("Skill") && rule.count.max == Some(0)
                }
                _ => false,
            }),
        }
    });
    planned.collect()
}

/// Fills in the hashes of a suite's tests, from its cases as each variant has them.
pub(crate) fn hash_tests(
    planned: &mut PlannedSuite,
    variants: &[&[Case]],
    contents: &Contents,
    cwd: &Path,
) {
    // So that runs from two checkouts can be compared and merged.
    let project = json!(cwd).to_string();
    let of_case = |case: &Case| {
        let test = json!([
            case.prompt,
            case.user,
            case.workspace,
            case.checks,
            case.expected_output
        ])
        .to_string();
        hash::of(&(
            test.replace(project.trim_matches('"'), ""),
            trial::copied_inputs(case, contents),
        ))
    };
    for (position, case) in planned.cases.iter_mut().enumerate() {
        let mut hashes = Vec::from_iter(
            variants
                .iter()
                .filter_map(|cases| cases.get(position))
                .map(of_case),
        );
        hashes.dedup();
        case.hash = hash::of(&hashes);
    }
    planned.tests_hash = hash::of(&Vec::from_iter(
        planned.cases.iter().map(|case| (&case.id, &case.hash)),
    ));
}

impl Plan<'_> {
    /// Fills in the hashes that tell whether two runs had the same tests, and the same plan.
    pub(super) fn hash_inputs(&mut self) {
        let mut arms = Vec::new();
        for (suite, planned) in self.suites.iter().zip(&mut self.manifest.plan.suites) {
            let mut variants: Vec<&[Case]> = suite.arms.iter().map(|arm| &*arm.cases).collect();
            variants.dedup_by(|a, b| std::ptr::eq(*a, *b));
            hash_tests(planned, &variants, &self.contents, &self.cwd);
            let setups = suite
                .arms
                .iter()
                .map(|arm| json!([arm.identity(), arm.setup_hash(), arm.limits, arm.window]));
            arms.push(json!([
                suite.id,
                planned.tests_hash,
                Vec::from_iter(setups)
            ]));
        }
        self.manifest.plan.plan_hash = hash::of(&arms);
    }
}
