//! Versions of a skill with its tests, and their import and export.
//!
//! All three start by collecting the files of one skill in memory, up to a limit on their size.
//! Nothing here runs anything from a skill, and nothing on disk is overwritten before it has been
//! saved as a version.

mod archive;
mod collect;
mod export;
mod import;
mod limits;
mod scratch;
mod versions;

pub use export::{Package, PackagedTests};
pub use import::{ImportOptions, ImportOutcome, ImportSource, ImportedSkill};
pub use limits::MAX_BYTES;
pub use skilltrial_store::StoredVersion;
pub use versions::{ChangeKind, FileChange, RestoreOutcome, SaveOutcome, SkillVersions};
