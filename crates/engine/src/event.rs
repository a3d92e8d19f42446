//! What a run reports while it works.

use std::time::Duration;

use skilltrial_core::{TrialResult, Unmeasured};

#[derive(Clone, Copy, Debug)]
pub enum RunEvent<'a> {
    Started {
        trials: usize,
    },
    Finished(&'a TrialResult),
    /// The whole run pauses to let a fault pass.
    Waiting {
        fault: &'a Unmeasured,
        pause: Duration,
    },
    /// The trials are over, and the judge compares this many pairs of outputs.
    Comparing {
        pairs: usize,
    },
}

/// It may be called from any thread.
pub type Listener<'a> = &'a (dyn Fn(RunEvent<'_>) + Sync);
