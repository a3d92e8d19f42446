//! Slows the whole run down when the provider pushes back, and lets it speed up again.

use std::time::{Duration, Instant, SystemTime};

use parking_lot::{Condvar, Mutex};
use skilltrial_agents::AgentOutput;
use skilltrial_core::{Cancel, Cause, Unmeasured};
use skilltrial_models::Answer;

use super::backoff::Backoff;
use crate::event::{Listener, RunEvent};

/// A crash that repeats is unlikely to pass.
const CRASH_RETRIES: usize = 2;
/// A provider that asks for a longer wait than this is taken to be out of quota.
const LONGEST_WAIT: Duration = Duration::from_secs(300);
/// Refusals that come within this time of each other count as one.
const TOGETHER: Duration = Duration::from_secs(1);

pub(crate) struct RateLimiter<'a> {
    jobs: usize,
    state: Mutex<LimiterState>,
    changed: Condvar,
    cancel: &'a Cancel,
    listener: Listener<'a>,
}

struct LimiterState {
    /// How many calls may talk to the provider at once.
    limit: usize,
    active: usize,
    /// How many calls have succeeded at this limit.
    successes: usize,
    paused_until: Instant,
    /// The end of the last pause that the user was told of.
    announced_until: Instant,
    slowed_at: Option<Instant>,
}

/// The result of a call to the provider.
pub(crate) trait ProviderResult {
    /// Its fault, if it has one, and how long the provider asked us to wait.
    fn failure(&self) -> Option<(&Unmeasured, Option<Duration>)>;
}

impl ProviderResult for AgentOutput {
    fn failure(&self) -> Option<(&Unmeasured, Option<Duration>)> {
        Some((self.transcript.ending.fault()?, self.retry_after))
    }
}

impl ProviderResult for Answer {
    fn failure(&self) -> Option<(&Unmeasured, Option<Duration>)> {
        Some((self.value.as_ref().err()?, self.retry_after))
    }
}

/// One of the active calls' places. Dropping it frees the place, also after a panic.
struct Permit<'a>(&'a RateLimiter<'a>);

impl Drop for Permit<'_> {
    fn drop(&mut self) {
        self.0.state.lock().active -= 1;
        self.0.changed.notify_all();
    }
}

impl<'a> RateLimiter<'a> {
    pub fn new(jobs: usize, cancel: &'a Cancel, listener: Listener<'a>) -> Self {
        let now = Instant::now();
        let state = LimiterState {
            limit: jobs,
            active: 0,
            successes: 0,
            paused_until: now,
            announced_until: now,
            slowed_at: None,
        };
        Self {
            jobs,
            state: Mutex::new(state),
            changed: Condvar::new(),
            cancel,
            listener,
        }
    }

    /// Makes the call once the run is not paused and a place is free.
    pub fn call<T: ProviderResult>(&self, call: impl FnOnce() -> T) -> T {
        let _permit = self.wait_for_permit();
        let started = Instant::now();
        let result = call();
        let mut state = self.state.lock();
        // A call that began before the last refusal says nothing about the present limit.
        let is_current = state.slowed_at.is_none_or(|slowed| slowed < started);
        match result.failure() {
            Some((fault, asked)) if matches!(fault.cause, Cause::RateLimited | Cause::Outage) => {
                if is_current {
                    state.halve_limit();
                }
                // The pause starts before the permit is freed, or the next call would be refused too.
                let asked = asked.filter(|wait| *wait <= LONGEST_WAIT);
                state.pause(Backoff::FIRST_PAUSE.max(asked.unwrap_or_default()));
            }
            None if is_current && state.limit < self.jobs => {
                state.successes += 1;
                if state.successes >= state.limit {
                    state.limit += 1;
                    state.successes = 0;
                }
            }
            _ => {}
        }
        result
    }

    fn wait_for_permit(&self) -> Permit<'_> {
        let mut state = self.state.lock();
        while (state.active >= state.limit || Instant::now() < state.paused_until)
            && !self.cancel.is_cancelled()
        {
            self.changed.wait_for(&mut state, Cancel::POLL);
        }
        state.active += 1;
        Permit(self)
    }

    /// Takes note of a refusal that the agent got past by itself.
    pub fn slow_down(&self) {
        let mut state = self.state.lock();
        if state
            .slowed_at
            .is_none_or(|slowed| slowed.elapsed() > TOGETHER)
        {
            state.halve_limit();
        }
    }

    /// Gives `Ok` if the call should be made again, and then the next call starts after a pause.
    /// Otherwise it gives the fault that stands. `asked` is the wait that the provider asked for.
    pub fn allow_retry(
        &self,
        fault: &Unmeasured,
        asked: Option<Duration>,
        backoff: &mut Backoff,
    ) -> Result<(), Unmeasured> {
        let asked = asked.unwrap_or_default();
        if fault.cause == Cause::RateLimited && asked > LONGEST_WAIT {
            let detail = format!("{}: {}", come_back(asked), fault.detail);
            return Err(Unmeasured::new(Cause::QuotaSpent, detail));
        }
        let is_crash = fault.cause == Cause::Crashed;
        if !fault.cause.is_transient()
            || self.cancel.is_cancelled()
            || (is_crash && backoff.retries() >= CRASH_RETRIES)
        {
            return Err(fault.clone());
        }
        let Some(pause) = backoff.next_pause() else {
            return Err(fault.clone());
        };
        tracing::debug!(cause = %fault.cause, retry = backoff.retries(), "trying again");
        if !is_crash {
            self.pause_after(fault, pause.max(asked.min(LONGEST_WAIT)));
        }
        Ok(())
    }

    fn pause_after(&self, fault: &Unmeasured, pause: Duration) {
        let mut state = self.state.lock();
        state.pause(pause);
        if state.paused_until > state.announced_until + TOGETHER {
            state.announced_until = state.paused_until;
            drop(state);
            (self.listener)(RunEvent::Waiting { fault, pause });
        }
    }
}

impl LimiterState {
    fn halve_limit(&mut self) {
        self.limit = (self.limit / 2).max(1);
        self.successes = 0;
        self.slowed_at = Some(Instant::now());
    }

    fn pause(&mut self, pause: Duration) {
        self.paused_until = self.paused_until.max(Instant::now() + pause);
    }
}

/// It gives the time of day too, since the message is stored and may be read much later.
fn come_back(wait: Duration) -> String {
    const YEAR: u64 = 365 * 86_400;
    let wait = Duration::from_secs(wait.as_secs().min(YEAR).div_ceil(60) * 60);
    let time = humantime::format_rfc3339_seconds(SystemTime::now() + wait);
    format!(
        "come back in {}, at {time}",
        humantime::format_duration(wait)
    )
}
