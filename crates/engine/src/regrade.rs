//! Applies today's checks, gates and judge to a stored run, with no agent request. The result is a new run.

use std::collections::{HashMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{Instant, SystemTime};

use skilltrial_agents::{Host, Policy};
use skilltrial_core::text::count;
use skilltrial_core::{
    Cancel, Code, Manifest, Options, PlannedSuite, Problem, Source, Spend, Suite, TrialKey,
    TrialResult, Unmeasured,
};
use skilltrial_store::{Floors, Run, RunDir, Store, StoreError};

use crate::event::Event;
use crate::hash::Contents;
use crate::judges::{JudgeConfig, Judges};
use crate::plan::{self, AgentCache};
use crate::run::{DEFAULT_JOBS, Finished};
use crate::schedule::{RateLimiter, lock};
use crate::trial::grading::{Grading, copy_trial};
use crate::{Request, Selection, select, trial};

const GRADING_FLAGS: [&str; 5] = [
    "judge_model",
    "judge_votes",
    "min_pass_rate",
    "env",
    "isolation",
];

/// A stored suite's present file, and who grades it.
struct Current<'a> {
    suite: &'a Suite,
    planned: PlannedSuite,
    positions: HashMap<&'a str, usize>,
    seat: Option<JudgeConfig>,
    policy: Policy,
}

pub fn regrade(
    folder: &Path,
    flags: Options,
    cwd: PathBuf,
    host: &Host,
    cancel: &Cancel,
    listener: &(dyn Fn(Event<'_>) + Sync),
) -> Result<Finished, Vec<Problem>> {
    let failed = |error: StoreError| vec![Problem::from(error)];
    let (old_dir, mut run) = RunDir::open(folder).map_err(failed)?;
    let origin = run.origin.clone();
    run.manifest.plan.flags.extend(plan::lasting_flags(&flags));
    let flags = Options {
        include_skipped: Some(true),
        ..flags.or(&grading_flags(&run.manifest))
    };
    let (paths, skill, experiment, overrides) = (
        origin.paths,
        origin.skill,
        origin.experiment,
        origin.overrides,
    );
    let request = Request {
        paths,
        skill,
        experiment,
        overrides,
        flags,
        cwd,
        unsampled: true,
        ..Request::default()
    };
    let selection = select(request, host);
    let (roster, contents) = (AgentCache::new(host), Contents::default());
    let floors = Floors::load(&selection.request.cwd).map_err(failed)?;
    let mut problems = selection.problems.clone();
    let suites: Vec<_> = (run.manifest.plan.suites.iter())
        .filter_map(|stored| {
            current(
                stored,
                &selection,
                &floors,
                &roster,
                &contents,
                &mut problems,
            )
        })
        .collect();
    if problems.iter().any(Problem::is_error) {
        return Err(problems);
    }

    renew(&mut run, &suites, &selection, problems);
    let store = Store::in_folder(&selection.request.cwd);
    let run_dir = selection.request.flags.run_dir.as_deref();
    run_dir
        .iter()
        .try_for_each(|folder| store.check_free(folder))
        .map_err(failed)?;
    let dir = store.begin_run(run_dir, &run.manifest).map_err(failed)?;
    dir.save(&run, &roster.redactor())
        .map_err(|error| failed(error.into()))?;

    dir.take_reviews_of(&old_dir)
        .map_err(|error| failed(error.into()))?;

    let started = Instant::now();
    let jobs = selection.options.jobs.map_or(DEFAULT_JOBS, usize::from);
    let pace = RateLimiter::new(jobs, cancel, listener);
    let judges = Judges::new(&roster, &pace, cancel);
    let regrader = Regrader {
        selection: &selection,
        roster: &roster,
        judges: &judges,
        contents: &contents,
        cancel,
        from: &old_dir,
        to: &dir,
    };
    let keys: Vec<_> = run.manifest.plan.trial_keys().collect();
    listener(Event::Started { trials: keys.len() });
    let (queue, outcomes) = (Mutex::new(keys.iter()), Mutex::new(Vec::new()));
    let next = || lock(&queue).next().filter(|_| !cancel.is_cancelled());
    std::thread::scope(|scope| {
        for _ in 0..jobs {
            scope.spawn(|| {
                while let Some(key) = next() {
                    let outcome = suites
                        .iter()
                        .find(|it| it.planned.id == key.suite)
                        .map(|suite| regrader.trial(suite, key));
                    if let Some(Ok(Regraded::Done(result))) = &outcome {
                        listener(Event::Finished(result));
                    }
                    lock(&outcomes).extend(outcome);
                }
            });
        }
    });

    let (mut results, mut outdated) = (Vec::new(), 0);
    for outcome in lock(&outcomes).drain(..) {
        match outcome {
            Ok(Regraded::Done(result)) => results.push(*result),
            Ok(Regraded::NeverRan) => {}
            Ok(Regraded::Outdated) => outdated += 1,
            Err(error) => run
                .manifest
                .problems
                .push(Problem::warning(Code::StoreIo, error.to_string())),
        }
    }
    if outdated > 0 {
        let message = format!(
            "left out {} whose prompt or starting files have changed",
            count(outdated, "trial")
        );
        run.manifest.problems.push(
            Problem::warning(Code::RegradeOutdated, message)
                .remedy("only a new run can measure them"),
        );
    }
    run.manifest.outcome.duration_ms = u64::try_from(started.elapsed().as_millis()).ok();
    run.manifest.outcome.other_spend = judges.control_spend();
    run.manifest.outcome.stopped = cancel.is_cancelled().then(Unmeasured::interrupted);
    dir.save(&run, &roster.redactor())
        .map_err(|error| failed(error.into()))?;
    Ok(Finished {
        folder: dir.path().to_owned(),
        manifest: run.manifest,
        results,
    })
}

/// What the run was graded with holds, unless the user now says otherwise.
fn grading_flags(manifest: &Manifest) -> Options {
    let mut flags = manifest.plan.flags.clone();
    flags.retain(|name, _| GRADING_FLAGS.contains(&name.as_str()));
    serde_json::from_value(flags.into()).unwrap_or_default()
}

fn current<'a>(
    stored: &PlannedSuite,
    selection: &'a Selection,
    floors: &Floors,
    roster: &AgentCache<'_>,
    contents: &Contents,
    problems: &mut Vec<Problem>,
) -> Option<Current<'a>> {
    let Some(suite) = selection.suites.iter().find(|suite| suite.id == stored.id) else {
        let problem = Problem::error(
            Code::RegradeSuiteGone,
            format!("the suite {} is no longer there", stored.id),
        );
        problems.push(
            problem
                .at(&Source::file(&stored.source.file))
                .remedy("regrade from the folder that the run was started in"),
        );
        return None;
    };
    let options = selection.options_for(suite);
    let ran: HashSet<_> = stored.cases.iter().map(|case| &case.id).collect();
    let cases: Vec<_> = suite
        .cases
        .iter()
        .filter(|case| ran.contains(&case.id))
        .cloned()
        .collect();
    let mut planned = PlannedSuite {
        kind: suite.kind,
        gates: plan::gates(suite, selection, floors),
        cases: plan::planned_cases(&cases, stored.arms.iter().any(|arm| arm.against.is_some())),
        ..stored.clone()
    };
    plan::hash_tests(&mut planned, &[&cases], contents, &selection.request.cwd);
    let needs_judge = cases
        .iter()
        .flat_map(|case| &case.checks)
        .any(|check| check.rule.needs_judge());
    let image = plan::image(suite, &options, roster, problems)
        .map_err(|it| problems.push(it))
        .ok()?;
    let seat = stored.arms.first().filter(|_| needs_judge).map(|arm| {
        JudgeConfig::new(
            arm.agent,
            arm.model.as_deref(),
            image.as_ref(),
            &options,
            roster,
        )
    });
    let seat = seat.and_then(|seat| seat.map_err(|problem| problems.push(problem)).ok());
    let mut policy = match &image {
        Some(image) => Policy::in_container(image),
        None => Policy::new(plan::choose_isolation(
            &options,
            None,
            roster.host,
            problems,
        )),
    };
    policy.env =
        plan::named_variables(suite, selection.settings(suite), &options, roster, problems);
    policy.hidden = vec![selection.request.cwd.clone()];
    let positions = suite
        .cases
        .iter()
        .enumerate()
        .map(|(position, case)| (case.id.as_str(), position))
        .collect();
    Some(Current {
        suite,
        planned,
        positions,
        seat,
        policy,
    })
}

/// Makes the stored run's manifest that of the new one.
fn renew(run: &mut Run, suites: &[Current<'_>], selection: &Selection, problems: Vec<Problem>) {
    let manifest = &mut run.manifest;
    let earlier = std::mem::replace(&mut manifest.plan.id, Store::new_run_id());
    manifest.plan.started_at = humantime::format_rfc3339_seconds(SystemTime::now()).to_string();
    manifest.plan.suites = suites.iter().map(|suite| suite.planned.clone()).collect();
    manifest.plan.plan_hash = crate::hash::of(&(&manifest.plan.plan_hash, &manifest.plan.id));
    manifest.plan.min_pass_rate = selection.options.min_pass_rate;
    manifest
        .outcome
        .preferences
        .iter_mut()
        .for_each(|preference| preference.spend = Spend::NOTHING);
    manifest.problems = problems;
    manifest.problems.push(Problem::note(
        Code::Regraded,
        format!("these are the trials of run {earlier}, graded again"),
    ));
    crate::run::shorten_paths(manifest, &selection.request.cwd);
}

enum Regraded {
    Done(Box<TrialResult>),
    NeverRan,
    Outdated,
}

struct Regrader<'a> {
    selection: &'a Selection,
    roster: &'a AgentCache<'a>,
    judges: &'a Judges<'a>,
    contents: &'a Contents,
    cancel: &'a Cancel,
    from: &'a RunDir,
    to: &'a RunDir,
}

impl Regrader<'_> {
    fn trial(&self, current: &Current<'_>, key: &TrialKey) -> io::Result<Regraded> {
        let (Some(source), Some(dir)) = (self.from.trial(key), self.to.trial(key)) else {
            return Ok(Regraded::NeverRan);
        };
        let Some(mut stored) = source.load().map_err(io::Error::other)? else {
            return Ok(Regraded::NeverRan);
        };
        let variant = current.suite.variants.iter().find(|variant| {
            current
                .planned
                .arms
                .iter()
                .any(|arm| arm.id.name() == key.arm && arm.id.variant() == variant.name)
        });
        let cases = &variant
            .map_or(current.suite, |variant| &variant.suite)
            .cases;
        let case = current
            .positions
            .get(key.case.as_str())
            .and_then(|&position| cases.get(position));
        let Some(case) =
            case.filter(|case| trial::case_hash(case, self.contents) == stored.case_hash)
        else {
            return Ok(Regraded::Outdated);
        };
        let grading = Grading {
            case,
            subjects: &plan::subjects(current.suite),
            seat: current.seat.as_ref(),
            judges: Some(self.judges),
            host: self.roster.host,
            policy: &current.policy,
            needs: &self.selection.settings(current.suite).needs,
            contents: self.contents,
            cancel: self.cancel,
        };
        let redactor = self.roster.redactor();
        copy_trial(&mut stored, &source, &dir, &redactor)?;
        grading.grade_stored(&mut stored, &dir);
        dir.save(&mut stored, &redactor)?;
        Ok(Regraded::Done(Box::new(stored.result)))
    }
}
