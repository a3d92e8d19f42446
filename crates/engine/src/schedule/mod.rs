//! Decides which trial starts when. One thread owns the run's state; each trial has a thread of its own.

mod budget;
mod pace;
mod queue;

use std::collections::HashSet;
use std::io::{self, ErrorKind};
use std::sync::mpsc::channel;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;

use skilltrial_core::{AgentKind, Cause, Outcome, TrialResult, Unmeasured};

use crate::event::{Event, Listener};
use crate::plan::Slot;
use crate::trial::Runner;
pub(crate) use budget::{Budget, Charge, Work};
pub(crate) use pace::{Backoff, RateLimiter};
use queue::Queue;

/// This many trials in a row that could not be run at all end the run.
const FAULTS_IN_A_ROW: usize = 3;

/// A poisoned lock still holds usable data here: every update under one is a single step.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) struct Schedule {
    pub results: Vec<TrialResult>,
    pub stopped: Option<Unmeasured>,
    pub budget: Budget,
    /// One was paid for and could not be stored, so the results do not hold all that the run spent.
    pub has_lost_a_trial: bool,
    /// The agents and models that have had a trial to themselves.
    proven: HashSet<(AgentKind, Option<String>)>,
    faults_in_a_row: usize,
}

enum Launch {
    Now {
        budget: Option<f64>,
        alone: bool,
    },
    /// Not until a trial in flight has ended.
    Wait,
}

/// Runs the plan's trials until all have ended or something stops the run.
pub(crate) fn run(runner: &Runner<'_>, jobs: usize, listener: Listener<'_>) -> Schedule {
    let plan = runner.plan;
    let mut schedule = Schedule {
        results: Vec::new(),
        stopped: None,
        budget: plan.budget(),
        has_lost_a_trial: false,
        proven: HashSet::new(),
        faults_in_a_row: 0,
    };
    let mut queue = Queue::new(plan);
    let (sender, finished) = channel();
    thread::scope(|scope| {
        let (mut in_flight, mut exclusive) = (0, false);
        loop {
            while let Some(slot) = queue.peek().filter(|_| in_flight < jobs && !exclusive) {
                let budget = match schedule.admit(runner, slot, in_flight) {
                    Launch::Wait => break,
                    Launch::Now { budget, alone } => {
                        exclusive = alone;
                        budget
                    }
                };
                let sender = sender.clone();
                let work = move || _ = sender.send((slot, survive(|| runner.run(slot, budget))));
                if let Err(error) = thread::Builder::new().spawn_scoped(scope, work) {
                    schedule.stop(Unmeasured::new(
                        Cause::SetupFailed,
                        format!("cannot start a thread: {error}"),
                    ));
                    break;
                }
                queue.start(slot);
                in_flight += 1;
            }
            let Some((slot, result)) = (in_flight > 0).then(|| finished.recv().ok()).flatten()
            else {
                break;
            };
            (in_flight, exclusive) = (in_flight - 1, false);
            result.iter().for_each(|result| queue.record(slot, result));
            schedule.record(runner, slot, result, listener);
        }
    });
    if runner.cancel.is_cancelled() {
        schedule.stopped = Some(Unmeasured::interrupted());
    }
    schedule
}

/// A bug in one trial must not leave the scheduler waiting for it for ever.
fn survive(work: impl FnOnce() -> io::Result<TrialResult>) -> io::Result<TrialResult> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(work))
        .unwrap_or_else(|_| Err(io::Error::other("an internal error")))
}

impl Schedule {
    fn admit(&mut self, runner: &Runner<'_>, slot: Slot, in_flight: usize) -> Launch {
        if self.stopped.is_some() || runner.cancel.is_cancelled() {
            return Launch::Wait;
        }
        let Some(work) = runner.plan.recalled.work_for(slot) else {
            return Launch::Now {
                budget: None,
                alone: false,
            };
        };
        let checks = runner
            .plan
            .arm(slot)
            .cases
            .get(slot.case)
            .map(|case| &case.checks);
        let needs_judge = checks
            .into_iter()
            .flatten()
            .any(|check| check.rule.needs_judge());
        if let Some(fault) = runner.judges.refusal().filter(|_| needs_judge) {
            self.stop(fault);
            return Launch::Wait;
        }
        // The first trial checks the login, warms the provider's cache and pins the model.
        let planned = &runner.plan.arm(slot).planned;
        let pair = (planned.agent, planned.model.clone());
        let alone = work == Work::Trial && !self.proven.contains(&pair);
        if alone && in_flight > 0 {
            return Launch::Wait;
        }
        match self.budget.start(slot, work, runner.judges.control_spend()) {
            Ok(budget) => {
                self.proven.extend(alone.then_some(pair));
                return Launch::Now { budget, alone };
            }
            // Those in flight may turn out cheaper than they were counted.
            Err(_) if in_flight > 0 => {}
            Err(fault) => self.stop(fault),
        }
        Launch::Wait
    }

    fn record(
        &mut self,
        runner: &Runner<'_>,
        slot: Slot,
        result: io::Result<TrialResult>,
        listener: Listener<'_>,
    ) {
        let result = match result {
            Ok(result) => result,
            Err(error) => {
                let cause = match error.kind() {
                    ErrorKind::StorageFull | ErrorKind::QuotaExceeded | ErrorKind::FileTooLarge => {
                        Cause::NoSpace
                    }
                    _ => Cause::SetupFailed,
                };
                self.has_lost_a_trial = true;
                return self.stop(Unmeasured::new(
                    cause,
                    format!("a trial could not be stored: {error}"),
                ));
            }
        };
        self.budget
            .finish(slot, Charge::of(&result, runner.plan.usd_per_token(slot)));
        if runner.plan.recalled.work_for(slot).is_some() {
            self.watch_for_faults(&result);
        }
        listener(Event::Finished(&result));
        self.results.push(result);
    }

    fn watch_for_faults(&mut self, result: &TrialResult) {
        let faults = || {
            let of_checks = result
                .grades
                .iter()
                .filter_map(|grade| match &grade.outcome {
                    Outcome::Unmeasured(fault) => Some(fault),
                    _ => None,
                });
            result.unmeasured.iter().chain(of_checks)
        };
        if let Some(fault) = faults().find(|fault| fault.cause.stops_the_run()) {
            self.stop(fault.clone());
        }
        let never_answered =
            |fault: &Unmeasured| fault.cause == Cause::Stalled && result.turns == 0;
        let Some(fault) =
            faults().find(|fault| fault.cause.is_transient() || never_answered(fault))
        else {
            self.faults_in_a_row = 0;
            return;
        };
        self.faults_in_a_row += 1;
        if self.faults_in_a_row >= FAULTS_IN_A_ROW {
            self.stop(Unmeasured::new(
                fault.cause,
                format!("{FAULTS_IN_A_ROW} trials in a row: {}", fault.detail),
            ));
        }
    }

    /// The first reason stands.
    pub fn stop(&mut self, why: Unmeasured) {
        self.stopped.get_or_insert(why);
    }
}
