//! The checks that a model decides, and the other questions put to it.

mod blinding;
pub mod blocks;
mod compare;
mod control;
mod files;
mod input;
mod mask;
mod reply;
mod rubric;
pub mod script;
mod session;
mod statements;
mod trial_parts;
mod votes;

pub use blinding::reads_skill;
pub use compare::{Compared, ComparedOutput, compare};
pub use control::{ControlOutcome, ControlResult, control};
pub use rubric::vote_count;
pub use session::JudgeSession;
