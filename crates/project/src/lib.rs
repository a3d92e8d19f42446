//! A project as every front end sees it: its skills, their tests, and what is wrong with them.
//!
//! The command line, the workbench and the MCP server only present what this crate finds. It is
//! given the working directory and the variables, and never reads the process's own.

mod environment;
mod find;
mod git;
mod job;
mod project;
mod secrets;
mod silence;
mod skill_under_test;
mod target;

pub use environment::Environment;
pub use find::which_skill;
pub use git::{Git, GitError};
pub use job::{Job, JobStatus, Jobs};
pub use project::Project;
pub use secrets::{Secret, secrets};
pub use silence::Silence;
pub use skill_under_test::SkillUnderTest;
pub use skilltrial_core::TestCounts;
pub use target::Target;
