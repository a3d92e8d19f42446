//! What the stored runs say about a skill.

mod stored_run;

pub use stored_run::StoredRun;
