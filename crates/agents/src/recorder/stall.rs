//! Tells an agent that ran out of time from a provider that made it wait.

use std::time::{Duration, Instant};

use skilltrial_core::{Cause, Ending, Unmeasured};

/// A silence of the model's is a stall if it is longer than this, or than a third of the timeout.
const LONGEST_SILENCE: Duration = Duration::from_secs(120);

pub(super) struct StallDetector {
    timeout: Duration,
    waiting_since: Option<Instant>,
    longest_wait: Duration,
    has_responded: bool,
    had_errors: bool,
}

impl StallDetector {
    pub fn new(timeout: Duration) -> Self {
        Self {
            timeout,
            waiting_since: None,
            longest_wait: Duration::ZERO,
            has_responded: false,
            had_errors: false,
        }
    }

    /// The model is expected to say something.
    pub fn waiting(&mut self) {
        self.waiting_since.get_or_insert_with(Instant::now);
    }

    pub fn responded(&mut self) {
        self.has_responded = true;
        self.end_wait();
    }

    /// The present wait was not for the model after all.
    pub fn forget_wait(&mut self) {
        self.waiting_since = None;
    }

    pub fn provider_failed(&mut self) {
        self.had_errors = true;
    }

    /// The ending of a trial whose time has just run out.
    pub fn ending(&mut self) -> Ending {
        self.end_wait();
        let seconds = self.timeout.as_secs();
        let detail = if self.had_errors {
            format!("the provider's errors used up part of the {seconds} s")
        } else if !self.has_responded {
            format!("the model did not answer in {seconds} s")
        } else if self.longest_wait > LONGEST_SILENCE.min(self.timeout / 3) {
            let silence = self.longest_wait.as_secs();
            format!("the model was silent for {silence} of the {seconds} s")
        } else {
            return Ending::TimedOut;
        };
        Ending::Fault(Unmeasured::new(Cause::Stalled, detail))
    }

    fn end_wait(&mut self) {
        if let Some(since) = self.waiting_since.take() {
            self.longest_wait = self.longest_wait.max(since.elapsed());
        }
    }
}
