//! Plans, rehearses and runs trials.
//!
//! A run passes through these stages, and each is a type:
//!
//! 1. [`select`] reads the cases and gives a [`Selection`].
//! 2. [`prepare`] gives them arms and tries each against the stand-in, for a [`RehearsedPlan`].
//! 3. [`RehearsedPlan::approve`] refuses a plan with errors, or asks, and gives an [`Approved`] one.
//! 4. Only that can `run`. It spends within a [`Budget`], and gives the stored run.
//!
//! The modules are listed from the bottom up: each uses only those of earlier groups.

// Parts that know nothing of plans.
mod agent_cache;
mod changed;
mod conversation;
mod event;
mod hash;
mod isolation;
mod judges;
mod ordinary_words;
mod parallel;
mod pricing;
mod progress;
mod schedule;
mod workspace;

// What a trial is made of, and how it is graded.
mod arm;
mod grading;
mod inputs;

// The free stages.
mod plan;
mod rehearsal;
mod reuse;
mod select;

// The paid stages.
mod regrade;
mod role;
mod run;
mod trial;
mod workload;

// What is built on whole runs.
mod job;
mod library_listing;
mod merge;

pub use event::{Listener, RunEvent};
pub use inputs::stored_hashes::{current_test_hash, test_hashes};
pub use job::{RunJob, RunJobs, RunStatus};
pub use judges::PDF_SUBCOMMAND;
pub use library_listing::rehearse_library;
pub use merge::merge;
pub use pricing::PricedModel;
pub use progress::RunProgress;
pub use regrade::Regrade;
pub use role::ModelRole;
pub use run::{RehearsedPlan, prepare, prepare_despite_errors};
pub use schedule::Budget;
pub use select::{RunRequest, Selection, select};
pub use workload::{Approved, Approver, refuse_uncapped};
pub use workspace::fake_cli;
