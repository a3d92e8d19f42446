//! Versions of a skill with its tests, and their import and export.
//!
//! All three start from a `snapshot`: the files of one [`Subject`], in memory and of bounded size. Nothing here
//! runs anything from a skill, and nothing on disk is overwritten before it has been saved as a version.

mod archive;
mod export;
mod files;
mod import;
mod snapshot;
mod subject;
mod versions;

pub use export::{Package, Tests};
pub use files::MAX_BYTES;
pub use import::{Arrival, Choice, Imported, Offer};
pub use subject::{Context, Subject, TestCounts};
pub use versions::{Change, ChangeKind, History, Restored, Saved, Version, unpack_version};
