//! TRANSITION: callers should use `skilltrial_files`.

pub use skilltrial_files::{changed_since, skill_hashes}; // TRANSITION
