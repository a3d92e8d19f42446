//! Work in the background, for the servers: start it, follow it, cancel it and take its result.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};
use skilltrial_core::{Cancel, Code, Problem};

/// A job that has ended is forgotten once this many newer ones have started.
const JOBS_KEPT: usize = 20;

/// One server's jobs of one kind. Each reports progress of type `P` and ends with an `R`.
pub struct Jobs<P, R> {
    started: Mutex<Vec<Job<P, R>>>,
    crash: Problem,
    /// The number of the first job.
    first_number: usize,
}

impl<P: Clone + Send + 'static, R: Send + Sync + 'static> Jobs<P, R> {
    /// A job whose work panics ends with the problem `crash`.
    pub fn new(crash: Problem) -> Self {
        Self {
            started: Mutex::default(),
            crash,
            first_number: 1,
        }
    }

    /// For jobs whose results outlive the server, and whose numbers must therefore never repeat.
    pub fn numbered_after(self, number: usize) -> Self {
        Self {
            first_number: number.saturating_add(1),
            ..self
        }
    }

    /// Starts the work on a thread of its own, and returns at once.
    pub fn start(
        &self,
        progress: P,
        work: impl FnOnce(&Job<P, R>) -> Result<R, Vec<Problem>> + Send + 'static,
    ) -> Job<P, R> {
        let job = self.add(progress);
        let worker = job.clone();
        let crash = self.crash.clone();
        let spawned = std::thread::Builder::new().spawn(move || {
            // Whoever follows the job must hear that it ended, even of a bug.
            let result = catch_unwind(AssertUnwindSafe(|| work(&worker)));
            worker.end(result.unwrap_or_else(|_| Err(vec![crash])));
        });
        if let Err(error) = spawned {
            let message = format!("the work cannot start: {error}");
            job.end(Err(vec![Problem::error(Code::NoThread, message)]));
        }
        job
    }

    fn add(&self, progress: P) -> Job<P, R> {
        let mut started = self.started.lock();
        let number = started
            .last()
            .map_or(self.first_number, |last| last.number() + 1);
        started.retain(|job| job.number() + JOBS_KEPT > number || !job.has_ended());
        let job = Job::new(number, progress);
        started.push(job.clone());
        job
    }

    pub fn get(&self, number: usize) -> Option<Job<P, R>> {
        let started = self.started.lock();
        started.iter().find(|job| job.number() == number).cloned()
    }

    pub fn newest_first(&self) -> Vec<Job<P, R>> {
        self.started.lock().iter().rev().cloned().collect()
    }

    /// The newest job that has not ended.
    pub fn under_way(&self) -> Option<Job<P, R>> {
        let started = self.started.lock();
        started.iter().rfind(|job| !job.has_ended()).cloned()
    }

    /// Cancels every job, and waits until each has ended.
    pub fn stop(&self) {
        let jobs = self.newest_first();
        for job in &jobs {
            job.cancel();
        }
        for job in &jobs {
            job.wait();
        }
    }
}

/// A handle on one piece of work. Clones follow the same work, and dropping them does not end it.
pub struct Job<P, R>(Arc<JobState<P, R>>);

struct JobState<P, R> {
    number: usize,
    cancel: Cancel,
    started: Instant,
    status: Mutex<JobStatus<P, R>>,
    changed: Condvar,
}

impl<P: Clone, R> Job<P, R> {
    fn new(number: usize, progress: P) -> Self {
        Self(Arc::new(JobState {
            number,
            cancel: Cancel::default(),
            started: Instant::now(),
            status: Mutex::new(JobStatus {
                revision: 0,
                elapsed: Duration::ZERO,
                progress,
                result: None,
            }),
            changed: Condvar::new(),
        }))
    }

    pub fn number(&self) -> usize {
        self.0.number
    }

    /// Asks the work to stop.
    pub fn cancel(&self) {
        self.0.cancel.cancel();
    }

    /// The flag that the work has to watch.
    pub fn cancel_flag(&self) -> &Cancel {
        &self.0.cancel
    }

    pub fn is_cancelled(&self) -> bool {
        self.0.cancel.is_cancelled()
    }

    pub fn has_ended(&self) -> bool {
        self.0.status.lock().has_ended()
    }

    pub fn status(&self) -> JobStatus<P, R> {
        let mut status = self.0.status.lock().clone();
        if !status.has_ended() {
            status.elapsed = self.0.started.elapsed();
        }
        status
    }

    /// Blocks until the status is newer than `revision`, the job has ended, or the time is up.
    pub fn status_after(&self, revision: u64, timeout: Duration) -> JobStatus<P, R> {
        self.0.changed.wait_while_for(
            &mut self.0.status.lock(),
            |status| status.revision <= revision && !status.has_ended(),
            timeout,
        );
        self.status()
    }

    /// Changes the progress, and wakes whoever waits for news. It also works on an ended job.
    pub fn update(&self, change: impl FnOnce(&mut P)) {
        self.change_status(|status| change(&mut status.progress));
    }

    fn wait(&self) {
        let mut status = self.0.status.lock();
        self.0
            .changed
            .wait_while(&mut status, |status| !status.has_ended());
    }

    fn end(&self, result: Result<R, Vec<Problem>>) {
        tracing::debug!(job = self.number(), ok = result.is_ok(), "a job ended");
        self.change_status(|status| {
            status.result = Some(Arc::new(result));
            status.elapsed = self.0.started.elapsed();
        });
    }

    fn change_status(&self, change: impl FnOnce(&mut JobStatus<P, R>)) {
        let mut status = self.0.status.lock();
        change(&mut status);
        status.revision += 1;
        self.0.changed.notify_all();
    }
}

impl<P, R> Clone for Job<P, R> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

/// How a job stood at one moment.
pub struct JobStatus<P, R> {
    /// This rises with every change.
    pub revision: u64,
    /// The time stands still once the job has ended.
    pub elapsed: Duration,
    pub progress: P,
    result: Option<Arc<Result<R, Vec<Problem>>>>,
}

impl<P, R> JobStatus<P, R> {
    /// What the work returned, once it has ended.
    pub fn result(&self) -> Option<&Result<R, Vec<Problem>>> {
        self.result.as_deref()
    }

    pub fn has_ended(&self) -> bool {
        self.result.is_some()
    }
}

impl<P: Clone, R> Clone for JobStatus<P, R> {
    fn clone(&self) -> Self {
        Self {
            revision: self.revision,
            elapsed: self.elapsed,
            progress: self.progress.clone(),
            result: self.result.clone(),
        }
    }
}
