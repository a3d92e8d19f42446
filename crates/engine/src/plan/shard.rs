//! Cuts a plan down to one shard's cases. A case goes to one shard with all its arms and repeats.

use std::collections::HashSet;
use std::path::PathBuf;

use serde_json::json;
use skilltrial_core::text::is_secret;
use skilltrial_core::{Case, Code, Input, Part, PlannedSuite, Problem, Rule, Shard, Suite};

use super::{Arm, Plan};
use crate::{Selection, hash};

impl Plan<'_> {
    /// Call it once the plan is hashed.
    pub(super) fn keep_shard(&mut self, selection: &Selection) {
        let Some(shard) = selection.request.shard else {
            return;
        };
        self.manifest.problems.extend(obstacles(selection));
        let part = Part {
            shard,
            identity: self.identity(),
            whole_hash: self.manifest.plan.plan_hash.clone(),
            whole_suites: self.manifest.plan.suites.clone(),
        };
        let dealt = deal(&part.whole_suites, shard);
        for (position, (suite, planned)) in self
            .suites
            .iter_mut()
            .zip(&mut self.manifest.plan.suites)
            .enumerate()
        {
            let is_kept = |case: usize| dealt.contains(&(position, case));
            planned.cases = only(&planned.cases, is_kept);
            suite
                .arms
                .iter_mut()
                .for_each(|arm| arm.cases = only(&arm.cases, is_kept).into());
        }
        self.suites
            .retain(|suite| suite.arms.iter().any(|arm| !arm.cases.is_empty()));
        self.manifest
            .plan
            .suites
            .retain(|suite| !suite.cases.is_empty());
        self.manifest.plan.plan_hash = part_hash(&part);
        self.manifest.plan.part = Some(part);
    }

    /// Unlike the plan hash, it leaves out what differs between the jobs of one CI run: the project's folder,
    /// the provider's address and the values of secrets.
    fn identity(&self) -> String {
        let folder = self.cwd.canonicalize().unwrap_or_else(|_| self.cwd.clone());
        let prefix = json!(folder.to_string_lossy()).to_string();
        let portable = |value: serde_json::Value| {
            hash::of(&value.to_string().replace(prefix.trim_matches('"'), ""))
        };
        let suites = self
            .suites
            .iter()
            .zip(&self.manifest.plan.suites)
            .map(|(suite, planned)| {
                let arms =
                    Vec::from_iter(suite.arms.iter().map(|arm| portable(self.describe(arm))));
                let options = &suite.options;
                json!([
                    suite.id,
                    planned.gates,
                    arms,
                    options.judge_model,
                    options.judge_votes,
                    options.blind
                ])
            });
        let manifest = &self.manifest;
        hash::of(&(
            env!("CARGO_PKG_VERSION"),
            manifest.plan.model_source,
            manifest.plan.min_pass_rate,
            // An agent takes its default model from these.
            Vec::from_iter(
                self.host
                    .variables()
                    .iter()
                    .filter(|(name, _)| name.ends_with("_MODEL")),
            ),
            Vec::from_iter(suites),
        ))
    }

    fn describe(&self, arm: &Arm) -> serde_json::Value {
        let inputs = arm.cases.iter().flat_map(|case| &case.workspace.inputs);
        let copied = inputs.filter_map(|input| match input {
            Input::Copy { from, .. } => Some(self.contents.of(from)),
            _ => None,
        });
        let checkers = arm.cases.iter().flat_map(|case| {
            case.checks.iter().flat_map(|check| match &check.rule {
                Rule::Command(rule) => checker_files(&rule.command, case),
                _ => Vec::new(),
            })
        });
        let copied = copied.chain(checkers.map(|file| self.contents.of(&file)));
        let env = arm
            .policy
            .env
            .iter()
            .map(|(name, value)| (name, (!is_secret(name, value)).then_some(value)));
        json!([
            [arm.identity(), *arm.cases, Vec::from_iter(copied)],
            [
                arm.settings,
                arm.grants,
                arm.needs,
                arm.limits,
                arm.window,
                arm.timeout
            ],
            [
                arm.forced,
                arm.is_simulated,
                arm.default_user,
                arm.scores_every_skill
            ],
            [arm.policy.isolation, Vec::from_iter(env)],
        ])
    }
}

/// The files that a command names below `$TASK_DIR`. The rest of that folder may hold a machine's own files.
fn checker_files(command: &str, case: &Case) -> Vec<PathBuf> {
    let named = command.split("TASK_DIR").skip(1).filter_map(|rest| {
        let path = rest.trim_start_matches(['}', '"']).strip_prefix('/')?;
        path.split(|letter: char| letter.is_whitespace() || "\"';|&)".contains(letter))
            .next()
    });
    let files = named.filter_map(|path| Some(case.workspace.task_dir.as_ref()?.join(path)));
    files.filter(|file| file.is_file()).collect()
}

/// The plan hash of a shard. It keeps one shard from being resumed as another.
pub(crate) fn part_hash(part: &Part) -> String {
    hash::of(&(&part.whole_hash, part.shard))
}

/// The positions of the shard's suites and cases. Like cases are dealt in a row, which evens out the work.
fn deal(suites: &[PlannedSuite], shard: Shard) -> HashSet<(usize, usize)> {
    let mut cases = Vec::new();
    for (position, suite) in suites.iter().enumerate() {
        let trials: u64 = suite.arms.iter().map(|arm| u64::from(arm.repeats)).sum();
        cases.extend((0..suite.cases.len()).map(|case| ((suite.kind, trials), (position, case))));
    }
    cases.sort_unstable();
    let turns = cases.into_iter().enumerate();
    turns
        .filter(|(turn, _)| shard.is_dealt(*turn))
        .map(|(_, (_, place))| place)
        .collect()
}

fn only<T: Clone>(items: &[T], is_kept: impl Fn(usize) -> bool) -> Vec<T> {
    items
        .iter()
        .enumerate()
        .filter(|(position, _)| is_kept(*position))
        .map(|(_, item)| item.clone())
        .collect()
}

/// What would leave the parts unfit to merge, found before they are paid for.
fn obstacles(selection: &Selection) -> impl Iterator<Item = Problem> {
    let early = (selection.options.until_decided == Some(true)).then(|| {
        Problem::error(
            Code::Usage,
            "--until-decided cannot be combined with --shard, since no shard sees every result",
        )
        .remedy("leave out one of the two")
    });
    let random = selection
        .suites
        .iter()
        .find(|suite| is_drawn_at_random(suite, selection))
        .map(|suite| {
            Problem::error(
                Code::ShardNeedsSeed,
                format!("each shard would draw another sample of {}", suite.id),
            )
            .at(&suite.source)
            .remedy("give all shards the same --seed, such as the number of the CI run")
        });
    early.into_iter().chain(random)
}

fn is_drawn_at_random(suite: &Suite, selection: &Selection) -> bool {
    let (flags, options) = (&selection.request.flags, selection.options_for(suite));
    let takes_fixed_rows =
        options.sample.is_some() && (flags.sample.is_some() || flags.sample_per_stratum.is_none());
    let is_seeded = match takes_fixed_rows {
        true => options.seed.is_none(),
        false => suite
            .sampling
            .as_ref()
            .is_some_and(|sampling| sampling.seed.is_some()),
    };
    selection.sampled.contains(&suite.id) && selection.options.seed.is_none() && !is_seeded
}
