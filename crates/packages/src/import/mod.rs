//! Brings skills with their tests into the project. An [`ImportSource`] is first unpacked apart
//! from the user's files, and then installed.

mod address;
mod fetch;
mod install;
mod options;
mod source;

pub use install::{ImportOutcome, ImportedSkill};
pub use options::ImportOptions;
pub use source::ImportSource;
