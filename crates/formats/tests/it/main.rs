#![allow(clippy::unwrap_used, reason = "a failed set-up should fail its test")]

mod case_lists;
mod config;
mod criteria;
mod datasets;
mod description;
mod discovery;
mod editing;
mod experiments;
mod limits;
mod patterns;
mod plugin_evals;
mod properties;
mod schemas;
mod skills;
mod support;
mod tasks;
mod tessl;
mod unread;
mod vally;
mod waza;
