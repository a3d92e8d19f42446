//! Cuts a plan down to one shard's cases. A case goes to one shard with all its arms and repeats.

use std::collections::HashSet;
use std::path::Path;

use skilltrial_agents::Host;
use skilltrial_core::{Code, Part, PlannedSuite, Problem, RunPlan, Sample, Shard};

use crate::arm::SuitePlan;
use crate::hash::FileHashes;
use crate::inputs::stored_hashes;
use crate::select::Selection;

/// What would leave the shards unfit to merge, found before they are paid for.
pub(super) fn objections(selection: &Selection) -> Vec<Problem> {
    let mut problems = Vec::new();
    if selection.settings.until_decided {
        let message = "--until-decided cannot be combined with --shard, \
                       since no shard sees every result";
        problems.push(Problem::error(Code::Usage, message).remedy("leave out one of the two"));
    }
    let drawn_at_random = selection.suites.iter().find(|suite| {
        let sample = selection.settings_for(suite).sample;
        selection.sampled.contains(&suite.id)
            && matches!(sample, Sample::PerStratum { seed: None, .. })
    });
    if let Some(suite) = drawn_at_random {
        let message = format!("each shard would draw another sample of {}", suite.id);
        problems.push(
            Problem::error(Code::ShardNeedsSeed, message)
                .at(&suite.source)
                .remedy("give all shards the same --seed, such as the number of the CI run"),
        );
    }
    problems
}

/// The hash that all the shards of this plan share.
pub(super) fn identity(
    suites: &[SuitePlan],
    record: &RunPlan,
    host: &Host,
    hashes: &FileHashes,
    cwd: &Path,
) -> String {
    let variables = host.variables().iter();
    let default_models = Vec::from_iter(variables.filter(|(name, _)| name.ends_with("_MODEL")));
    stored_hashes::shard_identity(suites, record, &default_models, hashes, cwd)
}

pub(super) fn keep_share(
    shard: Shard,
    identity: String,
    suites: &mut Vec<SuitePlan>,
    record: &mut RunPlan,
) {
    let part = Part {
        shard,
        identity,
        whole_hash: record.plan_hash.clone(),
        whole_suites: std::mem::take(&mut record.suites),
    };
    let dealt = deal(&part.whole_suites, shard);
    let whole = std::mem::take(suites).into_iter().zip(&part.whole_suites);
    for (position, (mut suite, planned)) in whole.enumerate() {
        let is_dealt = |case: usize| dealt.contains(&(position, case));
        let cases = only(&planned.cases, is_dealt);
        if cases.is_empty() {
            continue;
        }
        for arm in &mut suite.arms {
            arm.cases = only(&arm.cases, is_dealt).into();
        }
        suites.push(suite);
        record.suites.push(PlannedSuite {
            cases,
            ..planned.clone()
        });
    }
    record.plan_hash = stored_hashes::part_hash(&part);
    record.part = Some(part);
}

/// The positions of the shard's cases, each with that of its suite. Cases of like cost are dealt
/// one after the other, which evens out the work.
fn deal(suites: &[PlannedSuite], shard: Shard) -> HashSet<(usize, usize)> {
    let mut cases = Vec::new();
    for (position, suite) in suites.iter().enumerate() {
        let trials: u64 = suite.arms.iter().map(|arm| u64::from(arm.repeats)).sum();
        let cost = (suite.kind, trials);
        cases.extend((0..suite.cases.len()).map(|case| (cost, (position, case))));
    }
    cases.sort_unstable();
    let places = cases.into_iter().map(|(_, place)| place);
    only(&Vec::from_iter(places), |turn| shard.is_dealt(turn))
        .into_iter()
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
