//! Tests through the real binary. Each has a throwaway project, home and provider, and an emptied
//! environment.
//!
//! Those that need Claude Code, bubblewrap, git or Python are ignored; `.ci/run` installs those and
//! runs them.

#![allow(clippy::unwrap_used, reason = "a failed unwrap is a failed test")]

mod agents;
mod arms;
mod audit;
mod authoring;
mod builtin;
mod commands;
mod conclusions;
mod containers;
mod demo;
mod documents;
mod faults;
mod history;
mod isolation;
mod judge;
mod lint;
mod logging;
mod login;
mod masking;
mod mcp;
mod module_cycles;
mod neighbours;
mod other_formats;
mod packages;
mod prices;
mod project_files;
mod real_install;
mod rehearsal;
mod reuse;
mod shipping;
mod silence;
mod skill_settings;
mod spending;
mod support;
mod task_files;
mod tasks;
mod triggers;
mod usage;
mod workbench;
