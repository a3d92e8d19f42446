#![allow(clippy::unwrap_used)]

mod any_input;
mod audience;
mod examples;
mod frontmatter;
mod reporting;
mod skills;
mod support;
mod tasks;
mod triggers;
