//! The hashes that are stored with a run and compared by later builds.
//!
//! `--resume`, `regrade`, `compare` and `merge` all compare a stored hash with one made now, so
//! the layout of what is hashed here is part of the store's format. Add an input only in a way
//! that leaves the hash as it is for runs that do not use it.

use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::{Value, json};
use skilltrial_core::secret::is_secret;
use skilltrial_core::{Case, Input, Part, PlannedArm, PlannedSuite, RunPlan, Suite};

use super::AgentSetup;
use crate::arm::{Arm, SuitePlan};
use crate::hash::{self, FileHashes};

/// Says whether a stored trial was given this case's prompt, user and starting files.
pub(crate) fn case_hash(case: &Case, hashes: &FileHashes) -> String {
    let copied = copied_inputs(case, hashes);
    hash::of(&(&case.prompt, &case.user, &case.workspace, copied))
}

/// Fills in the hashes that say whether two runs had the same tests. `variants` has the suite's
/// cases as each of its variants has them.
pub(crate) fn hash_tests(
    planned: &mut PlannedSuite,
    variants: &[&[Case]],
    hashes: &FileHashes,
    cwd: &Path,
) {
    let project = ProjectPath::new(cwd);
    for (position, case) in planned.cases.iter_mut().enumerate() {
        let versions = variants.iter().filter_map(|cases| cases.get(position));
        case.hash = test_hash(versions, &project, hashes);
    }
    let cases = planned.cases.iter().map(|case| (&case.id, &case.hash));
    planned.tests_hash = hash::of(&Vec::from_iter(cases));
}

/// The hash that a run started in `cwd` would now store for each case of the suite.
pub fn test_hashes(suite: &Suite, cwd: &Path) -> Vec<String> {
    let (project, hashes) = (ProjectPath::new(cwd), FileHashes::default());
    let cases = suite.cases.iter();
    cases
        .map(|case| test_hash([case].into_iter(), &project, &hashes))
        .collect()
}

/// The hash that a run started in `cwd` would now store for this case.
pub fn current_test_hash(case: &Case, cwd: &Path) -> String {
    test_hash(
        [case].into_iter(),
        &ProjectPath::new(cwd),
        &FileHashes::default(),
    )
}

/// The hash of one case, given as each variant of its suite has it.
fn test_hash<'a>(
    versions: impl Iterator<Item = &'a Case>,
    project: &ProjectPath,
    hashes: &FileHashes,
) -> String {
    let hash_of = |case: &Case| {
        let test = (
            &case.prompt,
            &case.user,
            &case.workspace,
            &case.checks,
            &case.expected_output,
        );
        hash::of(&(project.removed_from(&test), copied_inputs(case, hashes)))
    };
    let mut versions = Vec::from_iter(versions.map(hash_of));
    versions.dedup();
    hash::of(&versions)
}

/// Says whether a stopped run may be resumed. The suites' tests must have their hashes.
pub(crate) fn plan_hash(suites: &[SuitePlan], planned: &[PlannedSuite]) -> String {
    let of_arm = |arm: &Arm| {
        let setup = AgentSetup::of(arm);
        json!([
            stored_arm(&arm.planned),
            setup_hash(&setup),
            setup.limits,
            setup.window
        ])
    };
    let suites = suites.iter().zip(planned).map(|(suite, planned)| {
        let arms = Vec::from_iter(suite.arms.iter().map(of_arm));
        json!([planned.id, planned.tests_hash, arms])
    });
    hash::of(&Vec::from_iter(suites))
}

/// The plan hash of a shard. It keeps one shard from being resumed as another.
pub(crate) fn part_hash(part: &Part) -> String {
    hash::of(&(&part.whole_hash, part.shard))
}

/// Says whether two shards are parts of one plan. Unlike the plan hash, it leaves out what differs
/// between the jobs of one CI run: the project's folder, the provider's address and the values of
/// secrets. `default_models` are the variables from which an agent takes its default model.
pub(crate) fn shard_identity(
    suites: &[SuitePlan],
    record: &RunPlan,
    default_models: &[(&String, &String)],
    hashes: &FileHashes,
    cwd: &Path,
) -> String {
    let project = ProjectPath::new(&cwd.canonicalize().unwrap_or_else(|_| cwd.to_owned()));
    let of_arm = |arm| hash::of(&project.removed_from(&portable_arm(arm, hashes)));
    let suites = suites.iter().zip(&record.suites).map(|(suite, planned)| {
        let arms = Vec::from_iter(suite.arms.iter().map(of_arm));
        let judge = &suite.settings.judge;
        // A setting at its default is hashed as null.
        let votes = (judge.votes != 1).then_some(judge.votes);
        let blind = suite.settings.blind.then_some(true);
        json!([planned.id, planned.gates, arms, judge.model, votes, blind])
    });
    hash::of(&(
        env!("CARGO_PKG_VERSION"),
        record.model_source,
        record.min_pass_rate,
        default_models,
        Vec::from_iter(suites),
    ))
}

/// It leaves out the limits and the window, which do not change what a rehearsal shows.
pub(crate) fn setup_hash(setup: &AgentSetup<'_>) -> String {
    let AgentSetup {
        agent,
        agent_version,
        model,
        sign_in,
        tuning,
        settings,
        grants,
        needs,
        isolation,
        image_id,
        network,
        env,
        forced,
        is_simulated,
        default_user,
        limits: _,
        window: _,
    } = setup;
    let hash = hash::of(&json!([
        [agent, agent_version, model, sign_in],
        [settings, grants, needs, isolation, image_id, network, env],
        [forced, is_simulated, default_user],
    ]));
    if tuning.is_empty() {
        hash
    } else {
        hash::of(&(hash, tuning))
    }
}

fn portable_arm(arm: &Arm, hashes: &FileHashes) -> Value {
    let AgentSetup {
        settings,
        grants,
        needs,
        isolation,
        env,
        forced,
        is_simulated,
        default_user,
        limits,
        window,
        // The stored arm has these.
        agent: _,
        agent_version: _,
        model: _,
        // These may differ between machines.
        sign_in: _,
        tuning: _,
        image_id: _,
        // This follows from `needs`.
        network: _,
    } = AgentSetup::of(arm);
    let mut files = Vec::from_iter(
        arm.cases
            .iter()
            .flat_map(|case| copied_inputs(case, hashes)),
    );
    files.extend(
        arm.cases
            .iter()
            .flat_map(checker_files)
            .map(|file| hashes.portable(&file)),
    );
    let env = env
        .iter()
        .map(|(name, value)| (name, (!is_secret(name, value)).then_some(value)));
    json!([
        [stored_arm(&arm.planned), *arm.cases, files],
        [settings, grants, needs, limits, window, arm.timeout],
        [forced, is_simulated, default_user, arm.scores_every_skill],
        [isolation, Vec::from_iter(env)],
    ])
}

fn stored_arm(arm: &PlannedArm) -> Value {
    json!({
        "name": arm.id.name(),
        "role": arm.role,
        "against": arm.against.as_ref().map(|baseline| baseline.name()),
        "agent": arm.agent,
        "agent_version": arm.agent_version,
        "model": arm.model,
        "skills_hash": arm.skills_hash,
        "repeats": arm.repeats,
    })
}

fn copied_inputs(case: &Case, hashes: &FileHashes) -> Vec<String> {
    let copied = case
        .workspace
        .inputs
        .iter()
        .filter_map(|input| match input {
            Input::Copy { from, .. } => Some(hashes.portable(from)),
            Input::Inline { .. } | Input::Repo { .. } => None,
        });
    copied.collect()
}

/// The files below `$TASK_DIR` that the case's checks name in their commands. The rest of that
/// folder may hold one machine's own files.
fn checker_files(case: &Case) -> Vec<PathBuf> {
    let Some(task_dir) = &case.workspace.task_dir else {
        return Vec::new();
    };
    let ends_a_path = |letter: char| letter.is_whitespace() || "\"';|&)".contains(letter);
    let commands = case
        .checks
        .iter()
        .filter_map(|check| check.rule.needs().command);
    commands
        .flat_map(|command| command.split("TASK_DIR").skip(1))
        .filter_map(|rest| rest.trim_start_matches(['}', '"']).strip_prefix('/'))
        .filter_map(|rest| rest.split(ends_a_path).next())
        .map(|path| task_dir.join(path))
        .filter(|file| file.is_file())
        .collect()
}

/// The project's folder, as it is spelt inside JSON. Leaving it out of a hash lets runs from two
/// checkouts be compared and merged.
struct ProjectPath(String);

impl ProjectPath {
    fn new(folder: &Path) -> Self {
        let quoted = json!(folder.to_string_lossy()).to_string();
        Self(quoted.trim_matches('"').to_owned())
    }

    fn removed_from(&self, value: &impl Serialize) -> String {
        let json = serde_json::to_string(value).unwrap_or_default();
        json.replace(&self.0, "")
    }
}
