//! Tests through the real binary. Each has a throwaway project, home and provider, and an emptied environment.
//!
//! Those that need Claude Code, bubblewrap, git or Python are ignored; `.ci/run` installs those and runs them.

#![allow(clippy::unwrap_used, reason = "a failed unwrap is a failed test")]

mod arms;
mod builtin;
mod commands;
mod demo;
mod faults;
mod history;
mod isolation;
mod judge;
mod login;
mod rehearsal;
mod spending;
mod support;
mod task_files;
mod tasks;
mod triggers;
