//! Slows the whole run down together when the provider pushes back, and lets it speed up again.

use std::sync::{Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant, SystemTime};

use skilltrial_agents::AgentOutput;
use skilltrial_core::{Cancel, Cause, Unmeasured};
use skilltrial_models::Answer;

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

/// The end of a talk with the provider.
pub(crate) trait Exchange {
    /// Its fault, if it has one, and how long the provider asked us to wait.
    fn failure(&self) -> Option<(&Unmeasured, Option<Duration>)>;
}

impl Exchange for AgentOutput {
    fn failure(&self) -> Option<(&Unmeasured, Option<Duration>)> {
        Some((self.transcript.ending.fault()?, self.retry_after))
    }
}

impl Exchange for Answer {
    fn failure(&self) -> Option<(&Unmeasured, Option<Duration>)> {
        Some((self.value.as_ref().err()?, self.retry_after))
    }
}

pub(crate) struct RateLimiter<'a> {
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
    /// The turns that have gone well at this limit.
    smooth_turns: usize,
    paused_until: Instant,
    /// The end of the last pause that the user was told of.
    told_until: Instant,
    slowed_at: Option<Instant>,
}

/// Gives its place back, also after a panic.
struct Turn<'a>(&'a RateLimiter<'a>);

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        lock(&self.0.state).active -= 1;
        self.0.changed.notify_all();
    }
}

impl<'a> RateLimiter<'a> {
    pub fn new(jobs: usize, cancel: &'a Cancel, listener: Listener<'a>) -> Self {
        let now = Instant::now();
        let state = State {
            limit: jobs,
            active: 0,
            smooth_turns: 0,
            paused_until: now,
            told_until: now,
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

    /// Does `work` once the run is not paused and there is room.
    pub fn take_turn<T: Exchange>(&self, work: impl FnOnce() -> T) -> T {
        let _turn = self.wait_for_turn();
        let started = Instant::now();
        let result = work();
        let mut state = lock(&self.state);
        // Work that began before the last refusal says nothing about the present limit.
        let is_fresh = state.slowed_at.is_none_or(|slowed| slowed < started);
        match result.failure() {
            Some((fault, asked)) if matches!(fault.cause, Cause::RateLimited | Cause::Outage) => {
                if is_fresh {
                    state.halve();
                }
                // Before the place is given up, or the next in line would walk into the same refusal.
                state.pause(pause(PAUSES[0], asked.filter(|wait| *wait <= LONGEST_WAIT)));
            }
            None if is_fresh && state.limit < self.jobs => {
                state.smooth_turns += 1;
                if state.smooth_turns >= state.limit {
                    (state.limit, state.smooth_turns) = (state.limit + 1, 0);
                }
            }
            _ => {}
        }
        result
    }

    fn wait_for_turn(&self) -> Turn<'_> {
        let mut state = lock(&self.state);
        while (state.active >= state.limit || Instant::now() < state.paused_until)
            && !self.cancel.is_cancelled()
        {
            state = self
                .changed
                .wait_timeout(state, Cancel::POLL)
                .unwrap_or_else(PoisonError::into_inner)
                .0;
        }
        state.active += 1;
        Turn(self)
    }

    /// For a refusal that the agent got past by itself. Those that are reported together count as one.
    pub fn slow_down(&self) {
        let mut state = lock(&self.state);
        if state
            .slowed_at
            .is_none_or(|slowed| slowed.elapsed() > Duration::from_secs(1))
        {
            state.halve();
        }
    }

    /// `Ok` when the work should be tried again; the next turn then starts after the pause.
    pub fn wait_out(
        &self,
        fault: &Unmeasured,
        asked: Option<Duration>,
        backoff: &mut Backoff,
    ) -> Result<(), Unmeasured> {
        if let Some(wait) =
            asked.filter(|wait| fault.cause == Cause::RateLimited && *wait > LONGEST_WAIT)
        {
            return Err(Unmeasured::new(
                Cause::QuotaSpent,
                format!("{}: {}", come_back(wait), fault.detail),
            ));
        }
        let is_crash = fault.cause == Cause::Crashed;
        let allowed = if is_crash {
            CRASH_RETRIES
        } else {
            PAUSES.len()
        };
        let next = PAUSES
            .get(backoff.retries)
            .filter(|_| fault.cause.is_transient() && backoff.retries < allowed);
        let Some(&seconds) = next.filter(|_| !self.cancel.is_cancelled()) else {
            return Err(fault.clone());
        };
        backoff.retries += 1;
        if is_crash {
            return Ok(());
        }
        let pause = pause(seconds, asked);
        let mut state = lock(&self.state);
        state.pause(pause);
        // Trials that were refused together share one message.
        if state.paused_until > state.told_until + Duration::from_secs(1) {
            state.told_until = state.paused_until;
            drop(state);
            (self.listener)(Event::Waiting { fault, pause });
        }
        Ok(())
    }
}

impl State {
    fn halve(&mut self) {
        (self.limit, self.smooth_turns, self.slowed_at) =
            ((self.limit / 2).max(1), 0, Some(Instant::now()));
    }

    fn pause(&mut self, pause: Duration) {
        self.paused_until = self.paused_until.max(Instant::now() + pause);
    }
}

fn pause(own_seconds: u64, asked: Option<Duration>) -> Duration {
    Duration::from_secs(own_seconds).max(asked.unwrap_or_default().min(LONGEST_WAIT))
}

/// With the time of day, since the message is stored and may be read much later.
fn come_back(wait: Duration) -> String {
    const YEAR: u64 = 365 * 86_400;
    let wait = Duration::from_secs(wait.as_secs().min(YEAR).div_ceil(60) * 60);
    let time = humantime::format_rfc3339_seconds(SystemTime::now() + wait);
    format!(
        "come back in {}, at {time}",
        humantime::format_duration(wait)
    )
}
