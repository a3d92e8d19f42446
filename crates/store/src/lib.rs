//! The `.skilltrial` folder, which holds runs, saved versions and journals, and the floors file.
//!
//! The plain files are the truth, and `docs/reports.md` describes them.

mod error;
mod floors;
mod journal;
mod layout;
mod redact;
mod review;
mod run_dir;
mod store;
mod trial;
pub mod versioned;
mod versions;

pub use error::StoreError;
pub use floors::{FLOORS_FILE, Floors};
pub use journal::{Journal, short_hash};
pub use redact::{Masked, Redactor, holds_secret};
pub use run_dir::{Origin, RunDir, RunFile};
pub use store::Store;
pub use trial::{MaskedParts, StoredCheck, StoredTrial, TrialDir};
pub use versions::{FileList, NewVersion, SavedVersion, StoredVersion, VersionStore};
