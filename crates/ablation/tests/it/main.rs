//! Tests of splitting a skill and of finding the parts that matter.

#![allow(clippy::unwrap_used, reason = "a failed unwrap is a failed test")]

mod splitting;
mod studies;
mod worlds;
