//! Runs in the background, for the servers: start one, follow it, cancel it, and take its result.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

use skilltrial_agents::Host;
use skilltrial_core::{Cancel, Code, Manifest, Problem};
use skilltrial_summary::Summary;

use crate::schedule::lock;
use crate::{Estimate, Event, Plan, Request, RunProgress, select};

/// A server forgets older jobs that have ended. Their runs stay in the store.
const JOBS_KEPT: usize = 20;

/// The jobs of one server. Clones share them.
#[derive(Clone)]
pub struct Jobs {
    host: Arc<Host>,
    started: Arc<Mutex<Vec<Job>>>,
}

/// What a run would take. Its `manifest.problems` hold every reason why it would be refused.
pub struct Preview {
    pub manifest: Manifest,
    pub estimate: Estimate,
    pub paid_trials: usize,
}

impl Jobs {
    pub fn new(host: Arc<Host>) -> Self {
        Self {
            host,
            started: Arc::default(),
        }
    }

    pub fn host(&self) -> &Arc<Host> {
        &self.host
    }

    /// Rehearses and estimates. It is free, and blocks for some seconds.
    pub fn preview(&self, request: Request, cancel: &Cancel) -> Result<Preview, Problem> {
        let plan = Plan::prepare(&select(request, &self.host), &self.host, cancel, true)?;
        let estimate = plan.estimate();
        let paid_trials = plan.paid_trials(&estimate);
        let refusal = plan.allow_unattended(paid_trials).err();
        let mut manifest = plan.manifest;
        manifest.problems.extend(refusal);
        Ok(Preview {
            manifest,
            estimate,
            paid_trials,
        })
    }

    /// Returns at once. Whatever keeps the run from starting shows in the job's status.
    pub fn start(&self, request: Request) -> Job {
        let mut started = lock(&self.started);
        let job = Job::new(started.last().map_or(1, |last| last.number() + 1), request);
        let oldest_kept = job.number().saturating_sub(JOBS_KEPT);
        started.retain(|job| job.number() > oldest_kept || !job.status().has_ended());
        started.push(job.clone());

        let (worker, host) = (job.clone(), Arc::clone(&self.host));
        if let Err(error) = std::thread::Builder::new().spawn(move || worker.work(&host)) {
            job.end(Err(vec![Problem::error(
                Code::NoThread,
                format!("the run cannot start: {error}"),
            )]));
        }
        job
    }

    pub fn get(&self, number: usize) -> Option<Job> {
        lock(&self.started)
            .iter()
            .find(|job| job.number() == number)
            .cloned()
    }

    pub fn newest_first(&self) -> Vec<Job> {
        lock(&self.started).iter().rev().cloned().collect()
    }

    /// Cancels every job, and waits until each has stored what it has.
    pub fn stop(&self) {
        let jobs = self.newest_first();
        jobs.iter().for_each(Job::cancel);
        for job in jobs {
            let mut status = job.status();
            while !status.has_ended() {
                status = job.status_after(status.revision, Duration::from_secs(1));
            }
        }
    }
}

/// One run. Clones follow the same one, and dropping them all does not end it.
#[derive(Clone)]
pub struct Job(Arc<Shared>);

struct Shared {
    number: usize,
    request: Request,
    cancel: Cancel,
    started: Instant,
    status: Mutex<JobStatus>,
    changed: Condvar,
}

#[derive(Clone)]
pub struct JobStatus {
    /// Rises with every change.
    pub revision: u64,
    pub stage: Stage,
    /// The run's id in the store, known once the rehearsal is over.
    pub run: Option<String>,
    pub estimate: Option<Estimate>,
    pub headway: RunProgress,
    /// What the run is busy with, when that is not trials.
    pub note: Option<String>,
    /// Stands still once the job has ended.
    pub elapsed: Duration,
}

#[derive(Clone)]
pub enum Stage {
    Rehearsing,
    Running,
    /// Also when it was cancelled or met a cap, which `stopped` then says. A run that was refused has the
    /// verdict `Invalid`, no id, and the reasons as its problems.
    Ended(Arc<Summary>),
}

impl JobStatus {
    pub fn has_ended(&self) -> bool {
        matches!(self.stage, Stage::Ended(_))
    }
}

impl Job {
    fn new(number: usize, request: Request) -> Self {
        let status = JobStatus {
            revision: 0,
            stage: Stage::Rehearsing,
            run: None,
            estimate: None,
            headway: RunProgress::NONE,
            note: None,
            elapsed: Duration::ZERO,
        };
        Self(Arc::new(Shared {
            number,
            request,
            cancel: Cancel::default(),
            started: Instant::now(),
            status: Mutex::new(status),
            changed: Condvar::new(),
        }))
    }

    /// Counts from 1 in each server.
    pub fn number(&self) -> usize {
        self.0.number
    }

    pub fn request(&self) -> &Request {
        &self.0.request
    }

    /// Trials that have ended are kept, and the run can be resumed.
    pub fn cancel(&self) {
        self.0.cancel.cancel();
    }

    pub fn is_cancelled(&self) -> bool {
        self.0.cancel.is_cancelled()
    }

    pub fn status(&self) -> JobStatus {
        let mut status = lock(&self.0.status).clone();
        if !status.has_ended() {
            status.elapsed = self.0.started.elapsed();
        }
        status
    }

    /// Blocks until the status is newer than `revision`, the job has ended, or `patience` is used up.
    pub fn status_after(&self, revision: u64, patience: Duration) -> JobStatus {
        let is_stale = |status: &mut JobStatus| status.revision <= revision && !status.has_ended();
        let waited = self
            .0
            .changed
            .wait_timeout_while(lock(&self.0.status), patience, is_stale);
        drop(waited.unwrap_or_else(PoisonError::into_inner));
        self.status()
    }

    fn work(&self, host: &Host) {
        // Whoever follows the job must hear that it ended, even of a bug.
        let crashed = || {
            Problem::error(Code::Crashed, "the run crashed")
                .remedy("`skilltrial run --resume` goes on")
        };
        self.end(
            catch_unwind(AssertUnwindSafe(|| self.run(host)))
                .unwrap_or_else(|_| Err(vec![crashed()])),
        );
    }

    fn run(&self, host: &Host) -> Result<Summary, Vec<Problem>> {
        let (cancel, alone) = (&self.0.cancel, |problem| vec![problem]);
        let selection = select(self.0.request.clone(), host);
        let plan = Plan::prepare(&selection, host, cancel, false)
            .map_err(alone)?
            .cleared()?;
        let estimate = plan.estimate();
        plan.allow_unattended(plan.paid_trials(&estimate))
            .map_err(alone)?;
        self.change(|status| {
            (status.stage, status.run) = (Stage::Running, Some(plan.manifest.plan.id.clone()));
            status.headway.planned = estimate.trials;
            status.estimate = Some(estimate);
        });
        let listener = |event: Event<'_>| {
            self.change(|status| {
                status.headway.add(event);
                status.note = RunProgress::remark(event);
            });
        };
        Ok(plan.run(cancel, &listener).map_err(alone)?.summary())
    }

    fn end(&self, outcome: Result<Summary, Vec<Problem>>) {
        let summary = outcome.unwrap_or_else(|mut problems| {
            problems
                .iter_mut()
                .for_each(|problem| problem.make_relative(&self.0.request.cwd));
            problems.sort_by_key(|problem| problem.severity);
            Summary::invalid(problems)
        });
        self.change(|status| {
            (status.run, status.note) = (summary.run.clone(), None);
            (status.stage, status.elapsed) =
                (Stage::Ended(Arc::new(summary)), self.0.started.elapsed());
        });
    }

    fn change(&self, change: impl FnOnce(&mut JobStatus)) {
        let mut status = lock(&self.0.status);
        change(&mut status);
        status.revision += 1;
        self.0.changed.notify_all();
    }
}
