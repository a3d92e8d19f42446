//! The project layer, on small projects in temporary folders.

#![allow(clippy::unwrap_used, reason = "a failed unwrap is a failed test")]

mod find;
mod jobs;
mod silence;
mod support;
