//! Slows the whole run down together when the provider pushes back, and lets it speed up again.

use std::sync::{Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

use skilltrial_core::{Cancel, Cause, Unmeasured};

use super::lock;
use crate::event::{Event, Listener};

/// Together 30 s, after the agent's own retries.
const PAUSES: [u64; 4] = [2, 4, 8, 16];
/// A crash that repeats is unlikely to pass.
const CRASH_RETRIES: usize = 2;
/// A provider that asks for a longer wait has run out of quota, not of breath.
const LONGEST_WAIT: Duration = Duration::from_secs(300);

/// The retries that one trial or question has had.
#[derive(Default)]
pub(crate) struct Backoff {
    retries: usize,
}

pub(crate) struct Pace<'a> {
    jobs: usize,
    state: Mutex<State>,
    changed: Condvar,
    cancel: &'a Cancel,
    listener: Listener<'a>,
}

struct State {
    /// How many may talk to the provider at once.
    limit: usize,
    active: usize,
    paused_until: Instant,
    slowed_at: Option<Instant>,
}

impl<'a> Pace<'a> {
    pub fn new(jobs: usize, cancel: &'a Cancel, listener: Listener<'a>) -> Self {
        let state = State { limit: jobs, active: 0, paused_until: Instant::now(), slowed_at: None };
        Self { jobs, state: Mutex::new(state), changed: Condvar::new(), cancel, listener }
    }

    /// Does `work` once the run is not paused and there is room.
    pub fn take_turn<T>(&self, work: impl FnOnce() -> T) -> T {
        let mut state = lock(&self.state);
        while (state.active >= state.limit || Instant::now() < state.paused_until)
            && !self.cancel.is_cancelled()
        {
            state = self.changed.wait_timeout(state, Cancel::POLL).unwrap_or_else(PoisonError::into_inner).0;
        }
        state.active += 1;
        drop(state);
        let started = Instant::now();
        let result = work();
        let mut state = lock(&self.state);
        state.active -= 1;
        // Work that began after the last refusal, and met none itself, earns one more place.
        if state.slowed_at.is_some_and(|slowed| slowed < started) {
            state.limit = (state.limit + 1).min(self.jobs);
        }
        self.changed.notify_all();
        result
    }

    /// Halves how many may run at once. Refusals that arrive together count as one.
    pub fn slow_down(&self) {
        let mut state = lock(&self.state);
        if state.slowed_at.is_none_or(|slowed| slowed.elapsed() > Duration::from_secs(1)) {
            state.limit = (state.limit / 2).max(1);
        }
        state.slowed_at = Some(Instant::now());
    }

    /// `Ok` when the work should be tried again; the next turn then starts after the pause.
    pub fn wait_out(
        &self,
        fault: &Unmeasured,
        asked: Option<Duration>,
        backoff: &mut Backoff,
    ) -> Result<(), Unmeasured> {
        if let Some(wait) = asked.filter(|wait| fault.cause == Cause::RateLimited && *wait > LONGEST_WAIT) {
            let wait = humantime::format_duration(Duration::from_secs(wait.as_secs().div_ceil(60) * 60));
            return Err(Unmeasured::new(Cause::QuotaSpent, format!("come back in {wait}: {}", fault.detail)));
        }
        let is_crash = fault.cause == Cause::Crashed;
        let allowed = if is_crash { CRASH_RETRIES } else { PAUSES.len() };
        let pause =
            PAUSES.get(backoff.retries).filter(|_| fault.cause.is_passing() && backoff.retries < allowed);
        let Some(&seconds) = pause.filter(|_| !self.cancel.is_cancelled()) else { return Err(fault.clone()) };
        backoff.retries += 1;
        if is_crash {
            return Ok(());
        }
        self.slow_down();
        let pause = Duration::from_secs(seconds).max(asked.unwrap_or_default().min(LONGEST_WAIT));
        let mut state = lock(&self.state);
        let is_news = state.paused_until <= Instant::now();
        state.paused_until = state.paused_until.max(Instant::now() + pause);
        drop(state);
        if is_news {
            (self.listener)(Event::Waiting { fault, pause });
        }
        Ok(())
    }
}
