//! Tests of a run's summary.

#![allow(clippy::unwrap_used, reason = "a failed unwrap is a failed test")]

mod analysis;
mod comparisons;
mod fixture;
mod metrics;
mod over_time;
mod until_decided;
mod verdict;
