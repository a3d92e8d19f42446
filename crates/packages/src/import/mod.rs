//! Brings skills with their tests into the project. An [`ImportSource`] is first unpacked apart
//! from the user's files, and then installed.

mod address;
mod fetch;
mod install;
mod source;

pub use install::{ImportOptions, ImportOutcome, ImportedSkill};
pub use source::ImportSource;
