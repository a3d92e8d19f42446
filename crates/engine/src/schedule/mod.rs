//! Decides when paid work starts, within the caps and the provider's rate limits.
//!
//! Everything that asks a model goes through here: trials, regrading, blind comparisons and the
//! questions of authoring. This folder knows nothing of what the work is.

mod backoff;
mod budget;
mod charge;
mod rate_limiter;
mod scheduler;

pub(crate) use backoff::Backoff;
pub use budget::Budget;
pub(crate) use budget::Work;
pub(crate) use charge::Charge;
pub(crate) use rate_limiter::RateLimiter;
pub(crate) use scheduler::{Allowance, Completion, Queue, Scheduler, Task};
