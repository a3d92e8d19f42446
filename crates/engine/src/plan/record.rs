//! The plan as it is stored and summarised.

use std::time::SystemTime;

use serde_json::{Map, Value, json};
use skilltrial_core::secret::{is_secret, secrets_in};
use skilltrial_core::{
    ArmRole, Case, Check, DrawRule, ModelSource, Options, PlannedCase, PlannedCheck, PlannedSuite,
    Rule, RunPlan, Suite,
};
use skilltrial_store::{Floors, Store};

use super::gates::gates;
use crate::agent_cache::AgentCache;
use crate::arm::SuitePlan;
use crate::hash::FileHashes;
use crate::inputs::stored_hashes;
use crate::isolation;
use crate::select::{RunRequest, Selection};

pub(super) fn run_plan(
    selection: &Selection,
    suites: &[SuitePlan],
    planned: Vec<PlannedSuite>,
    plan_hash: String,
    agents: &AgentCache<'_>,
) -> RunPlan {
    let arms = suites.iter().flat_map(|suite| &suite.arms);
    RunPlan {
        id: Store::new_run_id(),
        plan_hash,
        started_at: humantime::format_rfc3339_seconds(SystemTime::now()).to_string(),
        paths: selection.request.paths.clone(),
        flags: flags(&selection.request),
        isolation: isolation::weakest(arms.map(|arm| arm.policy.isolation)),
        model_source: model_source(selection, agents),
        suites: planned,
        min_pass_rate: selection.settings.min_pass_rate,
        draw_seed: selection.settings.until_decided.then_some(selection.seed),
        draw_rule: DrawRule::ByGate,
        rehearsals: Vec::new(),
        part: None,
        silenced: selection.silence.codes(None),
    }
}

fn model_source(selection: &Selection, agents: &AgentCache<'_>) -> ModelSource {
    if selection.request.scripted {
        return ModelSource::Scripted;
    }
    if selection.settings.is_simulated {
        return ModelSource::Simulated;
    }
    let agents = agents.found();
    let mut sources = agents.iter().map(|agent| agent.model_source());
    sources
        .find(|source| *source != ModelSource::Model)
        .unwrap_or(ModelSource::Model)
}

fn flags(request: &RunRequest) -> Map<String, Value> {
    let mut flags = given(json!({
        "skill": request.skill,
        "experiment": request.experiment,
        "set": request.overrides,
    }));
    flags.extend(lasting_flags(&request.flags));
    flags
}

/// The flags that say what is measured, without those that say how much may be spent this time.
pub(crate) fn lasting_flags(flags: &Options) -> Map<String, Value> {
    let without_secret = |entry: &String| match entry.split_once('=') {
        Some((name, value)) if is_secret(name, value) || !secrets_in(name, value).is_empty() => {
            name.to_owned()
        }
        _ => entry.clone(),
    };
    let env = flags.env.as_ref();
    given(json!(Options {
        max_trials: None,
        max_cost: None,
        fresh: None,
        yes: None,
        run_dir: None,
        env: env.map(|entries| entries.iter().map(without_secret).collect()),
        ..flags.clone()
    }))
}

/// The entries of an object that have a value.
fn given(flags: Value) -> Map<String, Value> {
    let mut flags = flags.as_object().cloned().unwrap_or_default();
    flags.retain(|_, value| !value.is_null() && *value != json!([]));
    flags
}

pub(super) fn planned_suite(
    suite: &Suite,
    plan: &SuitePlan,
    selection: &Selection,
    floors: &Floors,
    hashes: &FileHashes,
) -> PlannedSuite {
    let candidate = plan
        .arms
        .iter()
        .find(|arm| arm.planned.role == ArmRole::Candidate);
    let mut skill_files = match (candidate, &suite.skill) {
        (Some(arm), Some(skill)) => arm.skills.files_of(&skill.name),
        _ => Vec::new(),
    };
    skill_files.retain(|file| file != "SKILL.md");
    let is_compared = plan.arms.iter().any(|arm| arm.planned.against.is_some());
    let skill = suite.skill.as_deref();
    let mut planned = PlannedSuite {
        id: suite.id.clone(),
        kind: suite.kind,
        format: suite.format,
        source: suite.source.clone(),
        skill: skill.map(|skill| skill.name.clone()),
        purpose: selection.config_for(suite).purpose,
        skill_files,
        skill_hashes: skill
            .map(skilltrial_files::skill_hashes)
            .unwrap_or_default(),
        tests_hash: String::new(),
        window: candidate.and_then(|arm| arm.window),
        gates: gates(suite, selection, floors),
        arms: plan.arms.iter().map(|arm| arm.planned.clone()).collect(),
        cases: planned_cases(&suite.cases, is_compared),
        silenced: selection.silence.codes(skill),
    };
    let mut variants = Vec::from_iter(plan.arms.iter().map(|arm| &*arm.cases));
    variants.dedup_by(|one, other| std::ptr::eq(*one, *other));
    stored_hashes::hash_tests(&mut planned, &variants, hashes, &selection.request.cwd);
    planned
}

/// This is the one place that decides which checks count in a run. When arms are compared, a
/// check that only the skill can pass would make any skill look helpful, so it gets no weight,
/// or counts only for the gates.
pub(crate) fn planned_cases(cases: &[Case], is_compared: bool) -> Vec<PlannedCase> {
    let plan_case = |case: &Case| {
        let is_fair =
            |check: &Check| !check.with_skill_only && !check.is_uncompared && check.weight > 0.0;
        let counts_only_fair_checks = is_compared && case.checks.iter().any(is_fair);
        let checks = case.checks.iter().map(|check| {
            let mut planned = planned_check(check);
            if counts_only_fair_checks {
                planned.is_uncompared = check.is_uncompared;
                if check.with_skill_only {
                    planned.weight = 0.0;
                }
            }
            planned
        });
        PlannedCase {
            id: case.id.clone(),
            prompt: case.prompt.clone(),
            source: case.source.clone(),
            checks: checks.collect(),
            hash: String::new(),
            forbids_skills: case.checks.iter().any(forbids_skills),
        }
    };
    cases.iter().map(plan_case).collect()
}

fn planned_check(check: &Check) -> PlannedCheck {
    let needs = check.rule.needs();
    PlannedCheck {
        description: check.description.clone(),
        kind: check.rule.kind(),
        weight: check.weight,
        is_uncompared: false,
        pass_threshold: check.pass_threshold,
        counts_by_score: check.counts_by_score,
        category: check.category,
        expected_label: needs.expected_label.map(String::from),
        skill: needs.skill.map(String::from),
    }
}

fn forbids_skills(check: &Check) -> bool {
    let Rule::ToolCalls(rule) = &check.rule else {
        return false;
    };
    rule.calls.tool.as_deref() == Some("Skill") && rule.count.max == Some(0)
}
