//! Tests through the real binary. Each has a throwaway project, home and provider, and an emptied environment.
//!
//! Those that need Claude Code, bubblewrap, git or Python are ignored; `.ci/run` installs those and runs them.

#![allow(clippy::unwrap_used, reason = "a failed unwrap is a failed test")]

mod faults;
mod spending;
mod support;
