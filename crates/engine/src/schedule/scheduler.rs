//! Starts the tasks of a queue, a few at a time. One thread owns the queue and the budget, and
//! each task has a thread of its own.

use std::cell::Cell;
use std::collections::HashSet;
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::channel;
use std::thread;

use skilltrial_core::{Cancel, Cause, Unmeasured};

use super::budget::{Budget, CapReached, Reservation, Work};
use super::charge::Charge;

/// Gives the scheduler its tasks, and takes their outputs.
pub(crate) trait Queue {
    type Id: Copy + Send;
    type Output: Send;

    /// The task to start next. After `None`, the output of a task in flight may call for more.
    fn peek(&self) -> Option<Task<Self::Id>>;

    /// Removes the task that `peek` gave, because it has started.
    fn start(&mut self, id: Self::Id);

    /// Removes the task that `peek` gave, because its skill's cap leaves no room for it.
    fn skip(&mut self, id: Self::Id);

    fn finish(&mut self, id: Self::Id, output: io::Result<Self::Output>) -> Completion;
}

pub(crate) struct Task<Id> {
    pub id: Id,
    /// It is `None` for a task that asks no model.
    pub work: Option<Work>,
    /// The skill whose own caps the task counts against.
    pub skill: Option<String>,
    /// Nothing else may be in flight beside it, until it lets the others start.
    pub runs_alone: bool,
    /// A reason why this task cannot succeed, which stops the run.
    pub blocked_by: Option<Unmeasured>,
}

/// What a task is given for its work.
#[derive(Clone, Copy)]
pub(crate) struct Allowance<'a> {
    /// The most that the task's agent may cost, in US dollars.
    pub cost_limit: Option<f64>,
    /// Ends the time in which the task runs alone.
    pub let_others_start: &'a dyn Fn(),
}

/// What a task's thread tells the scheduler.
enum Message<Id, Output> {
    OthersMayStart,
    Ended(Id, Option<Reservation>, io::Result<Output>),
}

pub(crate) struct Completion {
    pub charge: Charge,
    /// A reason to start no further task.
    pub stop: Option<Unmeasured>,
}

pub(crate) struct Scheduler<'a> {
    jobs: usize,
    budget: &'a mut Budget,
    cancel: &'a Cancel,
    /// The first reason why no further task may start.
    halted: Option<Unmeasured>,
    /// The first time that a skill's own cap left a task out.
    skill_capped: Option<Unmeasured>,
}

enum Admission {
    Start(Option<Reservation>),
    Skip,
    /// Nothing can start until a task in flight has ended.
    Wait,
}

impl<'a> Scheduler<'a> {
    pub fn new(jobs: usize, budget: &'a mut Budget, cancel: &'a Cancel) -> Self {
        Self {
            jobs,
            budget,
            cancel,
            halted: None,
            skill_capped: None,
        }
    }

    /// Returns when the queue is empty or the run is halted, and no task is in flight.
    pub fn run<Q: Queue>(
        &mut self,
        queue: &mut Q,
        execute: impl Fn(Q::Id, Allowance<'_>) -> io::Result<Q::Output> + Sync,
    ) {
        let (sender, receiver) = channel();
        let mut capped_skills = HashSet::new();
        thread::scope(|scope| {
            let mut in_flight = 0;
            let mut one_runs_alone = false;
            loop {
                while in_flight < self.jobs
                    && !one_runs_alone
                    && let Some(task) = queue.peek()
                {
                    let reservation = match self.admit(&task, in_flight, &mut capped_skills) {
                        Admission::Start(reservation) => reservation,
                        Admission::Wait => break,
                        Admission::Skip => {
                            queue.skip(task.id);
                            continue;
                        }
                    };
                    let (id, sender, execute) = (task.id, sender.clone(), &execute);
                    let runs_alone = task.runs_alone;
                    let work = move || {
                        // Only once, since a later task may be running alone by the second time.
                        let is_alone = Cell::new(runs_alone);
                        let let_others_start = || {
                            if is_alone.take() {
                                _ = sender.send(Message::OthersMayStart);
                            }
                        };
                        let allowance = Allowance {
                            cost_limit: reservation.as_ref().and_then(|held| held.cost_limit),
                            let_others_start: &let_others_start,
                        };
                        let output = without_panic(|| execute(id, allowance));
                        _ = sender.send(Message::Ended(id, reservation, output));
                    };
                    if let Err(error) = thread::Builder::new().spawn_scoped(scope, work) {
                        let detail = format!("cannot start a thread: {error}");
                        self.halt(Unmeasured::new(Cause::SetupFailed, detail));
                        break;
                    }
                    queue.start(id);
                    in_flight += 1;
                    one_runs_alone = runs_alone;
                }
                if in_flight == 0 {
                    break;
                }
                let Ok(message) = receiver.recv() else {
                    break;
                };
                one_runs_alone = false;
                if let Message::Ended(id, reservation, output) = message {
                    in_flight -= 1;
                    self.complete(reservation, queue.finish(id, output));
                }
            }
        });
    }

    pub fn is_halted(&self) -> bool {
        self.halted.is_some() || self.cancel.is_cancelled()
    }

    /// Why some task was not started.
    pub fn stopped(&self) -> Option<Unmeasured> {
        if self.cancel.is_cancelled() {
            return Some(Unmeasured::interrupted());
        }
        self.halted.clone().or_else(|| self.skill_capped.clone())
    }

    fn admit<Id>(
        &mut self,
        task: &Task<Id>,
        in_flight: usize,
        capped_skills: &mut HashSet<Option<String>>,
    ) -> Admission {
        if self.is_halted() {
            return Admission::Wait;
        }
        let Some(work) = task.work else {
            return Admission::Start(None);
        };
        if capped_skills.contains(&task.skill) {
            return Admission::Skip;
        }
        if let Some(fault) = &task.blocked_by {
            self.halt(fault.clone());
            return Admission::Wait;
        }
        if task.runs_alone && in_flight > 0 {
            return Admission::Wait;
        }
        match self.budget.reserve(work, task.skill.as_deref(), self.jobs) {
            Ok(reservation) => Admission::Start(Some(reservation)),
            // The tasks in flight may turn out cheaper than their shares.
            Err(_) if in_flight > 0 => Admission::Wait,
            Err(CapReached::OfRun(fault)) => {
                self.halt(fault);
                Admission::Wait
            }
            Err(CapReached::OfSkill(fault)) => {
                self.skill_capped.get_or_insert(fault);
                capped_skills.insert(task.skill.clone());
                Admission::Skip
            }
        }
    }

    fn complete(&mut self, reservation: Option<Reservation>, completion: Completion) {
        match reservation {
            Some(reservation) => self.budget.settle(reservation, completion.charge),
            // A reused trial costs nothing, but shows what one like it is going to cost.
            None => self.budget.add(Work::Trial, None, completion.charge),
        }
        if let Some(fault) = completion.stop {
            self.halt(fault);
        }
    }

    fn halt(&mut self, reason: Unmeasured) {
        tracing::debug!(%reason, "no further task starts");
        self.halted.get_or_insert(reason);
    }
}

/// A bug in one task must not leave the scheduler waiting for it for ever.
fn without_panic<T>(work: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
    catch_unwind(AssertUnwindSafe(work))
        .unwrap_or_else(|_| Err(io::Error::other("an internal error")))
}
