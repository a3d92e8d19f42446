//! The pauses between tries after a transient fault.

use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBackoff, ExponentialBuilder};

/// The retries that one trial or question has left. Its pauses of 2, 4, 8 and 16 s give an outage
/// 30 s to pass, after the agent's own retries.
pub(crate) struct Backoff {
    pauses: ExponentialBackoff,
    retries: usize,
}

impl Backoff {
    pub const FIRST_PAUSE: Duration = Duration::from_secs(2);

    pub fn new() -> Self {
        let pauses = ExponentialBuilder::new()
            .with_min_delay(Self::FIRST_PAUSE)
            .with_max_times(4);
        Self {
            pauses: pauses.build(),
            retries: 0,
        }
    }

    /// The pause before the next try. It is `None` when the retries are used up.
    pub fn next_pause(&mut self) -> Option<Duration> {
        self.retries += 1;
        self.pauses.next()
    }

    pub fn retries(&self) -> usize {
        self.retries
    }
}
