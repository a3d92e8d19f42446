//! Carries out a plan, and reads a stored run back.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::time::Instant;

use skilltrial_core::{
    Cancel, Cause, Code, Cost, Manifest, Problem, Spend, TrialResult, Unmeasured,
};
use skilltrial_store::{Run, RunDir, StoreError};
use skilltrial_summary::{Summary, summarize};

use crate::event::Event;
use crate::judges::Judges;
use crate::plan::Plan;
use crate::schedule::{self, RateLimiter};
use crate::trial::Runner;

pub(crate) const DEFAULT_JOBS: usize = 4;
/// Stands for the spend of trials that left no record, and makes the run's total a lower bound.
const UNRECORDED: Spend = Spend {
    tokens_complete: false,
    cost: Cost::Unknown,
    ..Spend::NOTHING
};

/// A run that has ended, one way or another.
pub struct Finished {
    pub folder: PathBuf,
    pub manifest: Manifest,
    pub results: Vec<TrialResult>,
}

impl Finished {
    pub fn summary(&self) -> Summary {
        summarize(&self.manifest, &self.results)
    }
}

pub fn load(folder: &Path) -> Result<Finished, Problem> {
    let (dir, Run { mut manifest, .. }) = RunDir::open(folder)?;
    let (results, problems) = dir.results(&manifest);
    manifest.problems.extend(problems);
    Ok(Finished {
        folder: folder.to_owned(),
        manifest,
        results,
    })
}

/// A stored run is shared and moved, so it names files from the project and not from the machine.
pub(crate) fn shorten_paths(manifest: &mut Manifest, cwd: &Path) {
    manifest
        .problems
        .iter_mut()
        .for_each(|problem| problem.make_relative(cwd));
    for suite in &mut manifest.plan.suites {
        for source in suite
            .cases
            .iter_mut()
            .map(|case| &mut case.source)
            .chain([&mut suite.source])
        {
            if let Ok(relative) = source.file.strip_prefix(cwd) {
                source.file = relative.into();
            }
        }
    }
}

/// What stays in the store if the run never gets to say how it ended, or what its last trials cost.
fn as_if_killed(run: &Run) -> Run {
    let mut manifest = run.manifest.clone();
    manifest.outcome.stopped = Some(Unmeasured::new(
        Cause::Interrupted,
        "the run was killed, or is still going",
    ));
    manifest.outcome.other_spend = manifest.outcome.other_spend + UNRECORDED;
    Run {
        origin: run.origin.clone(),
        manifest,
    }
}

impl Plan<'_> {
    pub(crate) fn jobs(&self) -> usize {
        self.options.jobs.map_or(DEFAULT_JOBS, usize::from)
    }

    /// Spends. An error means that nothing was.
    pub fn run(
        mut self,
        cancel: &Cancel,
        listener: &(dyn Fn(Event<'_>) + Sync),
    ) -> Result<Finished, Problem> {
        self.tidy_problems();
        let folder = self
            .recalled
            .resumed
            .as_ref()
            .or(self.options.run_dir.as_ref());
        let dir = self
            .store
            .begin_run(folder.map(PathBuf::as_path), &self.manifest)?;
        let mut run = Run {
            origin: self.origin.clone(),
            manifest: self.manifest.clone(),
        };
        dir.save(&as_if_killed(&run), &self.redactor())
            .map_err(StoreError::from)?;

        let started = Instant::now();
        listener(Event::Started {
            trials: self.slots().count(),
        });
        let pace = RateLimiter::new(self.jobs(), cancel, listener);
        let judges = Judges::new(&self.roster, &pace, cancel);
        let runner = Runner {
            plan: &self,
            dir: &dir,
            pace: &pace,
            judges: &judges,
            cancel,
            pinned: Default::default(),
            conversations: Default::default(),
        };
        let mut schedule = schedule::run(&runner, self.jobs(), listener);
        if schedule.stopped.is_none() {
            crate::blind::compare_all(
                &runner,
                &mut schedule,
                &mut run.manifest.outcome.preferences,
                listener,
            );
        }

        let manifest = &mut run.manifest;
        if self.recalled.resumed.is_some() && schedule.results.len() < self.slots().count() {
            // The trials that it did not get to again still stand as they were.
            schedule.results = dir.results(manifest).0;
        }
        let elapsed = u64::try_from(started.elapsed().as_millis()).unwrap_or(u64::MAX);
        manifest.outcome.duration_ms = Some(
            manifest
                .outcome
                .duration_ms
                .unwrap_or(0)
                .saturating_add(elapsed),
        );
        manifest.outcome.other_spend = manifest.outcome.other_spend + judges.control_spend();
        if schedule.has_lost_a_trial {
            manifest.outcome.other_spend = manifest.outcome.other_spend + UNRECORDED;
        }
        manifest.outcome.stopped = schedule.stopped;
        manifest.problems.extend(self.tampering(&schedule.results));
        let cut_off = runner.conversations.problems().into_iter();
        manifest
            .problems
            .extend(cut_off.filter(|problem| !self.silenced.contains(&problem.code)));
        shorten_paths(manifest, &self.cwd);
        // What is shown must not hold a secret either. These types always serialise.
        _ = self.redactor().deep(&mut manifest.problems);
        if let Err(error) = dir.save(&run, &self.redactor()) {
            run.manifest
                .problems
                .push(Problem::warning(Code::StoreIo, error.to_string()));
        }
        Ok(Finished {
            folder: dir.path().to_owned(),
            manifest: run.manifest,
            results: schedule.results,
        })
    }

    /// Drops repeats, which arise when several arms meet one fault, and what the user has silenced.
    pub fn tidy_problems(&mut self) {
        let mut seen = HashSet::new();
        let silenced = &self.silenced;
        self.manifest.problems.retain(|it| {
            (it.is_error() || !silenced.contains(&it.code)) && seen.insert(it.clone())
        });
        shorten_paths(&mut self.manifest, &self.cwd);
    }

    /// Warns of checks whose own files the agent changed.
    fn tampering(&self, results: &[TrialResult]) -> Vec<Problem> {
        let (mut problems, mut seen) = (Vec::new(), BTreeSet::new());
        for result in results.iter().filter(|result| !result.artifacts.is_empty()) {
            let arm = self
                .suites
                .iter()
                .find(|suite| suite.id == result.key.suite)
                .and_then(|suite| suite.arms.first());
            let Some(case) =
                arm.and_then(|arm| arm.cases.iter().find(|case| case.id == result.key.case))
            else {
                continue;
            };
            for (position, file) in skilltrial_grade::tampered(case, &result.artifacts) {
                let Some(check) = case.checks.get(position) else {
                    continue;
                };
                if seen.insert((result.key.suite.clone(), position, file.clone())) {
                    let message = format!(
                        "the agent changed {file}, which the check \"{}\" names",
                        check.description
                    );
                    let remedy = "if it is the checker, mark the starter file `protected: true`";
                    problems.push(
                        Problem::warning(Code::CheckerChanged, message)
                            .at(&check.source)
                            .remedy(remedy),
                    );
                }
            }
        }
        problems.retain(|problem| !self.silenced.contains(&problem.code));
        problems
    }
}
