// TRANSITION: the whole file.
#![allow(unused_imports)]

pub use super::injection::{CLAUDE_SETUPS as CLAUDE_RIGS, *};
pub use super::processes::{RunningCommand as Running, *};
pub use super::subtests::{Subtest as Scene, run_subtests as together, subtest as scene};
