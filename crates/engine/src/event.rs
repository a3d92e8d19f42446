//! What a run reports while it works.

use std::time::Duration;

use skilltrial_core::{TrialResult, Unmeasured};

#[derive(Clone, Copy, Debug)]
pub enum Event<'a> {
    Started {
        trials: usize,
    },
    Finished(&'a TrialResult),
    /// The whole run pauses to let a fault pass.
    Waiting {
        fault: &'a Unmeasured,
        pause: Duration,
    },
    /// The trials are over and the judge compares this many pairs of outputs.
    Comparing {
        pairs: usize,
    },
}

/// Called from any thread.
pub(crate) type Listener<'a> = &'a (dyn Fn(Event<'_>) + Sync);
