//! Joins the shards of one plan into a new run, which is gated like any other.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};

use skilltrial_core::text::count;
use skilltrial_core::{
    Cause, Code, Manifest, Part, PlannedArm, Problem, RunOutcome, RunPlan, Source, TrialResult,
};
use skilltrial_history::StoredRun;
use skilltrial_store::{Origin, Redactor, RunDir, RunFile, Store, StoreError};
use skilltrial_summary::summarize;

use crate::inputs::stored_hashes::part_hash;

/// A warning names at most this many missing shards.
const MISSING_NAMED: usize = 10;

struct StoredShard {
    dir: RunDir,
    origin: Origin,
    manifest: Manifest,
    part: Part,
    results: Vec<TrialResult>,
}

/// The trials of a shard that is not among `folders` count as skipped. An error means that no run
/// was stored.
pub fn merge(
    folders: &[PathBuf],
    run_dir: Option<&Path>,
    cwd: &Path,
) -> Result<StoredRun, Problem> {
    let mut shards = folders
        .iter()
        .map(|folder| StoredShard::open(folder))
        .collect::<Result<Vec<_>, _>>()?;
    let mut problems = Vec::new();
    check_same_plan(&shards)?;
    drop_repeats(&mut shards, &mut problems);
    let Some(first) = shards.first() else {
        return Err(
            Problem::error(Code::NoSuchRun, "there is no shard to merge")
                .remedy("name the folders that `run --shard I/N --run-dir DIR` wrote"),
        );
    };
    problems.extend(missing(&shards, first.part.shard.count()));
    let mut manifest = joined(first, &shards, problems);
    manifest.plan.make_paths_relative(cwd);
    for problem in &mut manifest.problems {
        problem.make_relative(cwd);
    }

    let store = Store::in_folder(cwd);
    if let Some(folder) = run_dir {
        store.check_free(folder)?;
    }
    let dir = store.begin_run(run_dir, &manifest)?;
    let run = RunFile {
        origin: first.origin.clone(),
        manifest,
    };
    // The run exists only once it is saved, so a merge that is killed leaves no run with trials missing.
    for shard in &shards {
        shard.copy_trials(&dir).map_err(StoreError::from)?;
    }
    // The shards' files have no secrets left to mask.
    dir.save(&run, &Redactor::new([]))
        .map_err(StoreError::from)?;
    let results = shards.into_iter().flat_map(|shard| shard.results).collect();
    Ok(StoredRun {
        folder: dir.path().to_owned(),
        manifest: run.manifest,
        results,
    })
}

impl StoredShard {
    fn open(folder: &Path) -> Result<Self, Problem> {
        let (dir, run) = RunDir::open(folder)?;
        let RunFile {
            origin,
            mut manifest,
        } = run;
        let refuse = |what: &str, remedy: &str| {
            Problem::error(Code::NotAShard, format!("run {} {what}", manifest.plan.id))
                .at(&Source::file(folder))
                .remedy(remedy)
        };
        let part = match &manifest.plan.part {
            Some(part) if part_hash(part) == manifest.plan.plan_hash => part.clone(),
            Some(_) => {
                return Err(refuse(
                    "is a regraded shard",
                    "merge the shards first, then regrade",
                ));
            }
            None => {
                return Err(refuse(
                    "is not a shard",
                    "name only runs that were made with --shard",
                ));
            }
        };
        let (results, problems) = dir.results(&manifest);
        manifest.problems.extend(problems);
        Ok(Self {
            dir,
            origin,
            manifest,
            part,
            results,
        })
    }

    fn copy_trials(&self, into: &RunDir) -> io::Result<()> {
        for result in &self.results {
            let (Some(from), Some(to)) = (self.dir.trial(&result.key), into.trial(&result.key))
            else {
                continue;
            };
            fs_err::create_dir_all(to.path())?;
            skilltrial_files::copy_into(to.path(), Path::new(""), from.path(), |_| true)?;
        }
        Ok(())
    }

    fn of_arms<T: PartialEq>(&self, read: impl Fn(&PlannedArm) -> T) -> Vec<T> {
        self.part
            .whole_suites
            .iter()
            .flat_map(|suite| &suite.arms)
            .map(read)
            .collect()
    }

    fn prompts(&self) -> Vec<(&String, &String)> {
        let cases = self.part.whole_suites.iter().flat_map(|suite| &suite.cases);
        cases.map(|case| (&case.id, &case.prompt)).collect()
    }

    /// Says in what two shards differ, if they are not parts of one plan.
    fn difference(&self, other: &Self) -> Option<&'static str> {
        if self.part.shard.count() != other.part.shard.count() {
            return Some("numbers of shards");
        }
        if self.part.identity == other.part.identity {
            return None;
        }
        let arms_differ_in =
            |read: fn(&PlannedArm) -> String| self.of_arms(read) != other.of_arms(read);
        let difference = if self.prompts() != other.prompts() {
            "cases"
        } else if arms_differ_in(|arm| format!("{} {} {:?}", arm.id, arm.repeats, arm.model)) {
            "arms, models or repeats"
        } else if arms_differ_in(|arm| format!("{} {}", arm.agent, arm.agent_version)) {
            "agents or agent versions"
        } else if arms_differ_in(|arm| arm.skills_hash.clone()) {
            "skills"
        } else if self.manifest.plan.isolation != other.manifest.plan.isolation {
            "kinds of isolation"
        } else {
            "checks, starting files, gates, settings or versions of skilltrial"
        };
        Some(difference)
    }
}

fn check_same_plan(shards: &[StoredShard]) -> Result<(), Problem> {
    let Some((first, others)) = shards.split_first() else {
        return Ok(());
    };
    let Some((other, difference)) = others
        .iter()
        .find_map(|shard| Some((shard, first.difference(shard)?)))
    else {
        return Ok(());
    };
    let message = format!(
        "shard {} is not of the same plan as shard {}: they had different {difference}",
        other.part.shard, first.part.shard
    );
    Err(Problem::error(Code::DifferentPlans, message)
        .at(&Source::file(other.dir.path()))
        .remedy("run every shard from one commit, with the same flags and the same agent version"))
}

/// Of two runs of one shard, the fuller counts, and of equally full ones the earlier. The scores play no
/// part, so running a shard again is no second chance at a lucky draw.
fn drop_repeats(shards: &mut Vec<StoredShard>, problems: &mut Vec<Problem>) {
    shards.sort_by_cached_key(|shard| {
        let measured = summarize(&shard.manifest, &shard.results).trials.measured;
        (
            shard.part.shard.number(),
            Reverse(measured),
            shard.manifest.plan.id.clone(),
        )
    });
    shards.dedup_by(|repeat, kept| {
        let is_repeat = repeat.part.shard == kept.part.shard;
        if is_repeat {
            let message = format!(
                "shard {} was given more than once, and counts once, as run {}",
                kept.part.shard, kept.manifest.plan.id
            );
            problems.push(Problem::note(Code::RepeatedShard, message));
        }
        is_repeat
    });
}

fn missing(shards: &[StoredShard], of: usize) -> Option<Problem> {
    let given: HashSet<_> = shards
        .iter()
        .map(|shard| shard.part.shard.number())
        .collect();
    let absent = of.saturating_sub(given.len());
    if absent == 0 {
        return None;
    }
    let numbers = (1..=of)
        .filter(|number| !given.contains(number))
        .take(MISSING_NAMED);
    let named = Vec::from_iter(numbers.map(|number| format!("{number}/{of}"))).join(", ");
    let more = if absent > MISSING_NAMED { ", …" } else { "" };
    let message = format!(
        "the merge lacks {} ({named}{more}); those trials count as skipped",
        count(absent, "shard")
    );
    Some(
        Problem::warning(Code::MissingShard, message)
            .remedy("run what is missing, and merge all the shards again"),
    )
}

fn joined(first: &StoredShard, shards: &[StoredShard], mut problems: Vec<Problem>) -> Manifest {
    let manifests = || shards.iter().map(|shard| &shard.manifest);
    problems.extend(manifests().flat_map(|shard| shard.problems.iter().cloned()));
    let mut seen = HashSet::new();
    problems.retain(|problem| seen.insert(problem.clone()));
    let mut rehearsals = Vec::new();
    for rehearsal in manifests().flat_map(|shard| &shard.plan.rehearsals) {
        if !rehearsals.contains(rehearsal) {
            rehearsals.push(rehearsal.clone());
        }
    }
    let mut flags = first.manifest.plan.flags.clone();
    flags.shift_remove("shard");
    let plan = RunPlan {
        flags,
        id: Store::new_run_id(),
        plan_hash: first.part.whole_hash.clone(),
        started_at: manifests()
            .map(|shard| shard.plan.started_at.clone())
            .min()
            .unwrap_or_default(),
        suites: first.part.whole_suites.clone(),
        rehearsals,
        part: None,
        ..first.manifest.plan.clone()
    };
    let outcome = RunOutcome {
        is_in_progress: false,
        duration_ms: manifests()
            .filter_map(|shard| shard.outcome.duration_ms)
            .max(),
        other_spend: manifests().map(|shard| shard.outcome.other_spend).sum(),
        // The merge itself was not interrupted: what such a shard left out falls under the verdict rule.
        stopped: manifests()
            .filter_map(|shard| shard.outcome.stopped.clone())
            .find(|why| why.cause != Cause::Interrupted),
        preferences: manifests()
            .flat_map(|shard| shard.outcome.preferences.iter().cloned())
            .collect(),
    };
    Manifest {
        plan,
        outcome,
        problems,
    }
}
