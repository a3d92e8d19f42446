//! Grading, through the crate's public interface.

#![allow(clippy::unwrap_used, reason = "a failed unwrap is a failed test")]

mod cli_calls;
mod commands;
mod comparison;
mod documents;
mod files;
mod json;
mod masking;
mod properties;
mod rubrics;
mod statements;
mod support;
mod tool_calls;
mod triggers;
