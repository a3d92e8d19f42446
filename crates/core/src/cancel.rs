//! A flag that asks work on other threads to stop.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

/// A request to stop. Clones share one flag.
#[derive(Clone, Debug, Default)]
pub struct Cancel(Arc<AtomicBool>);

impl Cancel {
    /// How long blocked work may go without looking at the flag.
    pub const POLL: Duration = Duration::from_millis(50);

    pub fn cancel(&self) {
        self.0.store(true, Ordering::SeqCst);
    }

    pub fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::SeqCst)
    }

    /// The flag itself, for a signal handler.
    pub fn flag(&self) -> Arc<AtomicBool> {
        Arc::clone(&self.0)
    }

    /// Waits, and returns false if cancelled before the time was up.
    pub fn sleep(&self, duration: Duration) -> bool {
        let start = Instant::now();
        while !self.is_cancelled() && start.elapsed() < duration {
            std::thread::sleep(Self::POLL.min(duration.saturating_sub(start.elapsed())));
        }
        !self.is_cancelled()
    }
}
